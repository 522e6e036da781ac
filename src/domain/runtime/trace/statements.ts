import { mapMarks, mapValues, splitPrepared } from "../../common/redaction/parameters.ts"
import { fullName, shortName, type TraceStep } from "./model.ts"

/** A comment, a text, a quoted name or a number. Digits within a name such as `o1_0` are none. */
const token =
  /\/\*[^]*?(?:\*\/|$)|--[^\n]*|'[^']*(?:''[^']*)*(?:'|$)|(?<!\\)"[^"\\]*(?:\\.[^"\\]*)*"(?:\s*:(?!:))?|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?<![\w$.)])-?\d+(?:\.\d+)?(?:e[+-]?\d+)?\b|\b(?:true|false)\b/gi

/** In MongoDB's filters and Redis's arguments, which are JSON, double quotes hold values. In SQL they hold names. */
const holdsJson = /^\s*(?:\[|\w+ [\w.-]+ [[{]|\w+\s?[[{"])/
const sqlVerb = /^\s*(?:select|update|insert|delete|with|call|merge)\s+"/i

export interface Literal {
  readonly value: string
  /** The column that it is compared with or stored in, where that is plain. */
  readonly column?: string
}

/** Puts `?` in place of each value, and tells `found` of it. */
const withoutValues = (text: string, found?: (value: string, at: number) => void) => {
  const json = holdsJson.test(text) && !sqlVerb.test(text)
  return text.replace(token, (value, at: number) => {
    if (value.startsWith("/*") || value.startsWith("--")) return " "
    if (value.startsWith('"') && (!json || value.endsWith(":"))) return value
    found?.(value.replace(/^['"]|['"]$/g, ""), at)
    return "?"
  })
}

/** The agent takes SQL from the driver's `toString()`, and some drivers give only `SQLServerPreparedStatement:7`. */
export const isRecordedSql = (text: string): boolean =>
  !/^(?:(?:\S+ wrapping )?[\w.$]+Statement\w*[:@][\da-f]+)?$/.test(text.length > 300 ? "." : text.trim())

/** Stands for the URL of a span that has none. */
export const noUrl = "(URL not recorded)"

/** Whether a statement or a request can be told from others. Those with no text or URL may all be different ones. */
export const isIdentified = (step: TraceStep): boolean =>
  step.kind === "http" ? step.url !== noUrl : step.kind === "sql" && isRecordedSql(step.text)

/** The statement with the values that H2 lists after it put in their places. */
const withValues = (text: string) => {
  const prepared = splitPrepared(text)
  if (prepared?.form !== "numbered") return text
  const values = new Map<number, string>()
  mapValues(prepared.values, (position, value) => void values.set(position, value))
  return mapMarks(prepared.statement, (position) => `'${values.get(position)?.replaceAll("'", "''") ?? ""}'`)
}

/** Whether a statement's values were recorded, so that two equal texts are the same statement run twice. */
export const showsValues = (text: string): boolean =>
  isRecordedSql(text) &&
  (splitPrepared(text) !== undefined || !/[=(,<> ](?:\?|\$\d+|@P\d+)(?:$|[\s,):])/.test(text))

/** A statement with no value in it, so that runs with other values, or other numbers of them, are the same. */
export const normaliseStatement = (text: string): string =>
  withoutValues(splitPrepared(text)?.statement ?? text)
    .replace(/\s+/g, " ")
    // Numbered marks: $1, @P1, ?1 and :1.
    .replace(/(?<![\w$])(?:\$\d+|@P\d+)\b|\?\?|(?<=[=(,<>] ?):\?/g, "?")
    .replace(/\(\?::[\w ]+\)|\?::\w+|(?<!\w ?)\(\?\)/g, "?")
    .replace(/\b(in ?\() ?(\(\?(?: ?, ?\?)+\))(?: ?, ?\([?, ]+\))* ?\)/gi, "$1$2)")
    .replace(/\b(in ?\() ?(?:\?|\(\?\))(?: ?, ?(?:\?|\(\?\)))* ?\)/gi, "$1?)")
    .replace(/\[\?(?: ?, ?\?)*\]/g, "[?]")
    .replace(/\b(values ?\([^()]*\))(?: ?, ?\([^()]*\))+/gi, "$1")
    .trim()

export const literalsOf = (written: string): ReadonlyArray<Literal> => {
  const text = isRecordedSql(written) ? withValues(written) : ""
  const values: Array<Literal> = []
  let column: string | undefined
  let from = 0
  withoutValues(text, (value, at) => {
    const between = text.slice(Math.max(from, at - 80), at)
    // The items of an IN list share their column.
    if (!/^(?:::\w+\))?, ?\(?$/.test(between))
      column = /(\w+)["`]? ?(?:[=<>!:]+| in| like) ?\(*$/i.exec(between)?.[1]
    values.push({ value, column })
    from = at + value.length + (/['"]/.test(text.charAt(at)) ? 2 : 0)
  })
  const columns = /^\s*insert into \S+ ?\(([^()]*)\)/i.exec(text)?.[1]?.split(",")
  return columns && values.length % columns.length === 0
    ? values.map(({ value }, at) => ({ value, column: columns[at % columns.length]?.trim() }))
    : values
}

/** A URL in its parts, as it was written. `URL` would tidy the path, and refuses a masked host. */
export const splitUrl = (url: string): { origin: string; path: string; query?: string } => {
  const [, origin = "", path = "", query] = /^(\w+:\/\/[^/?]*)?([^?]*)(?:\?(.*))?$/s.exec(url) ?? []
  return { origin, path, query }
}

/** A segment with a digit in it is an id, unless it is a version or a word such as `oauth2`. */
export const isIdSegment = (segment: string): boolean =>
  /[\d@%]/.test(segment) && !/^(?:v\d+\w*|\d\.\d|[a-z]+\d[a-z]*)$/.test(segment)

/** A URL without its ids and its query's values. */
export const normaliseUrl = (url: string): string => {
  const { origin, path, query } = splitUrl(url)
  const names = new Set(query?.split("&").map((pair) => pair.split("=")[0]))
  const route = path.split("/").map((segment) => (isIdSegment(segment) ? "{id}" : segment))
  return `${origin}${route.join("/")}${query ? `?${[...names].sort().join("&")}` : ""}`
}

const signatures = new WeakMap<TraceStep, string>()

const sqlSignature = (text: string) =>
  `SQL ${isRecordedSql(text) ? normaliseStatement(text) : "(not recorded)"}`

/** What makes two steps the same call, whatever their values. */
export const signatureOf = (step: TraceStep): string => {
  if (step.kind === "method") return fullName(step)
  if (step.kind === "queue") return `QUEUE ${step.topic}`
  const signature =
    signatures.get(step) ??
    (step.kind === "sql"
      ? sqlSignature(step.text)
      : `HTTP ${step.verb} ${step.verb === "RPC" ? step.url : normaliseUrl(step.url)}`)
  signatures.set(step, signature)
  return signature
}

/** The signature, without a method's package. */
export const labelOf = (step: TraceStep): string =>
  step.kind === "method" ? shortName(step) : signatureOf(step)

/** An RPC has no verb, so it counts as a write unless its name says that it only reads. */
const readingRpc =
  /[/.](?:batch)?(?:get|list|find|search|read|query|fetch|lookup|describe|count|watch)(?!\w*(?:or|and)_?(?:create|update|set|delete))\w*$/i

export const isWrite = (step: TraceStep, signature = signatureOf(step)): boolean =>
  step.kind === "queue" ||
  (step.kind === "http" && step.verb === "RPC" && !readingRpc.test(step.url)) ||
  /^(?:SQL (?:insert|update|delete|merge)|HTTP (?:POST|PUT|PATCH|DELETE)) /i.test(signature)
