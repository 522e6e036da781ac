// The parts of a function that a call may leave out. Spans do not say which of them ran.
import { rangeOf, type Syntax } from "../../code/source/declarations.ts"
import type { Node } from "../../code/source/node.ts"
import { type SourceRange, tokensOf } from "../../code/source/text.ts"
import { comprehensions, loops, repeatedIn } from "./loops.ts"

export interface Branch extends SourceRange {
  /** What decides whether it runs. */
  readonly condition: string
  /** If it is a loop or a callback: the code that names its variables, and the code that uses them. */
  readonly loop?: { readonly header: string; readonly body: string; readonly isCallback?: true }
}

const choices = [
  ...["if", "if_statement", "if_expression", "if_modifier", "unless", "unless_modifier"],
  ...["switch_statement", "switch_expression", "expression_switch_statement", "type_switch_statement"],
  ...["select_statement", "match_statement", "match_expression", "when_expression", "case", "case_match"],
  ...["ternary_expression", "conditional_expression", "conditional"],
]
const catches = ["catch_clause", "except_clause", "catch_block", "rescue"]
const tries = ["try_statement", "try_with_resources_statement", "try_expression", "begin"]
const returns = ["return_statement", "return_expression", "return"]

const conditionOf = (node: Node) => {
  // Python writes `a if b else c`, and Kotlin `when (a)`. Go and Kotlin also have a choice with no condition.
  const unnamed = node.namedChildren[node.type === "conditional_expression" ? 1 : 0]
  const named = ["condition", "value", "subject"].flatMap((field) => node.childForFieldName(field) ?? [])
  return named[0] ?? (/_case$|^when(?:_entry)?$/.test(unnamed?.type ?? "") ? undefined : unnamed)
}

const armsOf = (node: Node): ReadonlyArray<Branch> => {
  const condition = conditionOf(node)
  const always = [condition, node.childForFieldName("initializer")]
  const holdsCases = ({ type }: Node) =>
    node.type === "match_statement" || /^(?:switch|match)_(?:body|block)$/.test(type)
  return node.namedChildren
    .filter((child) => !always.some((one) => one?.equals(child)))
    .flatMap((child) => (holdsCases(child) ? child.namedChildren : [child]))
    .map((arm) => ({ ...rangeOf(arm), condition: tokensOf(condition?.text ?? "") }))
}

/** A call that succeeded did not leave by such a branch. */
const refuses =
  /\b[45]\d\d\b|\berr\b|\bErr[A-Z]|[Ee]rror|Exception|NotFound|NOT_FOUND|Forbidden|Bad_?Request|Unauthori[sz]ed/

const isFunction = ({ type }: Node) =>
  /^(?!.*(?:call|invocation|_body$)).*(?:function|method|lambda|closure|func_literal|constructor)/.test(type)

const mayLeaveOut = [...choices, ...loops, ...tries]

/** What follows a branch that returns is a branch too. */
const restAfter = (exit: Node, code: string): ReadonlyArray<Branch> => {
  const around: Array<Node> = []
  let up = exit.parent
  for (; up && !isFunction(up); up = up.parent) if (mayLeaveOut.includes(up.type)) around.push(up)
  const [inner, outer] = [around[0], around.at(-1)]
  if (!up || !inner || !outer) return []
  const arm = armsOf(inner).find(({ from, to }) => from <= exit.startIndex && exit.startIndex < to)
  // The answer may be written by the statement before.
  const before = exit.parent?.namedChildren.findLast(({ endIndex }) => endIndex <= exit.startIndex)
  const from = before && !mayLeaveOut.includes(before.type) ? before.startIndex : exit.startIndex
  const text = code.slice(Math.max(from, arm?.from ?? 0), exit.endIndex).replace(/"[^"]*"|'[^']*'/g, "")
  const condition = choices.includes(inner.type) ? arm?.condition : inner.type
  return refuses.test(text)
    ? []
    : [{ from: outer.endIndex, to: up.endIndex, condition: `after ${condition ?? ""}` }]
}

const lazyOperators = ["&&", "||", "??", "?:", "and", "or", "&&=", "||=", "??="]
const operations = [
  ...["binary_expression", "boolean_operator", "binary"],
  ...["assignment_expression", "augmented_assignment_expression", "operator_assignment"],
]

/** The call in `cached ?? load()`. Ruby needs no parentheses. */
const secondOperand = (node: Node): ReadonlyArray<Branch> => {
  const [left, operator, right] = ["left", "operator", "right"].map((field) => node.childForFieldName(field))
  const isLazy = lazyOperators.includes(operator?.type ?? "")
  return isLazy && right && (right.type === "call" || right.text.includes("("))
    ? [{ ...rangeOf(right), condition: tokensOf(left?.text ?? "") }]
    : []
}

const ifPresent = ["optional_chain", "member_binding_expression", "?.", "?->", "&."]

/** The calls in `order?.lines.add(price())`, from the sign on. */
const callsAfter = (sign: Node): ReadonlyArray<Branch> => {
  let chain = sign.parent ?? sign
  const isLink = ({ type }: Node) => /call|invocation|member|navigation|conditional_access/.test(type)
  while (chain.parent?.startIndex === chain.startIndex && isLink(chain.parent)) chain = chain.parent
  const at = sign.startIndex - chain.startIndex
  return chain.type === "call" || chain.text.includes("(", at)
    ? [{ from: sign.startIndex, to: chain.endIndex, condition: tokensOf(chain.text.slice(0, at)) }]
    : []
}

/** Ruby's `load rescue nil`, and Rust's `let Some(one) = all else {}`. */
const fallbackOf = (node: Node) =>
  node.childForFieldName("handler") ?? node.childForFieldName("alternative") ?? []

const defaults = [
  "assignment_pattern",
  "object_assignment_pattern",
  "required_parameter",
  "optional_parameter",
]

/** A parameter's default or an assertion's message, if it is more than a plain value. */
const onDemand = (node: Node): ReadonlyArray<Branch> => {
  const value =
    node.type === "assert_statement"
      ? node.namedChildren[1]
      : (node.childForFieldName("right") ?? node.childForFieldName("value"))
  return value && /[\w)]\.[a-z]|\w\(/i.test(value.text) ? [{ ...rangeOf(value), condition: node.type }] : []
}

/** `code` is the source without its comments. */
export const branchesIn = ({ root }: Syntax, code: string): ReadonlyArray<Branch> => {
  const nodes = (types: Array<string>) => root.descendantsOfType(types).filter(({ isNamed }) => isNamed)
  const onFailure = [...nodes(catches), ...nodes(["rescue_modifier", "let_declaration"]).flatMap(fallbackOf)]
  return [
    ...nodes(choices).flatMap(armsOf),
    ...onFailure.map((node) => ({ ...rangeOf(node), condition: "catch" })),
    ...nodes([...loops, ...comprehensions]).flatMap((loop) => repeatedIn(loop, code)),
    ...nodes(operations).flatMap(secondOperand),
    ...nodes([...defaults, "assert_statement"]).flatMap(onDemand),
    ...root.descendantsOfType(ifPresent).flatMap(callsAfter),
    ...nodes(returns).flatMap((exit) => restAfter(exit, code)),
  ]
}
