// What a pull request removes, and only a client or a framework would miss.
import { type Route, segmentsOf } from "./paths.ts"
import { type CodeFile, nameOfUnit, type Unit } from "./units.ts"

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

/** Where methods are recorded, the judge itself sees that a handler is gone. */
export const removedFrom = (
  old: ReadonlyArray<CodeFile>,
  now: ReadonlyArray<CodeFile>,
  recordsMethods: boolean,
): ReadonlyArray<Removed> => [...(recordsMethods ? [] : removedRoutes(old, now)), ...removedHooks(old, now)]
