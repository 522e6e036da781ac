// The functions of a file that its outline leaves out: lambdas, and functions inside others.
import { type Declaration, rangeOf, type Syntax } from "../../code/source/declarations.ts"
import type { Node } from "../../code/source/node.ts"
import type { SourceRange } from "../../code/source/text.ts"
import type { SourceFile } from "../../code/source/uses.ts"
import { annotatedRoutes } from "./annotations.ts"
import type { Routing } from "./routing.ts"

export interface Callback extends Routing {
  readonly declaration: Declaration
  /** It is declared, or is all that a variable is given. */
  readonly hasOwnName: boolean
  /** After its parameters. */
  readonly bodyAt: number
}

const functionNodes = [
  ...["function_expression", "function_declaration", "function_definition", "method_definition"],
  ...["arrow_function", "lambda", "lambda_expression", "lambda_literal", "func_literal"],
  ...["closure_expression", "anonymous_function", "generator_function", "do_block"],
]

/** It goes by its own name, or by what it is assigned to, as in `schema.methods.check = function () {}`. */
const callbackAt = (node: Node, code: string): Callback => {
  const whole = node.parent?.type === "decorated_definition" ? node.parent : node
  const range = rangeOf(whole)
  const before = code.slice(Math.max(0, range.from - 200), range.from)
  const own = node.childForFieldName("name")?.text
  const [, owner, assigned = ""] = /(?:(\w+)\.(?:\w+\.)*)?(\w+)\s*:?[=:]\s*(?:\w+\(\s*)*$/.exec(before) ?? []
  const line = node.startPosition.row + 1
  const declaration: Declaration = {
    kind: "function",
    name: own ?? assigned,
    owners: own !== undefined || owner === undefined ? [] : [owner],
    ...range,
    nameAt: { from: node.startIndex, to: node.startIndex },
    bodyAt: node.startIndex,
    start: whole.startPosition.row + 1,
    end: node.endPosition.row + 1,
    line,
  }
  const routes = annotatedRoutes(declaration, code.slice(range.from, node.startIndex))
  return {
    ...range,
    line,
    declaration,
    routes,
    bodyAt: (node.childForFieldName("body") ?? node).startIndex,
    hasOwnName: own !== undefined || /(?:\b(?:const|let|val) \w+ =|\w :=) $/.test(before),
  }
}

/** In the file's order. */
export const callbacksIn = (
  { root, language }: Syntax,
  { code, declarations }: SourceFile,
): ReadonlyArray<Callback> => {
  const bodies = new Map(
    declarations.filter(({ kind }) => kind !== "value").map(({ to, bodyAt }) => [to, bodyAt]),
  )
  return root
    .descendantsOfType(language.name === "Ruby" ? [...functionNodes, "block"] : functionNodes)
    .filter(({ isNamed, startIndex, endIndex }) => isNamed && startIndex >= (bodies.get(endIndex) ?? 0))
    .map((node) => callbackAt(node, code))
}

/** Without the arguments of calls that have ended. */
const codeBefore = (code: string, at: number) =>
  code.slice(Math.max(0, at - 500), at).replace(/\((?:[^()]|\([^()]*\))*\)/g, "")

/** What the function at this place is passed to. Kotlin and Ruby write it after the call. */
export const calleeAt = (code: string, at: number): string => {
  const isBlock = /^(?:\{|do\b)/.test(code.slice(at, at + 3))
  return (isBlock ? /(\w+)\s*$/ : /(\w+)\([^(]*$/).exec(codeBefore(code, at))?.[1] ?? ""
}

const runsAtOnce =
  /^(?:then\w*|finally|apply|also|let|use|run|with\w*|\w*transaction\w*|execute|\w*span|promise|handlerfunc|depends|security|respond_to|include)$/i

/** Node.js calls such a function whatever the outcome. */
const takesErrorFirst = /^(?:async\s*)?(?:function\s*\w*)?\(\s*err(?:or)?\s*,[^,()]*\)/

/**
 * Whether a function that is passed on at this place is known to be called, as by `then`. It is not by `catch`,
 * `setTimeout` or a queue, nor by `map`, whose list may be empty. One that is returned is called by whoever asked for it.
 */
export const isRunAt = (code: string, at: number): boolean => {
  if (/(?:\b(?:return|defer|go) |=>\s*|@)[\w.]*$/.test(codeBefore(code, at))) return true
  const callee = calleeAt(code, at)
  return (
    runsAtOnce.test(callee) ||
    (/^(?:find|query|exec)/.test(callee) && takesErrorFirst.test(code.slice(at, at + 100)))
  )
}

const perItem =
  /\b(?:(?:flat_?|array_)?map|(?:for_?)?each|filter|select|where|reduce|sort(?:_?by)?|some|every)\s*\($/i

/** The functions that are passed on by name and may never be called, as in `map(label)` and `each(&:save)`. */
export const referencesIn = ({ root }: Syntax, code: string): ReadonlyArray<SourceRange> => {
  const named = root
    .descendantsOfType(["arguments", "argument_list", "value_arguments"])
    .filter(({ startIndex: at }) => perItem.test(code.slice(Math.max(0, at - 20), at + 1)))
    .flatMap(({ namedChildren }) => namedChildren.slice(0, 1))
    .filter(({ text }) => /^[\w$.]+$/.test(text))
  const marked = root.descendantsOfType(["method_reference", "callable_reference", "block_argument"])
  return [...named, ...marked.filter(({ startIndex }) => !isRunAt(code, startIndex))].map(rangeOf)
}
