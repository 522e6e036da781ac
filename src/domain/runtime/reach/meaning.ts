// Which declaration a use of a name means. All that have the name compete for it, and a tie proves nothing.
import { familyOf } from "../../code/languages/index.ts"
import { foldersOf } from "../../code/languages/modules.ts"
import type { Declaration } from "../../code/source/declarations.ts"
import { stemOf } from "../../code/source/outline.ts"
import { isSelf, type Use } from "../../code/source/uses.ts"
import { memoized } from "../../common/memoized.ts"
import { ancestorsOf, typesCalled } from "../../review/impact/inheritance.ts"
import { isDistinctive, isOfType } from "../../review/impact/receivers.ts"
import { takes } from "../../review/impact/signature.ts"
import { importBinding, isShadowed, mentions } from "../../review/impact/surroundings.ts"
import { sees, submoduleImport } from "../../review/impact/top-level.ts"
import { bestOf, hasAll, wordsOf } from "./naming.ts"
import { type CodeFile, type Located, unitsAround } from "./units.ts"

export interface Declared extends Located {
  readonly declaration: Declaration
}

/** Gives all that a type inherits from. */
type Ancestry = (type: string) => ReadonlySet<string>

export const ancestryIn = (files: ReadonlyArray<CodeFile>): Ancestry =>
  memoized((type) => ancestorsOf(typesCalled(files, type), files).all)

/** A `possible` claim holds only if every other file with the name was read. */
const strength = { none: 0, possible: 1, likely: 2, sure: 3 }

/** How well a variable is named after the declaration's type or module. */
const namingOf = ({ qualifier = "" }: Use, { file, declaration }: Declared) => {
  const given = wordsOf(qualifier)
  const own = wordsOf(declaration.owners.at(-1) ?? stemOf(file.path))
  if (hasAll(given, own) && hasAll(own, given)) return strength.likely
  const place = [...own, ...wordsOf(`${stemOf(file.path)} ${foldersOf(file.path).at(-1) ?? ""}`)]
  return hasAll(place, given) || hasAll(given, own) ? strength.possible : strength.none
}

/** Whether what stands before the dot is imported from the declaration's file. Absent if it is not imported. */
const isFromItsModule = (file: CodeFile, { qualifier }: Use, target: Declared) => {
  const statement = qualifier ? importBinding(file, qualifier) : undefined
  if (statement === undefined || !file.language.leadsTo) return undefined
  return [statement, submoduleImport(statement, qualifier ?? "")].some(
    (one) => file.language.leadsTo?.(one, file.path, target.file.path) === "file",
  )
}

const topLevelClaim = (file: CodeFile, use: Use, target: Declared) => {
  const [lead, isImported] = [sees(file, use, target), isFromItsModule(file, use, target)]
  if (isImported === true || (isImported === undefined && lead === "file")) return strength.sure
  // A package may pass it on.
  const isNamedAfter = isImported === false && namingOf(use, target) > strength.none
  return lead !== undefined || isNamedAfter ? strength.possible : strength.none
}

const seesOwner = (file: CodeFile, use: Use, target: Declared) => {
  const name = target.declaration.owners[0] ?? ""
  return [undefined, target.file.namespace].some(
    (qualifier) => sees(file, { ...use, name, qualifier }, target) === "file",
  )
}

const memberClaim = (ancestry: Ancestry, file: CodeFile, use: Use, target: Declared) => {
  const { qualifier, within } = use
  const { supertypes = [] } = target.unit
  const owner = target.declaration.owners.at(-1) ?? ""
  if (qualifier === undefined && !file.language.bareMembers) return strength.none
  if (qualifier === undefined || isSelf(qualifier) || qualifier === "super") {
    const around = within.at(-1)?.owners.at(-1) ?? ""
    const isOwn = around === owner && seesOwner(file, use, target)
    if (qualifier === "super" && isOwn) return strength.none
    // A subtype may override it.
    if (qualifier !== "super" && (isOwn || supertypes.includes(around))) return strength.sure
    const inherits = around !== owner && isOfType(file, { ...use, qualifier: qualifier && "this" }, owner)
    return inherits ? strength.likely : strength.none
  }
  if ([owner, ...supertypes].some((type) => isOfType(file, use, type)) || isFromItsModule(file, use, target))
    return strength.sure
  const isType = /^[A-Z][a-z]/.test(qualifier) && !["C#", "Go"].includes(file.language.name)
  const written = isType || qualifier === "" ? [qualifier] : file.typesOf(qualifier)
  const inherits = (type: string) => ancestry(type).has(owner)
  if (qualifier !== "" && written.length > 0) return written.some(inherits) ? strength.likely : strength.none
  const isRare = isDistinctive(use.name) && mentions(file.code, owner)
  return Math.max(namingOf(use, target), isRare ? strength.possible : strength.none)
}

