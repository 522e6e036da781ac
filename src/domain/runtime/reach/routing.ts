// The calls that set up routes: `app.get("/a", handler)` registers one, and `app.use("/a", router)` mounts several.
import { itemsOf, type Syntax } from "../../code/source/declarations.ts"
import type { Node } from "../../code/source/node.ts"
import { contains, type SourceRange } from "../../code/source/text.ts"
import { argumentsOf } from "../../code/source/uses.ts"
import { pathFrom, pathsFrom, type Route, type Site, verbsIn } from "./paths.ts"

/** It puts a path before the routes that it covers, that are made on its variable, or that its arguments hold. */
export interface Mount extends Site {
  readonly path: string
  /** Where the calls that are chained to it end. */
  readonly coversTo: number
  readonly variable?: string
  /** Its arguments, but for functions that are written in place. */
  readonly given: ReadonlyArray<string>
  /** What it is given runs before the routes that its router gets later. */
  readonly isMiddleware: boolean
}

export interface Routing extends SourceRange {
  readonly line: number
  readonly routes: ReadonlyArray<Route>
  readonly mount?: Mount
}

const registers =
  /^(?:(?:Map)?(?:get|post|put|patch|delete)|all|any|handle(?:Func)?|add_(?:url_rule|api_route))$/i
const djangoPath = /^(?:(?:re_)?path|url)$/
/** These make a router, and the next give back one for a part of another's paths. */
const makesRouter = /^(?:APIRouter|Blueprint|Router)$/
const makesGroup = /^(?:(?:Map)?Group|PathPrefix|basePath|prefix|scope)$/
const mounts = /^(?:[Mm]ount|nest|[Rr]oute|group|register|(?:apiR|r)esource)$/
const alwaysMounts = /^(?:[Uu]se|include_router|register_blueprint|add_resource)$/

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

interface Call extends SourceRange {
  readonly word: string
  readonly line: number
  readonly node: Node
  /** The variable at the start of its chain. */
  readonly receiver?: string
  readonly items: ReadonlyArray<string>
  /** Its last argument is a function that is written in place, or a block follows it. */
  readonly hasBody: boolean
}

const isFunction = (text = "") =>
  /^(?:async\b|static\b|\s)*(?:func(?:tion)?\b|fn\b|lambda\b|(?:\([^]*?\)(?::[^=]*)?|\w+)\s*[=-]>)/.test(
    text.slice(0, 500),
  )

