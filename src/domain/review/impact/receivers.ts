// What nearby text says about the type that a member is used on.
import { headerOf, isSelf, type SourceFile, type Use } from "../../code/source/uses.ts"
import { ancestorsOf, typesCalled } from "./inheritance.ts"
import { mentions, type Surroundings } from "./surroundings.ts"

/** The text that says what a type extends or implements. Go embeds a type on a line of its own. */
export const supertypesOf = (file: SourceFile, type: string) =>
  file.declarations
    .flatMap((one) => {
      if (one.kind === "type" && one.name === type) return [headerOf(file, one)]
      return one.owners.at(-1) === type && one.implements !== undefined ? [one.implements] : []
    })
    .join(" ")

const typeAround = ({ within }: Use) => {
  const inner = within.at(-1)
  return inner?.kind === "type" ? inner.name : inner?.owners.at(-1)
}

/** A common name is asked about for each of its uses and each of its types, and each answer reads the whole file. */
const declaredTypes = new WeakMap<SourceFile, Map<string, boolean>>()

/** Whether the file has `Order order`, `order: Order`, `order = new Order` or the like. */
const isDeclaredAs = (file: SourceFile, qualifier: string, type: string) => {
  const answers = declaredTypes.get(file) ?? new Map<string, boolean>()
  declaredTypes.set(file, answers)
  const isNamed = answers.get(type) ?? file.code.includes(type)
  answers.set(type, isNamed)
  if (!isNamed) return false
  const name = type.replace(/\W/g, "\\$&")
  const declares = new RegExp(
    `\\b${name}(?:<[^;=()]*>)?\\??\\s+\\$?${qualifier}\\b|\\b${qualifier}\\b[?!]?(?:\\s*:?=\\s*(?:new |await )?|\\s*:\\s*| +)[&*]?(?:mut )?(?:\\w+\\.)?(?:New|mock\\()?${name}\\b`,
  )
  const answer = answers.get(`${qualifier} ${type}`) ?? declares.test(file.code)
  answers.set(`${qualifier} ${type}`, answer)
  return answer
}

/** Whether the text shows that what stands before the dot is of this type. */
export const isOfType = (file: SourceFile, use: Use, type: string): boolean => {
  const { qualifier } = use
  if (qualifier === type) return true
  if (use.inImport !== undefined) return mentions(use.inImport, type)
  if (qualifier === undefined || isSelf(qualifier)) {
    if (qualifier === undefined && !file.language.bareMembers) return false
    const around = [...(use.within.at(-1)?.owners ?? []), typeAround(use) ?? ""]
    return (
      around.some((name) => name === type || mentions(supertypesOf(file, name), type)) ||
      (qualifier === undefined && file.imports.some((text) => text.includes(`${type}.${use.name}`)))
    )
  }
  if (qualifier === "") return false
  const plain = (word: string) => word.replaceAll("_", "").toLowerCase()
  return isDeclaredAs(file, qualifier, type) || (plain(qualifier) === plain(type) && isDistinctive(type))
}

/** A name of several words is unlikely to be a library's too. */
export const isDistinctive = (name: string) => name.length >= 8 && /[a-z][A-Z]|[A-Za-z]_[A-Za-z]/.test(name)

const lastWordOf = (name: string) => /(?:[A-Z]?[a-z]+|[A-Z]+)(?=[\d_]*$)/.exec(name)?.[0].toLowerCase()

/** Variables are often called after their type: `stream` or `body_stream` for a `ByteStream`. */
export const isNamedAfter = (qualifier: string | undefined, type: string) => {
  const word = lastWordOf(qualifier ?? "")
  return word !== undefined && word === lastWordOf(type)
}

/** The types that the file writes for a variable, in `Order order`, `order: Order` or `order = new Order`. */
export const typesWrittenFor = ({ code, language }: SourceFile, variable: string) => {
  const written = language.resultFirst
    ? `\\b[A-Z]\\w*(?:<[^;=()]*>)?\\??(?=\\s+${variable}\\s*[=;,:){])`
    : `(?<=\\b${variable}\\??: *)[&\\w][\\w&<>[\\].:|' ]*`
  const found = code.match(new RegExp(`${written}|(?<=\\b${variable} = new )[\\w.]+`, "g")) ?? []
  return found.join(" ").match(/\b[A-Z]\w{2,}/g) ?? []
}

/** Whether the text shows that a use is of a type which has nothing to do with the owner. */
export const isOfAnotherType = ({ files }: Surroundings, owner: string, file: SourceFile, use: Use) => {
  const { qualifier } = use
  const isUnrelated = (type: string) =>
    !type.includes(owner) &&
    !isNamedAfter(type, owner) &&
    !ancestorsOf(typesCalled(files, type), files).all.has(owner)
  // A Ruby module may be mixed into anything.
  if (qualifier === undefined)
    return (
      file.language.bareMembers &&
      file.language.sharedIn !== "repository" &&
      isUnrelated(typeAround(use) ?? "")
    )
  if (qualifier === "" || isSelf(qualifier)) return false
  // In C# and Go a member has a capital too, and there only a literal shows that the word is a type.
  const isType =
    /^[A-Z][a-z]/.test(qualifier) &&
    (!["C#", "Go"].includes(file.language.name) || file.code.includes(`${qualifier}{`))
  const types = isType ? [qualifier] : typesWrittenFor(file, qualifier)
  return types.length > 0 && types.every(isUnrelated)
}
