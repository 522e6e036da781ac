// The code that a pull request changes.
import { tokensOf } from "../../code/source/text.ts"
import { wordPattern } from "../../code/source/uses.ts"
import { importOf } from "../../review/impact/surroundings.ts"
import type { Caller } from "./callers.ts"
import type { OtherFile } from "./files.ts"
import { type Route, segmentsOf } from "./paths.ts"
import {
  branchAt,
  type CodeFile,
  type Located,
  nameOfUnit,
  ownTextOf,
  type Unit,
  unitsAround,
} from "./units.ts"

/** Code that is changed, or else only a branch of it. */
export type Changed = Caller | OtherFile

/** A controller's annotations, and its filters in Ruby, run with each of its handlers. */
const guardsOf = ({ units, language }: CodeFile, { routes, declaration }: Unit) => {
  const name = declaration?.owners.at(-1)
  const isHandler = routes.length > 0 || (language.name === "Ruby" && name?.endsWith("Controller"))
  const owner = isHandler
    ? units.find((one) => one.kind === "type" && one.declaration?.name === name)
    : undefined
  return language.name === "Ruby" ? owner?.code : owner?.code.split(` ${name ?? ""} `)[0]
}

const keyOf = (file: CodeFile, unit: Unit) => {
  const { declaration, code, routes } = unit
  const withoutDocstring = code.replace(/(?<=:\n)\s*("""|''')[^]*?\1\n?/g, "")
  return JSON.stringify([
    declaration?.owners,
    withoutDocstring,
    guardsOf(file, unit),
    routes.map(({ verb, path }) => [verb, path]),
  ])
}

const moduleFor = (file: CodeFile, name: string) => {
  const statement = importOf(file, name)
  return statement && (/["'].*["']|^from\s+\S+|^[^{]*/.exec(statement)?.[0] ?? statement).replace(/\s+/g, "")
}

/** The names that now come from elsewhere. In Python and JavaScript, a lost import fails only when the code runs. */
const importedAnew = (old: CodeFile, now: CodeFile) =>
  [...new Set(old.uses.filter(({ inImport }) => inImport !== undefined).map(({ name }) => name))].filter(
    (name) => {
      const module = moduleFor(now, name)
      return module === undefined ? now.language.exports !== undefined : module !== moduleFor(old, name)
    },
  )

/** What is gone cannot run, but code that still uses it must. `now` is absent for a file that is gone too. */
export const goneFrom = (old: CodeFile, now?: CodeFile): ReadonlyArray<Located> => {
  const declared = new Set(now?.units.map(nameOfUnit))
  return old.units
    .filter((unit) => unit.declaration && unit.kind !== "constructor" && !declared.has(nameOfUnit(unit)))
    .map((unit) => ({ file: old, unit: { ...unit, routes: [], runs: false, isGone: true } }))
}

const branchesOf = (file: CodeFile) =>
  file.branches.flatMap((branch, at) => {
    const [unit] = unitsAround(file.units, branch.from)
    if (!unit || branchAt({ file, unit }, branch.from) === undefined) return []
    const place = `${nameOfUnit(unit)} ${branch.condition}`
    return [
      { file, unit, branch, place, key: `${place} ${tokensOf(ownTextOf(file.code, file.branches, at))}` },
    ]
  })

/** A new branch is reached with its condition. But an old one can be edited, and no call come near the edit. */
const editedBranches = (old: CodeFile, now: CodeFile): ReadonlyArray<Caller> => {
  const [before, after] = [branchesOf(old), branchesOf(now)]
  const [oldKeys, keys] = [new Set(before.map(({ key }) => key)), new Set(after.map(({ key }) => key))]
  const edited = new Set(before.filter(({ key }) => !keys.has(key)).map(({ place }) => place))
  return after.filter(({ key, place }) => !oldKeys.has(key) && edited.has(place))
}

export const changedIn = (old: CodeFile, now: CodeFile): ReadonlyArray<Caller> => {
  const unchanged = new Set(old.units.map((unit) => keyOf(old, unit)))
  const names = importedAnew(old, now)
  const usesOne = wordPattern(names)
  const changed = now.units.filter(
    (unit) => !unchanged.has(keyOf(now, unit)) || (names.length > 0 && usesOne.test(unit.code)),
  )
  const branches = editedBranches(old, now)
  const partsOf = (unit: Unit) => {
    const parts = branches.filter((one) => one.unit === unit)
    return parts.length > 0 ? parts : [{ file: now, unit }]
  }
  return [...changed.flatMap(partsOf), ...goneFrom(old, now)]
}

/** A route, or else code that a framework calls. */
export interface Removed {
  readonly path: string
  readonly route?: Route
  readonly unit?: Unit
}

const routesIn = (files: ReadonlyArray<CodeFile>) =>
  files.flatMap(({ path, units }) =>
    units
      .flatMap(({ routes }) => routes)
      .map((route) => ({ path, route, key: `${route.verb ?? ""} ${segmentsOf(route.path).join("/")}` })),
  )

/** The routes that the changed files lose, and that are not moved to another of them. */
const removedRoutes = (
  old: ReadonlyArray<CodeFile>,
  now: ReadonlyArray<CodeFile>,
): ReadonlyArray<Removed> => {
  const [before, after] = [routesIn(old), routesIn(now)]
  const onlyIn = (some: typeof before, others: typeof before) =>
    some.filter((one) => !others.some(({ key, path }) => key === one.key && path === one.path))
  const gained = new Set(onlyIn(after, before).map(({ key }) => key))
  return onlyIn(before, after).filter(({ key, route }) => !gained.has(key) && !route.needsMount)
}

/** What has an annotation or a supertype, and that the old files do not use, was there for a framework. */
const removedHooks = (old: ReadonlyArray<CodeFile>, now: ReadonlyArray<CodeFile>): ReadonlyArray<Removed> => {
  const used = new Set(old.flatMap(({ uses }) => uses.map(({ name }) => name)))
  const declared = new Set(now.flatMap(({ units }) => units.map(nameOfUnit)))
  const isHook = ({ kind, code, supertypes = [], routes, runs }: Unit) =>
    routes.length === 0 &&
    (/^(?:@|#? ?\[)/.test(code) ? runs || kind === "type" : kind === "function" && supertypes.length > 0)
  return old.flatMap(({ path, units }) =>
    units
      .filter(
        (unit) => isHook(unit) && !declared.has(nameOfUnit(unit)) && !used.has(unit.declaration?.name ?? ""),
      )
      .map((unit) => ({ path, unit })),
  )
}

/** What the changed files lose, of which no code that is left would tell. Recorded methods show a route's loss themselves. */
export const removedFrom = (
  old: ReadonlyArray<CodeFile>,
  now: ReadonlyArray<CodeFile>,
  recordsMethods: boolean,
): ReadonlyArray<Removed> => [...(recordsMethods ? [] : removedRoutes(old, now)), ...removedHooks(old, now)]
