import type { Language } from "../languages/language.ts"
import {
  type Declaration,
  declarationsOf,
  importsOf,
  itemsOf,
  namespaceOf,
  type Syntax,
  withoutComments,
} from "./declarations.ts"
import type { Node } from "./node.ts"
import { contains } from "./text.ts"

/** A name in code, outside comments and strings, and not where it is declared. */
export interface Use {
  readonly name: string
  /** Its offset in the source. */
  readonly at: number
  readonly line: number
  /** The last line of its arguments. */
  readonly end: number
  /** The word before its dot, or "" where that is no word. Absent for a bare name. */
  readonly qualifier?: string
  /** How many arguments it is called with. */
  readonly arguments?: number
  /** The import that it is part of. */
  readonly inImport?: string
  /** It makes a local variable, a parameter, a key or an attribute of `self`. */
  readonly binds: boolean
  /** The declarations around it, outermost first. */
  readonly within: ReadonlyArray<Declaration>
}

/** What is kept of a file once its syntax tree is freed. */
export interface SourceFile {
  readonly path: string
  readonly language: Language
  readonly source: string
  /** The source without its comments, at the same offsets. */
  readonly code: string
  readonly namespace: string
  readonly imports: ReadonlyArray<string>
  readonly declarations: ReadonlyArray<Declaration>
  readonly uses: ReadonlyArray<Use>
}

const escaped = (name: string) => name.replace(/[^\w]/g, "\\$&")

/** Finds any of these names as a whole word. */
export const wordPattern = (names: ReadonlyArray<string>, flags = ""): RegExp =>
  new RegExp(`(?<!\\w)(?:${names.map(escaped).join("|")})(?!\\w)`, flags)

export const isSelf = (qualifier: string | undefined): boolean =>
  /^(?:this|self|cls|Self|static)$/.test(qualifier ?? "")

const dot = /(?:(?<!\.)\.|::)\s*$/
/** Ruby's `Order.new` is an `Order`. */
const lastWord = /(\w*)(?:\.new(?<=\b[A-Z]\w*\.new))?(?:<[\w\s,<>]*>|\([^()]*\)|\[[^[\]]*\])*[!?&\s]*$/

