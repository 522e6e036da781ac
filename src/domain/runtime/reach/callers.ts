// What leads to a piece of code. Few functions have a span, so their callers are followed by name.
import { foldersOf, moduleOf } from "../../code/languages/modules.ts"
import type { Declaration } from "../../code/source/declarations.ts"
import { stemOf } from "../../code/source/outline.ts"
import type { Use } from "../../code/source/uses.ts"
import { memoized } from "../../common/memoized.ts"
import { takes } from "../../review/impact/signature.ts"
import { groupBy } from "../trace/model.ts"
import { defaultName, isDefault, unaliased } from "./aliases.ts"
import type { Branch } from "./branches.ts"
import { isRunAt } from "./callbacks.ts"
import { ancestryIn, type Declared, mayMean, meaningOf } from "./meaning.ts"
import { branchAt, type CodeFile, isInFunction, type Located, type Unit, unitsAround } from "./units.ts"

/** The files of the head that were read. */
export interface Code {
  readonly files: ReadonlyArray<CodeFile>
  readonly gone: ReadonlyArray<Located>
  /** Whether every file that holds this word is among them. */
  readonly hasAllWith: (word: string) => boolean
  /** Whether those were read that are likely to hold it. */
  readonly wasSearched: (word: string) => boolean
}

export interface Caller extends Located {
  /** It gets there only by this branch. */
  readonly branch?: Branch
  /** It calls a method that a file which is not read yet may override. */
  readonly isUnchecked?: boolean
}

export interface User {
  readonly file: CodeFile
  readonly use: Use
}

