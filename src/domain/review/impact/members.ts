// Whether a use means a member of a type.
import { inOneFolder } from "../../code/languages/modules.ts"
import { headerOf, isSelf, type SourceFile, type Use } from "../../code/source/uses.ts"
import { type ChangedName, homeOf } from "./changed-names.ts"
import { ancestorsOf, isComposed, typesCalled } from "./inheritance.ts"
import { isDistinctive, isNamedAfter, isOfAnotherType, isOfType, supertypesOf } from "./receivers.ts"
import { isCalledBare, type Located, parameterCount, takes } from "./signature.ts"
import { type Certainty, importOf, isShadowed, mentions, type Surroundings } from "./surroundings.ts"
import { sees } from "./top-level.ts"

/** `getValue` is no rarer than `value`. */
export const plainAccessor = /^(?:[Tt]ry)?(?:[Gg]et|[Ss]et|[Ii]s)[A-Z_][a-z]+$/

/** Whether its type may now have the member from another type. */
export const mayInherit = ({ changed: { owner = "", old }, files, rivals }: Surroundings) => {
  const all = typesCalled(files, owner)
  const atHome = all.filter(({ file }) => homeOf(file) === homeOf(old.file))
  const types = atHome.length > 0 ? atHome : all
  if (types.some(isComposed)) return true
  const above = ancestorsOf(types, files)
  const before = ancestorsOf(typesCalled([old.file], owner), files)
  if (above.unread.some((type) => !before.all.has(type))) return true
  return rivals.some((rival) => {
    const type = rival.declaration.owners.at(-1)
    if (type === undefined || type === owner) return false
    if (above.all.has(type)) return true
    if (above.unread.length === 0 || parameterCount(rival) < parameterCount(old)) return false
    // It may stand above a base that was not read, unless it is known to stand beside or below the owner.
    const declared = typesCalled([rival.file], type)
    const its = ancestorsOf(declared, files).all
    if (its.has(owner) || above.unread.every((base) => its.has(base))) return false
    // Where overrides are marked, this was none, so it would have had to move up.
    return (
      !old.file.language.overloads ||
      declared.some((one) => /\babstract\b/.test(headerOf(one.file, one.declaration)))
    )
  })
}

/** Whether its type still has the member in a way that is no declaration of it. */
export const isStillProvided = (around: Surroundings) => {
  const {
    changed: { name, owner = "", old },
    rivals,
    home,
    partly,
  } = around
  // A type can be spread over files, as Ruby's modules, Go's methods and C#'s partial classes are.
  const isElsewhere = ({ file, declaration }: Located) =>
    declaration.owners.at(-1) === owner && homeOf(file) === homeOf(old.file)
  if (rivals.some(isElsewhere) || (partly && old.file.language.sharedIn === "repository")) return true
  if (mayInherit(around)) return true
  if (!home) return false
  const property = /^(?:get|set|is)([A-Z]\w*)$/.exec(name)?.[1]?.toLowerCase()
  const supertypes = supertypesOf(home, owner)
  return (
    home.uses.some(
      (use) =>
        use.name === name && use.binds && (isSelf(use.qualifier) || use.within.at(-1)?.kind !== "function"),
    ) ||
    home.declarations.some(
      (one) => one.name === owner && one.parameters?.some((text) => mentions(text, name)),
    ) ||
    (/lombok|\.kt$/.test(home.imports.join() + home.path) &&
      home.declarations.some((one) => one.kind === "value" && one.name.toLowerCase() === property)) ||
    rivals.some(({ declaration: { owners } }) => {
      const type = owners.at(-1)
      if (type === undefined) return false
      // PHP's traits, Ruby's modules and Go's embedded types are named in the body.
      const mixedIn = new RegExp(
        `^\\s+(?:(?:use|include|extend) .*|\\*?(?:\\w+\\.)?)\\b${type.replace(/\W/g, "\\$&")}\\b(?:[;,].*)?$`,
        "m",
      )
      return (type !== owner && mentions(supertypes, type)) || mixedIn.test(home.code)
    })
  )
}

/** A method that calls `client.send` for its own `send` shows that `client` is of another type. */
const delegatesTo = ({ name, old: { file, declaration } }: ChangedName, qualifier: string) =>
  !isSelf(qualifier) && mentions(file.code.slice(declaration.bodyAt, declaration.to), `${qualifier}.${name}`)