const claimOf = (ancestry: Ancestry, file: CodeFile, use: Use, target: Declared) => {
  const { unit, declaration } = target
  if (familyOf(file.language) !== familyOf(target.file.language)) return strength.none
  if (unit.isLocal) {
    const [, scope] = unitsAround(target.file.units, unit.from)
    const isInScope = file === target.file && scope !== undefined && scope.from <= use.at && use.at < scope.to
    return use.qualifier === undefined && isInScope ? strength.sure : strength.none
  }
  if (use.qualifier === undefined && isShadowed(file, use)) return strength.none
  if (file.language.overloads && declaration.kind !== "type") {
    // There a field and several methods may share a name.
    const isMethod = declaration.kind !== "value"
    if (
      use.arguments === undefined
        ? isMethod && use.qualifier === undefined && file.language.resultFirst
        : !isMethod
    )
      return strength.none
    if (isMethod && use.arguments !== undefined && file.language.resultFirst && !takes(target, use.arguments))
      return strength.none
  }
  return declaration.owners.length === 0
    ? topLevelClaim(file, use, target)
    : memberClaim(ancestry, file, use, target)
}

/** Whether an override, or another implementation, may be the one that runs. Only a variable with a type's very name tells. */
const mayReplace = ({ unit: { supertypes = [], isGone } }: Declared, target: Declared, use: Use) => {
  const isSibling = supertypes.some((type) => target.unit.supertypes?.includes(type))
  const overrides = supertypes.includes(target.declaration.owners.at(-1) ?? "")
  return !isGone && (overrides || (isSibling && namingOf(use, target) < strength.likely))
}

/** A quick test, which spares most uses of a common name the contest. */
export const mayMean = (ancestry: Ancestry, file: CodeFile, use: Use, target: Declared): boolean =>
  (file.language.name === "Go" && use.qualifier !== undefined) ||
  claimOf(ancestry, file, use, target) > strength.none

export interface Meaning {
  /** What it may mean. */
  readonly candidates: ReadonlyArray<Declared>
  /** Whether it is known to mean all of them. */
  readonly isKnown: boolean
}

/** `isWhole` says that no other file declares the name. */
export const meaningOf = (
  ancestry: Ancestry,
  file: CodeFile,
  use: Use,
  namesakes: ReadonlyArray<Declared>,
  isWhole: boolean,
): Meaning => {
  const claims = namesakes.map((target) => ({ target, claim: claimOf(ancestry, file, use, target) }))
  // TypeScript's interfaces declare methods as fields too.
  const implemented = namesakes.flatMap(({ unit }) => (unit.runs && unit.supertypes) || [])
  const isAbstract = ({ unit, declaration }: Declared) =>
    unit.kind !== declaration.kind || (!unit.runs && implemented.includes(declaration.owners.at(-1) ?? ""))
  const abstract = claims.filter(({ target, claim }) => isAbstract(target) && claim >= strength.likely)
  // In Go, any type with the method may stand behind an interface.
  const least = file.language.name === "Go" && abstract.length > 0 ? strength.possible : strength.none
  const concrete = claims
    .filter(({ target }) => !isAbstract(target))
    .map(({ target, claim }) => ({
      target,
      claim: Math.max(claim, target.declaration.owners.length > 0 ? least : 0),
    }))
    .filter(({ claim }) => claim > strength.none)
  const hasOneOwner = new Set(concrete.map(({ target }) => target.declaration.owners.at(-1))).size === 1
  const best = bestOf(concrete, [
    ({ claim }) => claim,
    ({ target }) => namingOf(use, target) === strength.likely,
    ({ target }) => namingOf(use, target),
    ({ target }) => hasOneOwner && seesOwner(file, use, target),
    ({ target }) => !target.unit.isGone,
  ])
  const [only, ...others] = best
  const rivals = concrete
    .filter((one) => one !== only && one.claim === only?.claim)
    .map(({ target }) => target)
  const mayBeReplaced = only !== undefined && rivals.some((rival) => mayReplace(rival, only.target, use))
  // A variable of a library's class need not hold our subclass of it.
  const isOnlySubtype =
    abstract.length === 0 &&
    only?.target.unit.supertypes?.some(
      (type) => use.qualifier && !isSelf(use.qualifier) && isOfType(file, use, type),
    ) === true &&
    !isOfType(file, use, only.target.declaration.owners.at(-1) ?? "")
  return {
    candidates: [...bestOf(abstract, [({ claim }) => claim]), ...best].map(({ target }) => target),
    isKnown:
      others.length === 0 &&
      !mayBeReplaced &&
      !isOnlySubtype &&
      (isWhole || only?.claim !== strength.possible),
  }
}
