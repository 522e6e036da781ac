// Finds the calls that set up routes: those that register one, and those that mount several.
import type { Syntax } from "../../code/source/declarations.ts"
import { contains, type SourceRange } from "../../code/source/text.ts"
import { isMountWord, type Mount, mountOf } from "./mounts.ts"
import type { Route } from "./paths.ts"
import { isRegistrationWord, registeredBy } from "./registrations.ts"
import { type Call, callAt } from "./router-call.ts"

export interface Routing extends SourceRange {
  readonly line: number
  readonly routes: ReadonlyArray<Route>
  readonly mount?: Mount
}

/** Finds a line of each file that may hold routes, mounts, or the constants of their paths. git reads it too. */
export const routingLine = new RegExp(
  [
    /(?:@|\[)(?:\w+\.)*(?:\w+Mapping|(?:Http)?(?:Get|Post|Put|Patch|Delete)|(?:api_)?Route|Path|Controller|\w+Listener)\b/,
    /\b(?:Map)?(?:get|post|put|patch|delete|all|any|use|route|group|mount|nest|handle(?:Func)?)[( ]\s*(?:$|["'`](?:\w+ |\$\{[\w.]+\})?\/)/,
    /(?:\bapp|\bmux|router)\.(?:get|post|put|patch|delete|use|route|handle|register|include|add_)|\.(?:group|route|register)\((?:\w+|$)/,
    /\b(?:APIRouter|Blueprint|Router|PathPrefix|HandleFunc|MapGroup|include_router|register_blueprint|add_resource)\(|\burlpatterns\b|\bRoute::|^\s*class \S+Controller </,
    /(?:path|prefix|url|api|route)\w*(?: ?: ?\w+)?\s*=\s*["']\//,
  ]
    .map(({ source }) => source)
    .join("|"),
  "im",
)

/** In the file's order. `code` is the source without its comments. */
export const routingIn = (syntax: Syntax, code: string): ReadonlyArray<Routing> => {
  const found: Array<Routing & { readonly call: Call }> = []
  for (const { 0: word, index } of code.matchAll(/\b\w+(?=\s*[({<'"]| do\b)/g)) {
    const call = isRegistrationWord(word) || isMountWord(word) ? callAt(syntax, code, word, index) : undefined
    // What a handler calls sets up nothing.
    if (!call || found.some((one) => one.routes.length > 0 && contains(one, call))) continue
    const { receiver, node } = call
    const isOnRouter =
      /(?:^(?:app|mux|fastify|server|Route)|[Rr]outer)$/.test(receiver ?? "") ||
      (receiver !== undefined && found.some(({ mount }) => mount?.variable === receiver))
    const around = found.findLast(({ mount }) => mount && index < mount.coversTo)?.call
    const isInRoute =
      around?.word === "route" &&
      (around.node.startIndex === node.startIndex || /^(?:web)?$/.test(receiver ?? ""))
    const site = { at: index, routers: receiver === undefined ? [] : [receiver] }
    const routes = registeredBy(call, { language: syntax.language, isOnRouter, isInRoute }).map((one) => ({
      ...one,
      site,
    }))
    // A view that is a class is both: a call of its path runs the class, and the method for its verb.
    const mount = routes.length > 0 && isMountWord(word) ? undefined : mountOf(call, code, isOnRouter)
    if (mount ?? routes.length > 0)
      found.push({ from: index, to: call.to, line: call.line, routes, mount, call })
  }
  return found.map(({ call, ...routing }) => routing)
}
