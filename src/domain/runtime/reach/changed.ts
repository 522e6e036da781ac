// The code that a pull request changes.
import { tokensOf } from "../../code/source/text.ts"
import { wordPattern } from "../../code/source/uses.ts"
import { importOf } from "../../review/impact/surroundings.ts"
import type { Caller } from "./callers.ts"
import {
  branchAt,
  type CodeFile,
  type Located,
  nameOfUnit,
  ownTextOf,
  type Unit,
  unitsAround,
} from "./units.ts"

/** A page's template, with the name by which code asks for it. */
export interface Template {
  readonly path: string
  readonly name: string
  readonly source: string
}

/** Code that is changed, or else only a branch of it. */
export type Changed = Caller | Template

const keyOf = ({ declaration, code, routes }: Unit) =>
  JSON.stringify([declaration?.owners, code, routes.map(({ verb, path }) => [verb, path])])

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
  const unchanged = new Set(old.units.map(keyOf))
  const names = importedAnew(old, now)
  const usesOne = wordPattern(names)
  const changed = now.units.filter(
    (unit) => !unchanged.has(keyOf(unit)) || (names.length > 0 && usesOne.test(unit.code)),
  )
  const branches = editedBranches(old, now)
  const partsOf = (unit: Unit) => {
    const parts = branches.filter((one) => one.unit === unit)
    return parts.length > 0 ? parts : [{ file: now, unit }]
  }
  return [...changed.flatMap(partsOf), ...goneFrom(old, now)]
}

const template =
  /(?:^|\/)(?:templates?|views)\/(.+?)(?:\.\w+)?\.(?:html|jsp|ftlh?|mustache|hbs|handlebars|ejs|pug|njk|jinja2?|j2|twig|erb|haml|cshtml|gohtml|tmpl|(?<=\.blade\.)php)$/i

/** The name by which code asks for this file, if it is the template of a page. */
export const templateNameOf = (path: string): string | undefined => template.exec(path)?.[1]

export const renderersOf = (name: string, files: ReadonlyArray<CodeFile>): ReadonlyArray<Located> => {
  const written = name.replace(/\W/g, (sign) => (sign === "/" ? "[/.]" : `\\${sign}`))
  const renders = new RegExp(
    `(?:render|view|template|html|return|=)[^"']{0,40}["']/?${written}(?:\\.\\w+)*["']`,
    "i",
  )
  return files.flatMap((file) =>
    file.units.filter(({ code }) => renders.test(code)).map((unit) => ({ file, unit })),
  )
}
