// Calls such as `app.use("/orders", router)` and `api.Group("/orders")`, which give routes a prefix.
import { pathsFrom, type Site } from "./paths.ts"
import { type Call, chainOf, isFunction, isRooted, isText, keyword } from "./router-call.ts"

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

/** These make a router, and the next give back one for a part of another's paths. */
const makesRouter = /^(?:APIRouter|Blueprint|Router)$/
const makesGroup = /^(?:(?:Map)?Group|PathPrefix|basePath|prefix|scope)$/
const mounts = /^(?:[Mm]ount|nest|[Rr]oute|group|register|(?:apiR|r)esource)$/
const alwaysMounts = /^(?:[Uu]se|include_router|register_blueprint|add_resource)$/

export const isMountWord = (word: string): boolean =>
  [makesRouter, makesGroup, mounts, alwaysMounts].some((words) => words.test(word))

/** Express gives such middleware the error first, and runs it only then. */
const handlesErrors = /^(?:async )?(?:function ?\w*)?\(\s*_?err|^[\w.]*(?:error|exception)/i

const mayBePath = (text = "") =>
  isText(text) || /^[\w.]*(?:[Pp]ath|[Pp]refix|[Uu]rl|[A-Z_]{3})\w*\s*(?:\+|$)/.test(text)

const isMounting = ({ word, items, receiver, hasBody }: Call, isOnRouter: boolean) => {
  if (makesRouter.test(word)) return true
  if (alwaysMounts.test(word)) return receiver !== undefined
  if (!isMountWord(word)) return /\binclude\(|\.urls$|\.as_view\(/.test(items[1] ?? "")
  // A service may `register` too, and a query may `Group`.
  return (
    isOnRouter ||
    isRooted(items[0]) ||
    keyword(items, "prefix") !== undefined ||
    (word === "Group" && hasBody)
  )
}

export const mountOf = (call: Call, code: string, isOnRouter: boolean): Mount | undefined => {
  if (!isMounting(call, isOnRouter)) return undefined
  const { word, node, items, receiver, hasBody } = call
  const isMade = makesRouter.test(word)
  const isGroup =
    isMade || makesGroup.test(word) || (items.length === 1 && !hasBody && /^(?:route|resource)$/.test(word))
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
    isMiddleware: /^use$/i.test(word) && !items.some((item) => handlesErrors.test(item)),
  }
}