/** The word by which other code uses it. */
const nameOf = ({ kind, declaration }: Unit) =>
  kind === "constructor" ? undefined : declaration?.name.replace(/^[#$]|[?!=]$/g, "") || undefined

/** A file that uses it holds one of the `words`. One that also holds a `hint`, its type or its module, is likelier to. */
export const searchFor = (located: Located) => {
  const { file, unit } = located
  const module = moduleOf(file.path).at(-1)
  const name = unit.kind === "constructor" ? unit.declaration?.owners.at(-1) : nameOf(unit)
  const defined = (all: ReadonlyArray<string | undefined>) => all.filter((word) => word !== undefined)
  return {
    path: file.path,
    words: unit.isLocal ? [] : defined([name, isDefault(located) ? module : undefined]),
    hints: defined([
      unit.declaration?.owners.at(-1),
      ...(unit.supertypes ?? []),
      stemOf(file.path),
      module,
      file.language.sharedIn === "file" ? undefined : foldersOf(file.path).at(-1),
    ]),
  }
}

/** Ruby's methods and properties need no parentheses. */
const isNamedToRun = ({ language }: CodeFile, { code }: Unit) =>
  language.name === "Ruby" ||
  (language.calledBare?.test(code.slice(0, 200)) ?? false) ||
  /^(?:static )?get \w/.test(code)

/** Whether a unit that ran is known to have run what it names there. */
const runsIt = ({ file, use }: User, user: Unit, used: Unit) => {
  const before = file.code.slice(Math.max(0, use.at - 100), use.at)
  const isCalled = use.arguments !== undefined
  // A constructor that is handed an object only keeps it.
  if (used.kind === "type") return isCalled || user.kind !== "constructor"
  if (!used.runs) return true
  if (user.setsUp || user.kind === "type") return isCalled && !/\bgo\s+[\w.]*$/.test(before)
  if (isCalled) return true
  if (isInFunction(user, file.callbacks, use.at))
    return used.kind === "value" || isNamedToRun(file, used) || isRunAt(file.code, use.at)
  // A route runs its handlers, and a value may wrap a function. But of those in a table, any may be left out.
  return user.kind === "routing" || /\(\s*[\w.]*$/.test(before)
}

/** The nearest callers come first. Code that so many lead to is a library's, or has a route among them. */
const maxReach = 100

export const callersIn = ({ files, gone, hasAllWith, wasSearched }: Code) => {
  const declared = [...files.flatMap((file) => file.units.map((unit) => ({ file, unit }))), ...gone].flatMap(
    (one) => {
      const { declaration } = one.unit
      const names = [nameOf(one.unit), declaration && isDefault(one) ? defaultName(one.file.path) : undefined]
      return names.flatMap((name) => (declaration && name ? [{ ...one, declaration, name }] : []))
    },
  )
  const [namesakes, namesOf] = [groupBy(declared, ({ name }) => name), groupBy(declared, ({ unit }) => unit)]
  const uses = groupBy(
    files.flatMap((file) => unaliased(file).map((use): User => ({ file, use }))),
    ({ use }) => use.name,
  )
  const ancestry = ancestryIn(files)
  const resolve = memoized(({ file, use }: User) =>
    meaningOf(ancestry, file, use, namesakes.get(use.name) ?? [], hasAllWith(use.name)),
  )
  const possibleUsers = memoized((unit: Unit) =>
    (namesOf.get(unit) ?? [])
      .flatMap(
        (target) =>
          uses.get(target.name)?.filter(({ file, use }) => mayMean(ancestry, file, use, target)) ?? [],
      )
      .filter((user) => resolve(user).candidates.some((one) => one.unit === unit)),
  )
  const usersOf = (unit: Unit): ReadonlyArray<User> =>
    possibleUsers(unit).filter((user) => resolve(user).isKnown)

  const callersBy = (users: ReadonlyArray<User>, path: string, unit: Unit) =>
    users.flatMap((user): ReadonlyArray<Caller> => {
      const [around] = unitsAround(user.file.units, user.use.at)
      if (!around || !runsIt(user, around, unit)) return []
      const caller = { file: user.file, unit: around }
      const isMethod = unit.kind !== "constructor" && unit.runs && unit.declaration?.owners.length !== 0
      const isUnchecked = isMethod && user.file.path !== path && !wasSearched(user.use.name)
      return [{ ...caller, branch: branchAt(caller, user.use.at), isUnchecked }]
    })

  const findCallers = (path: string, unit: Unit): ReadonlyArray<Caller> => {
    const { declaration } = unit
    const file = files.find((one) => one.path === path)
    const direct = callersBy(usersOf(unit), path, unit)
    if (!file || !declaration) return direct
    const beside = (test: (other: Declaration) => boolean) =>
      file.units.filter((one) => one.declaration && test(one.declaration)).map((one) => ({ file, unit: one }))
    const membersOf = (type: string | undefined) => beside(({ owners }) => owners.at(-1) === type)
    const owner = declaration.owners.at(-1)
    const types = beside(({ kind, name }) => kind === "type" && name === owner)

    if (unit.kind === "type") return [...direct, ...membersOf(declaration.name)]
    if (unit.kind === "constructor") {
      const makers = types
        .flatMap((type) => usersOf(type.unit))
        .filter(({ use }) => use.arguments !== undefined && takes({ file, declaration }, use.arguments))
      // An object was made if one of its methods ran. But an ORM makes it in another way.
      const isOnlyWay =
        !["Python", "Ruby"].includes(file.language.name) &&
        membersOf(owner).filter((one) => one.unit.kind === "constructor").length === 1
      return [...callersBy(makers, path, unit), ...(isOnlyWay ? membersOf(owner) : [])]
    }
    // A field that no code names is read wherever its type is used.
    const isField = !unit.runs && (declaration.kind === "value" || (unit.kind === "function" && !unit.isGone))
    return isField && direct.length === 0 ? types : direct
  }
  const callersAt = memoized((path: string) => memoized((unit: Unit) => findCallers(path, unit)))
  const callersOf = ({ file, unit }: Located) => callersAt(file.path)(unit)

  return {
    usersOf,
    callersOf,
    /** Whether code may use it, though that is not known. */
    mayBeUsed: (unit: Unit): boolean => possibleUsers(unit).some((user) => !resolve(user).isKnown),
    /** What a file means by a name at its top level. */
    declarationOf: (file: CodeFile, name: string): Declared | undefined => {
      const [use] = unaliased({ ...file, uses: [{ name, at: 0, line: 0, end: 0, binds: false, within: [] }] })
      const { candidates = [], isKnown = false } = use ? resolve({ file, use }) : {}
      return isKnown ? candidates[0] : undefined
    },
    /** These, and all that leads to them by the callers that count. */
    reachOf: (
      starts: ReadonlyArray<Located>,
      counts: (caller: Caller) => boolean = () => true,
    ): ReadonlyArray<Located> => {
      const reached = new Map(starts.map((one) => [one.unit, one]))
      // A map's loop also visits what is added on the way.
      for (const located of reached.values()) {
        if (reached.size >= maxReach) break
        for (const caller of callersOf(located).filter(counts))
          if (!reached.has(caller.unit)) reached.set(caller.unit, caller)
      }
      return [...reached.values()]
    },
  }
}

export type Callers = ReturnType<typeof callersIn>
