// The paths of routes, as source writes them and as spans do.
import { withoutParameters } from "../routes.ts"

/** Where a route or a mount is made, and on which routers. */
export interface Site {
  readonly at: number
  readonly routers: ReadonlyArray<string>
}

export interface Route {
  /** Absent for any verb. A listener's is `CONSUMER`, and its path is its topic. */
  readonly verb?: string
  /** Without the prefixes of its routers. `${name}` stands for a part that is not written out. */
  readonly path: string
  /** Absent where no router can give it a prefix. */
  readonly site?: Site
  /** It follows from a method's name, and is a route only if the method's type is mounted. */
  readonly needsMount?: boolean
  /** It is the framework's default, which the application may have changed. */
  readonly isAssumed?: boolean
}

export const verbsIn = (text: string): ReadonlyArray<string> =>
  text
    .toUpperCase()
    .replace(/\bDEL\b/, "DELETE")
    .match(/GET|POST|PUT|PATCH|DELETE/g) ?? []

const part = /(\bf|\$)?(?:\br)?(["'`])((?:(?!\2).)*)\2|[\w$]+(?:(?:\.|::|->)[\w$]+)*(?:\([^()]*\))?/g

/** The path that an expression such as `BASE + "/orders"` makes. */
export const pathFrom = (expression: string): string =>
  Array.from(expression.slice(0, 500).matchAll(part), ([whole, isFormat, , text]) => {
    if (text === undefined) return `\${${whole}}`
    if (isFormat)
      return text.replace(/\{(\{[^{}]*\})\}|\{[^{}]*\}/g, (all, escaped?: string) => escaped ?? `$${all}`)
    return text.replace(/\$(\w+)/g, "$${$1}")
  }).join("")

const argument = /(?:"[^"]*"|'[^']*'|`[^`]*`|\([^()]*\)|[^,"'`(){}[\]])+/g

/** The paths at the start of a text: one expression, or a list of them. */
export const pathsFrom = (text: string): ReadonlyArray<string> => {
  const list = /^\s*[{[]((?:"[^"]*"|'[^']*'|[^"'}\]])*)/.exec(text)?.[1]
  const expressions = list?.match(argument) ?? text.match(argument)?.slice(0, 1) ?? []
  return expressions.filter((one) => one.trim() !== "").map(pathFrom)
}

export const parameter = "{}"
/** Any number of segments, of which nothing is known. */
export const gap = "${}"

/** Django's patterns and Rails' formats are written as plain paths. */
export const segmentsOf = (path: string): ReadonlyArray<string> =>
  withoutParameters(
    path.replace(/\(\?P?<\w+>[^()]*\)/g, parameter).replace(/\(\.:format\)|\^|\??\$(?!\{)/g, ""),
  )
    .toLowerCase()
    .split("/")
    .map((segment) => (segment.includes(gap) ? gap : segment))
    .filter((segment, at, all) => segment !== "" && !(segment === gap && all[at - 1] === gap))

const constant = /\b(\w+)(?: ?: ?\w+)?\s*:?[=:]\s*["'`](\/[^"'`\s$]*)["'`](?!\s*\+)/g

/** Each place where this code gives a name a path. */
export const constantsIn = (code: string): ReadonlyArray<{ readonly name: string; readonly path: string }> =>
  Array.from(code.matchAll(constant), ([, name = "", path = ""]) => ({ name, path }))