/** In `Order{Total: 1}`, the type stands for the qualifier. */
const literalAround = (node: Node) => {
  for (let up = node.parent, depth = 0; up && depth < 4; up = up.parent, depth++) {
    if (/^(?:composite_literal|struct_expression|struct_pattern|object_creation_expression)$/.test(up.type))
      return /(\w+)(?:[<[].*)?$/.exec(
        (up.childForFieldName("type") ?? up.childForFieldName("name"))?.text ?? "",
      )?.[1]
    if (up.type.includes("argument")) return undefined
  }
  return undefined
}

const qualifierOf = (node: Node, code: string, { accessor = dot }: Language) => {
  const before = code.slice(Math.max(node.startIndex - 120, 0), node.startIndex)
  const access = accessor.exec(before)
  if (access) return lastWord.exec(before.slice(0, access.index))?.[1] ?? ""
  const isKey =
    /[{,]\s*$/.test(before) &&
    /^\s*(?::(?![:=])|=(?![=>]))/.test(code.slice(node.endIndex, node.endIndex + 8))
  return isKey ? literalAround(node) : undefined
}

/** The list of arguments that follows a name. */
export const argumentsOf = (name: Node): Node | undefined => {
  let node: Node | null = name
  for (let end = name.endIndex; node && node.endIndex <= end; node = node.parent) {
    let next = node.nextNamedSibling
    if (next?.type.startsWith("type_argument")) {
      end = next.endIndex
      next = next.nextNamedSibling
    }
    if (next && /^(?:arguments|argument_list|value_arguments)$/.test(next.type)) return next
  }
  return undefined
}

const isBinding = (node: Node, qualifier: string | undefined, code: string) => {
  if (qualifier !== undefined && !isSelf(qualifier)) return false
  const { parent } = node
  if (!parent) return false
  const after = code.slice(node.endIndex, node.endIndex + 8)
  // The type in `total: Money = 0` is followed by the same signs as a variable, and so is the value in `if ready:`.
  const isType = node.type === "type_identifier" || /^(?:user_)?type$/.test(parent.type)
  const isFirst = qualifier !== undefined || parent.startIndex === node.startIndex
  if (!isType && (/^\s*(?::=|=(?![=>~]))/.test(after) || (isFirst && /^\s*:(?!:)/.test(after)))) return true
  if (qualifier !== undefined) return false
  if (node.type === "implicit_parameter") return true
  // Kotlin's grammar has no field for the variable of a lambda or a loop.
  if (parent.type === "variable_declaration" && parent.endIndex === node.endIndex) return true
  if (/(?:parameters|_pattern|pattern_list|as_pattern_target)$/.test(parent.type))
    return !/struct_pattern|match_pattern|or_pattern|type_pattern|constant_pattern/.test(parent.type)
  return (
    /parameter|declara|definition|_item$|_spec$|^(?:enhanced_)?for|^arrow|^lambda|^catch/.test(parent.type) &&
    ["name", "pattern", "parameter", "parameters", "left"].some((field) =>
      parent.childForFieldName(field)?.equals(node),
    )
  )
}

/** More of one name in one file tell a reviewer nothing new. */
const maxUsesOfName = 60

/** A file's declarations, and its uses of these names. */
export const sourceFileOf = (syntax: Syntax, names: ReadonlyArray<string> = []): SourceFile => {
  const { path, language, source, root } = syntax
  const code = withoutComments(syntax)
  // Callers reach the members of Kotlin's companion object through its class.
  const declarations = declarationsOf(syntax).map((one) => ({
    ...one,
    owners: one.owners.filter((owner) => owner !== "Companion"),
  }))
  const imports = importsOf(syntax)
  const declaredAt = new Set(declarations.map(({ nameAt }) => nameAt.from))
  const counts = new Map<string, number>()

  const useAt = (name: string, from: number): ReadonlyArray<Use> => {
    const range = { from, to: from + name.length }
    const count = counts.get(name) ?? 0
    if (declaredAt.has(from) || count >= maxUsesOfName) return []
    const node = root.descendantForIndex(range.from, range.to)
    if (node?.endIndex !== range.to) return []
    // Ruby names a constant or a method with a symbol, in `autoload :Order` and `order.send(:total)`.
    const isSymbol = node.type === "simple_symbol" && !declaredAt.has(node.startIndex)
    if (
      !isSymbol &&
      (node.startIndex !== from || !/identifier|^(?:name|constant|implicit_parameter)$/.test(node.type))
    )
      return []
    const qualifier = isSymbol && /^[a-z_]/.test(name) ? "" : qualifierOf(node, code, language)
    // PHP's variables never stand for a declaration.
    if (code[from - 1] === "$" && qualifier === undefined) return []
    counts.set(name, count + 1)
    // Ruby makes an object with `Order.new(...)`.
    const callee = code.startsWith(".new", range.to)
      ? root.descendantForIndex(range.to + 1, range.to + 2)
      : node
    const list = argumentsOf(callee ?? node)
    const inImport = imports.find((one) => contains(one, range))?.text
    return [
      {
        name,
        at: from,
        line: node.startPosition.row + 1,
        end: (list ?? node).endPosition.row + 1,
        qualifier,
        arguments: list && itemsOf(list, source).length,
        inImport,
        binds: inImport === undefined && isBinding(node, qualifier, code),
        within: declarations.filter((one) => contains(one, range)),
      },
    ]
  }

  const found = names.length === 0 ? [] : [...code.matchAll(wordPattern(names, "g"))]
  return {
    path,
    language,
    source,
    code,
    namespace: namespaceOf(syntax),
    imports: imports.map(({ text }) => text),
    declarations,
    uses: found.flatMap(({ 0: name, index }) => useAt(name, index)),
  }
}

/** From its first annotation to its body. */
export const headerOf = ({ code }: SourceFile, { from, bodyAt }: Declaration): string =>
  code.slice(from, Math.min(bodyAt, from + 2_000))

export const lineOf = ({ source }: SourceFile, line: number): string =>
  source.split("\n", line).at(-1)?.trim() ?? ""
