// The parts of a loop that do not run when it has no items.
import { rangeOf } from "../../code/source/declarations.ts"
import type { Node } from "../../code/source/node.ts"
import { type SourceRange, tokensOf } from "../../code/source/text.ts"

export const loops = [
  ...["for", "for_statement", "for_in_statement", "enhanced_for_statement", "foreach_statement"],
  ...["for_expression", "while", "while_statement", "while_expression", "while_modifier"],
  ...["until", "until_modifier"],
]

/** Python's, and the queries of C#. */
export const comprehensions = [
  ...["list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"],
  "query_expression",
]

const endless = /^(?:for|while)[\s(;]*(?:true)?[\s):]*$/i

/** `header` says where its items come from. */
const branchOf = ({ from, to }: SourceRange, header: string, code: string) => ({
  from,
  to,
  condition: tokensOf(header),
  loop: { header, body: code.slice(from, to) },
})

export const repeatedIn = (node: Node, code: string) => {
  if (comprehensions.includes(node.type)) {
    const source = node.namedChildren.find(({ type }) => type === "for_in_clause" || type === "from_clause")
    const header = source?.text ?? ""
    return node.namedChildren
      .filter((one) => !source?.equals(one))
      .map((one) => branchOf(rangeOf(one), header, code))
  }
  // Kotlin gives the body no name.
  const body = node.childForFieldName("body") ?? node.namedChildren.at(-1)
  if (!body) return []
  const { startIndex: from } = node.childForFieldName("update") ?? node.childForFieldName("increment") ?? body
  const header = code.slice(node.startIndex, from)
  const to = node.childForFieldName("alternative")?.endIndex ?? body.endIndex
  return endless.test(header) ? [] : [branchOf({ from, to }, header, code)]
}