const isText = (text = "") => /^[rf]?["'`]/.test(text)

const callAt = ({ root }: Syntax, code: string, word: string, from: number): Call | undefined => {
  const name = root.descendantForIndex(from, from + word.length)
  if (name?.startIndex !== from || !/identifier$|^name$/.test(name.type)) return undefined
  if (/(?:@[\w.]*|#\[)$/.test(code.slice(Math.max(0, from - 40), from))) return undefined
  const list = argumentsOf(name)
  const end = list?.endIndex ?? name.endIndex
  // Kotlin and Ruby write the function after the arguments.
  const opener = code[from - 1] === "." ? undefined : /^ *(?:\{|do\b)/.exec(code.slice(end, end + 10))?.[0]
  const node = opener === undefined ? list?.parent : root.descendantForIndex(from, end + opener.length)
  if (!node || !/call|invocation|^new/.test(node.type)) return undefined
  const items = list ? itemsOf(list, code) : []
  const chain = code.slice(node.startIndex, from).replace(/[\w$]+(?:<[^()]*>)?\([^]*/, "")
  return {
    word,
    line: name.startPosition.row + 1,
    node,
    from,
    to: node.endIndex,
    receiver: /([\w$]+)\s*(?:\.|->|::)\s*$/.exec(chain.slice(-200))?.[1],
    items,
    hasBody: opener !== undefined || isFunction(items.at(-1)),
  }
}

/** The call with all that is chained to it. */
const chainOf = (node: Node): Node =>
  node.parent?.startIndex === node.startIndex &&
  /call|invocation|member|selector|field|attribute/.test(node.parent.type)
    ? chainOf(node.parent)
    : node

/** An argument that is a path from the root, or the rest of one. */
const isRooted = (text = "") =>
  /^(?:[\w.]+\s*\+\s*)?[rf]?["'`](?:(?:[A-Z]+ |\$?\{[\w.]+\})?\/|["'`])/.test(text)

const mayBePath = (text = "") =>
  isText(text) || /^[\w.]*(?:[Pp]ath|[Pp]refix|[Uu]rl|[A-Z_]{3})\w*\s*(?:\+|$)/.test(text)

const keyword = (items: ReadonlyArray<string>, name: string) =>
  items
    .filter((item) => !isFunction(item))
    .map((item) => new RegExp(`(?:^|^[{[][^]*?)\\b(?:${name})["']?\\s*(?:=>|[=:])([^]*)`).exec(item)?.[1])
    .find((value) => value !== undefined)

const mountOf = (call: Call, code: string, isOnRouter: boolean): Mount | undefined => {
  const { word, node, items, receiver, hasBody } = call
  const isMade = makesRouter.test(word)
  const isGroup =
    isMade || makesGroup.test(word) || (items.length === 1 && !hasBody && /^(?:route|resource)$/.test(word))
  const isMount =
    isMade ||
    (alwaysMounts.test(word) && receiver !== undefined) ||
    (djangoPath.test(word) && /\binclude\(|\.urls$|\.as_view\(/.test(items[1] ?? "")) ||
    ((isGroup || mounts.test(word)) &&
      (isOnRouter ||
        isRooted(items[0]) ||
        keyword(items, "prefix") !== undefined ||
        (word === "Group" && hasBody)))
  if (!isMount) return undefined
  const positional = isMade
    ? undefined
    : items.find((item, at) => (at === 0 ? mayBePath(item) : isRooted(item)))
  const [path = ""] = pathsFrom(keyword(items, "(?:url_)?prefix") ?? positional ?? "")
  const assigned = /([\w$]+)(?::\s*[\w.<>]+)?\s*:?=\s*$/.exec(
    code.slice(Math.max(0, node.startIndex - 100), node.startIndex),
  )
  const variable = isGroup ? assigned?.[1] : undefined
  const router = isMade ? variable : receiver
  return {
    at: call.from,
    routers: router === undefined ? [] : [router],
    path: path === "*" ? "" : path,
    coversTo: isGroup ? chainOf(node).endIndex : call.to,
    variable,
    given: items.filter((item) => !isFunction(item)),
    isMiddleware: /^use$/i.test(word),
  }
}

/** The verbs and paths that a call registers. `isInRoute` means that it follows `route("/a")`, which has the path. */
const registered = (call: Call, { language }: Syntax, isOnRouter: boolean, isInRoute: boolean) => {
  const { word, node, items, receiver, hasBody } = call
  const [first = ""] = items
  if (word === "route" && first.startsWith("{"))
    return {
      verbs: verbsIn(/^\s*(?:\[[^\]]*|[^,]*)/.exec(keyword(items, "method") ?? "")?.[0] ?? ""),
      paths: pathsFrom(keyword(items, "url|path") ?? ""),
    }
  if (language.name === "Python" && !word.startsWith("add_")) {
    const isView = djangoPath.test(word) && receiver === undefined && isText(first) && items.length > 1
    return isView && !/\binclude\(|\.urls$/.test(items[1] ?? "")
      ? { verbs: [], paths: [pathFrom(first)] }
      : undefined
  }
  if (!registers.test(word)) return undefined
  if (isInRoute && !isText(first)) return { verbs: verbsIn(word), paths: [""] }
  const chain = chainOf(node)
  // A request that is sent has the same form, but its result is used.
  const isStatement =
    chain.parent?.type === "expression_statement" &&
    !/\.(?:then|subscribe)\(/.test(chain.text.slice(call.to - chain.startIndex))
  const isSure = isOnRouter || /^(?:[A-Z]+|Map\w+|HandleFunc|add_\w+)$/.test(word)
  const hasHandler = items.length > 1 || (hasBody && !isFunction(first))
  if (!hasHandler || receiver === "$" || !(isSure || (isRooted(first) && (hasBody || isStatement))))
    return undefined
  // Go's own router has the verb in the path, Gorilla in a later call, and Flask in an argument.
  const [, verb = "", rest = first] = /^["`]([A-Z]+) ([^]*)/.exec(first) ?? []
  const methods = /\.Methods\(([^()]*)/.exec(chain.text.slice(call.to - chain.startIndex))?.[1]
  return {
    verbs: verbsIn([word, verb, methods, keyword(items.slice(1), "methods")].join()),
    paths: pathsFrom(verb ? `"${rest}` : first),
  }
}

const isRoutingWord = (word: string) =>
  [registers, djangoPath, makesRouter, makesGroup, mounts, alwaysMounts].some((words) => words.test(word))

/** In the file's order. `code` is the source without its comments. */
export const routingIn = (syntax: Syntax, code: string): ReadonlyArray<Routing> => {
  const found: Array<Routing & { readonly call: Call }> = []
  for (const { 0: word, index } of code.matchAll(/\b\w+(?=\s*[({<'"]| do\b)/g)) {
    const call = isRoutingWord(word) ? callAt(syntax, code, word, index) : undefined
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
    const { verbs = [], paths = [] } = registered(call, syntax, isOnRouter, isInRoute) ?? {}
    const site = { at: index, routers: receiver === undefined ? [] : [receiver] }
    const routes = (verbs.length > 0 ? verbs : [undefined]).flatMap((verb) =>
      paths.map((path) => ({ verb, path, site })),
    )
    // A view that is a class is both: a call of its path runs the class, and the method for its verb.
    const mount = routes.length === 0 || djangoPath.test(word) ? mountOf(call, code, isOnRouter) : undefined

    if (mount ?? routes.length > 0)
      found.push({ from: index, to: call.to, line: call.line, routes, mount, call })
  }
  return found.map(({ call, ...routing }) => routing)
}
