// A call that may set up routes, taken apart in the same way for all languages.
import { itemsOf, type Syntax } from "../../code/source/declarations.ts"
import type { Node } from "../../code/source/node.ts"
import type { SourceRange } from "../../code/source/text.ts"
import { argumentsOf } from "../../code/source/uses.ts"

export interface Call extends SourceRange {
  readonly word: string
  readonly line: number
  readonly node: Node
  /** The variable at the start of its chain. */
  readonly receiver?: string
  readonly items: ReadonlyArray<string>
  /** Its last argument is a function that is written in place, or a block follows it. */
  readonly hasBody: boolean
}

export const isFunction = (text = "") =>
  /^(?:async\b|static\b|\s)*(?:func(?:tion)?\b|fn\b|lambda\b|(?:\([^]*?\)(?::[^=]*)?|\w+)\s*[=-]>)/.test(
    text.slice(0, 500),
  )

export const isText = (text = "") => /^[rf]?["'`]/.test(text)

export const callAt = ({ root }: Syntax, code: string, word: string, from: number): Call | undefined => {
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
export const chainOf = (node: Node): Node =>
  node.parent?.startIndex === node.startIndex &&
  /call|invocation|member|selector|field|attribute/.test(node.parent.type)
    ? chainOf(node.parent)
    : node

/** An argument that is a path from the root, or the rest of one. */
export const isRooted = (text = "") =>
  /^(?:[\w.]+\s*\+\s*)?[rf]?["'`](?:(?:[A-Z]+ |\$?\{[\w.]+\})?\/|["'`])/.test(text)

/** The text from the value of a named argument, or of an option in an object. */
export const keyword = (items: ReadonlyArray<string>, name: string) =>
  items
    .filter((item) => !isFunction(item))
    .map((item) => new RegExp(`(?:^|^[{[][^]*?)\\b(?:${name})["']?\\s*(?:=>|[=:])([^]*)`).exec(item)?.[1])
    .find((value) => value !== undefined)