export const isCalledOnOthers = (around: Surroundings, owner: string) =>
  around.files.some((file) =>
    file.uses
      .filter((use) => use.name === around.changed.name && use.arguments !== undefined)
      .some((use) => !isOfType(file, use, owner) && isOfAnotherType(around, owner, file, use)),
  )

/** Whether a bare name means what the file imports, or a top-level declaration that it sees. */
const meansTopLevel = ({ rivals }: Surroundings, owner: string, file: SourceFile, use: Use) => {
  const imported = importOf(file, use.name)
  return (
    (imported !== undefined && !mentions(imported, owner)) ||
    rivals.some((rival) => rival.declaration.owners.length === 0 && sees(file, use, rival) === "file")
  )
}

interface Member {
  readonly owner: string
  readonly rivalTypes: ReadonlyArray<string>
  /** It is gone, and a library has a member of this name, or well may. */
  readonly isCommon: boolean
}

export const matchMember = (
  around: Surroundings,
  { owner, rivalTypes, isCommon }: Member,
  file: SourceFile,
  use: Use,
): Certainty => {
  const { changed, rivals, partly, home } = around
  const { qualifier } = use
  const isGone = changed.change === "gone"
  if (qualifier === undefined ? isShadowed(file, use) : use.binds) return undefined
  const isCalled = use.arguments !== undefined
  const { kind } = changed.old.declaration
  // Where members need no qualifier, a field and a method may share a name.
  if (file.language.overloads && kind === "value" && isCalled) return undefined
  if (
    file.language.overloads &&
    kind === "function" &&
    qualifier === undefined &&
    !isCalled &&
    use.inImport === undefined
  )
    return undefined
  if (isGone && qualifier === undefined && meansTopLevel(around, owner, file, use)) return undefined
  const seenAs = rivalTypes.filter((type) => type !== owner && isOfType(file, use, type))
  const isOwn = qualifier === undefined || isSelf(qualifier)
  if (isOfType(file, use, owner) && (seenAs.length === 0 || !(isGone || isOwn))) {
    if (!rivalTypes.includes(owner) || homeOf(file) === homeOf(changed.old.file)) return "sure"
    return isGone ? undefined : "doubtful"
  }
  // A call through an interface may reach this implementation.
  if (seenAs.length > 0)
    return !isGone && !isOwn && home && seenAs.some((type) => mentions(supertypesOf(home, owner), type))
      ? "doubtful"
      : undefined

  if (qualifier === undefined && !file.language.bareMembers) return undefined
  // A type or a module stands before the dot, and it is another.
  if (
    qualifier &&
    !isSelf(qualifier) &&
    file.language.bareMembers &&
    /^[A-Z]/.test(qualifier) &&
    file.language.family === "JVM"
  )
    return undefined
  const knowsOwner = mentions(file.code, owner) || inOneFolder(file.path, changed.old.file.path)
  const fitsBare = kind !== "function" || (isGone && qualifier !== undefined && isCalledBare(changed.old))
  const fitted = use.arguments === undefined ? fitsBare : takes(changed.old, use.arguments)
  if (!fitted || (qualifier && delegatesTo(changed, qualifier))) return undefined
  // Any object may have a field of this name, with no declaration.
  const needsReceiver = isGone && (isCommon || (kind === "value" && !mentions(file.code, owner)))
  if (needsReceiver && !isNamedAfter(qualifier, owner)) return undefined
  if (isGone && isOfAnotherType(around, owner, file, use)) return undefined
  if (rivals.length === 0 && !partly && isDistinctive(changed.name))
    return knowsOwner && !isGone ? "sure" : "doubtful"
  if (changed.change === "body") return undefined
  const isLikely = (type: string) =>
    isNamedAfter(qualifier, type) || (isDistinctive(changed.name) && mentions(file.code, type))
  if (isGone) return !partly && isLikely(owner) && !rivalTypes.some(isLikely) ? "doubtful" : undefined
  if (isNamedAfter(qualifier, owner) && (knowsOwner || !partly)) return "doubtful"
  const stopsFitting = use.arguments !== undefined && !(changed.now && takes(changed.now, use.arguments))
  const fitsRival = rivals.some((rival) => use.arguments !== undefined && takes(rival, use.arguments))
  if (isDistinctive(changed.name)) return knowsOwner || stopsFitting ? "doubtful" : undefined
  return knowsOwner && stopsFitting && !fitsRival ? "doubtful" : undefined
}
