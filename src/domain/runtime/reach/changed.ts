// The code that a pull request changes.
import { wordPattern } from "../../code/source/uses.ts"
import { importBinding } from "../../review/impact/surroundings.ts"
import { groupBy } from "../trace/model.ts"
import type { Caller } from "./callers.ts"
import type { OtherFile } from "./files.ts"
import { isRewritten, withoutStyle } from "./rewritten.ts"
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
  const withoutDocstring = code.replace(/(?<=\)[^:\n]*:\n)\s*("""|''')[^]*?\1\n?/, "")
  return JSON.stringify([
    declaration?.owners,
    withoutDocstring,
    guardsOf(file, unit),
    routes.map(({ verb, path }) => [verb, path]),
  ])
}

const moduleFor = (file: CodeFile, name: string) => {
  const statement = importBinding(file, name)
  if (statement === undefined) return undefined
  return /["'](.*)["']/.exec(statement)?.[1] ?? /^from\s+\S+|^[^{]*/.exec(statement)?.[0]
}

/** The names that now come from elsewhere. In Python and JavaScript, a lost import fails only when the code runs. */
const importedAnew = (old: CodeFile, now: CodeFile) =>
  [...new Set(old.uses.filter(({ inImport }) => inImport !== undefined).map(({ name }) => name))].filter(
    (name) => {
      const [was, is] = [moduleFor(old, name), moduleFor(now, name)]
      return was !== is && (is !== undefined || now.language.exports !== undefined)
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
    const text = withoutStyle(ownTextOf(file.code, file.branches, at))
    if (!unit || branchAt({ file, unit }, branch.from) === undefined || text === "") return []
    const place = `${nameOfUnit(unit)} ${branch.condition}`
    return [{ file, unit, branch, place, text, key: `${place} ${text}` }]
  })

type Part = ReturnType<typeof branchesOf>[number]

/** Handlers with no name may hold equal branches, so they are counted. */
const missingFrom = (others: ReadonlyArray<Part>, parts: ReadonlyArray<Part>) => {
  const known = groupBy(others, ({ key }) => key)
  return [...groupBy(parts, ({ key }) => key)].flatMap(([key, same]) =>
    same.length > (known.get(key)?.length ?? 0) ? same : [],
  )
}

/** Those that are new or edited. An `if` that only has another condition is not, nor is a loop in another form. */
const changedBranches = (old: CodeFile, now: CodeFile): ReadonlyArray<Caller> => {
  const [before, after] = [branchesOf(old), branchesOf(now)]
  const places = new Set(after.map(({ place }) => place))
  const gone = groupBy(missingFrom(after, before), ({ unit }) => nameOfUnit(unit))
  const standsFor = (one: Part) => (was: Part) =>
    one.branch.loop ? isRewritten(was, one) : was.text === one.text && !places.has(was.place)
  return missingFrom(before, after).filter((one) => !gone.get(nameOfUnit(one.unit))?.some(standsFor(one)))
}

export const changedIn = (old: CodeFile, now: CodeFile): ReadonlyArray<Caller> => {
  const unchanged = new Set(old.units.map((unit) => keyOf(old, unit)))
  const names = importedAnew(old, now)
  const usesOne = wordPattern(names)
  const changed = now.units.filter(
    (unit) => !unchanged.has(keyOf(now, unit)) || (names.length > 0 && usesOne.test(unit.code)),
  )
  const branches = changedBranches(old, now)
  const partsOf = (unit: Unit) => {
    const parts = branches.filter((one) => one.unit === unit)
    return parts.length > 0 ? parts : [{ file: now, unit }]
  }
  return [...changed.flatMap(partsOf), ...goneFrom(old, now)]
}
