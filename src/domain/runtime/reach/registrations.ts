// Calls such as `app.get("/orders", handler)`, which give a handler a route.
import type { Language } from "../../code/languages/language.ts"
import { pathFrom, pathsFrom, type Route, verbsIn } from "./paths.ts"
import { type Call, chainOf, isFunction, isRooted, isText, keyword } from "./router-call.ts"

const registers =
  /^(?:(?:Map)?(?:get|post|put|patch|delete)|del|all|any|handle(?:Func)?|add_(?:url_rule|api_route))$/i
const djangoPath = /^(?:(?:re_)?path|url)$/

export const isRegistrationWord = (word: string): boolean => registers.test(word) || djangoPath.test(word)

interface Context {
  readonly language: Language
  /** Its receiver is known to be a router. */
  readonly isOnRouter: boolean
  /** It follows `route("/orders")`, which has the path. */
  readonly isInRoute: boolean
}

const routes = (verbs: ReadonlyArray<string>, paths: ReadonlyArray<string>): ReadonlyArray<Route> =>
  (verbs.length > 0 ? verbs : [undefined]).flatMap((verb) => paths.map((path) => ({ verb, path })))

/** Fastify's `route({ method, url, handler })`. */
const byOptions = ({ items }: Call) =>
  routes(
    verbsIn(pathsFrom(keyword(items, "method") ?? "").join()),
    pathsFrom(keyword(items, "url|path") ?? ""),
  )

/** Django's `path("orders/", view)`. */
const byPattern = ({ word, receiver, items: [path = "", view] }: Call) =>
  djangoPath.test(word) && receiver === undefined && isText(path) && view && !/\binclude\(|\.urls$/.test(view)
    ? routes([], [pathFrom(path)])
    : []

const byVerb = ({ word, node, to, items, receiver, hasBody }: Call, isOnRouter: boolean) => {
  const [first = ""] = items
  const chain = chainOf(node)
  const chained = chain.text.slice(to - chain.startIndex)
  // A request that is sent has the same form, but its result is used.
  const isStatement = chain.parent?.type === "expression_statement" && !/\.(?:then|subscribe)\(/.test(chained)
  const isSure = isOnRouter || /^(?:[A-Z]+|Map\w+|HandleFunc|add_\w+)$/.test(word)
  const isLikely = isRooted(first) && receiver !== "$" && (hasBody || isStatement)
  const hasHandler = items.length > 1 || (hasBody && !isFunction(first))
  if (!hasHandler || !(isSure || isLikely)) return []
  // Go's own router has the verb in the path, Gorilla in a later call, and Flask in an argument.
  const [, verb, rest] = /^["`]([A-Z]+) ([^]*)/.exec(first) ?? []
  const methods = /\.Methods\(([^()]*)/.exec(chained)?.[1] ?? keyword(items.slice(1), "methods")
  return routes(verbsIn([word, verb, methods].join()), pathsFrom(rest === undefined ? first : `"${rest}`))
}

export const registeredBy = (
  call: Call,
  { language, isOnRouter, isInRoute }: Context,
): ReadonlyArray<Route> => {
  const { word, items } = call
  if (word === "route" && items[0]?.startsWith("{")) return byOptions(call)
  if (language.name === "Python" && !word.startsWith("add_")) return byPattern(call)
  if (!registers.test(word)) return []
  return isInRoute && !isText(items[0]) ? routes(verbsIn(word), [""]) : byVerb(call, isOnRouter)
}
