// The routes of a repository, each with the prefixes of the routers that it is mounted below.
import { familyOf } from "../../code/languages/index.ts"
import { importBinding, mentions } from "../../review/impact/surroundings.ts"
import { groupBy } from "../trace/model.ts"
import type { Callers, User } from "./callers.ts"
import type { Mount } from "./mounts.ts"
import { constantsIn, parameter, segmentsOf, type Site } from "./paths.ts"
import { type CodeFile, type Located, type Unit, unitsAround } from "./units.ts"

export interface WholeRoute {
  readonly handler: Located
  readonly verb?: string
  readonly isAssumed?: boolean
  /** A setting, or a mount that was not understood, may put more before it. */
  readonly path: string
  readonly segments: ReadonlyArray<string>
  /** What else has run once it is called: its mounts, their middleware, and the functions that set them up. */
  readonly through: ReadonlyArray<Unit>
}

export interface RouteTable {
  readonly routes: ReadonlyArray<WholeRoute>
  /** The words in the paths of all mounts, also of those whose routes are not understood. */
  readonly prefixes: ReadonlySet<string>
}

type Way = Pick<WholeRoute, "path" | "through">

interface Mounted extends Located {
  readonly mount: Mount
}

/** A router that is mounted in more ways than this is mounted by code that we misread. */
const maxWays = 20

const mountsIn = (file: CodeFile): ReadonlyArray<Mounted> =>
  file.units.flatMap((unit) => (unit.mount ? [{ file, unit, mount: unit.mount }] : []))

const functionAround = ({ units }: CodeFile, at: number) =>
  unitsAround(units, at).find(({ kind }) => kind === "function" || kind === "constructor")

/** The mounts that see the same variables as this place. */
const mountsBeside = (file: CodeFile, at: number) =>
  mountsIn(file).filter(({ mount }) => {
    const scope = functionAround(file, mount.at)
    return !scope || (scope.from <= at && at < scope.to)
  })

const isGiven = ({ given }: Mount, name: string) =>
  given.some((text) => mentions(text.replace(/["'].*["']|(?<!this|self)\.\w+/g, ""), name))

/** The module that a mount is given whole, as in `require("./users")` or `include("shop.urls")`. */
const mountsFile = ({ file, mount }: Mounted, path: string) =>
  mount.given.some((text) => {
    const [, python] = /^include\(\s*\(?["']([\w.]+)/.exec(text) ?? []
    const imported = importBinding(file, /^(?:include\()?(\w*)/.exec(text)?.[1] || "*")
    const statement = /^(?:require|import)\(/.test(text) ? text : (python && `import ${python}`) || imported
    return statement !== undefined && file.language.leadsTo?.(statement, file.path, path) === "file"
  })

const firstOf = <A>(...tries: ReadonlyArray<() => ReadonlyArray<A>>) =>
  tries.reduce<ReadonlyArray<A>>((found, next) => (found.length > 0 ? found : next()), [])

/** Gives a function that fills in the constants of a path: the file's own, or else those with one value anywhere. */
const constantFiller = (files: ReadonlyArray<CodeFile>) => {
  const constants = groupBy(
    files.flatMap((file) => constantsIn(file.code).map((one) => ({ ...one, file }))),
    ({ name }) => name,
  )
  return (file: CodeFile, path: string) =>
    path.replace(/\$\{[^{}]*?(\w+)\}/g, (whole, name: string) => {
      const all =
        constants.get(name)?.filter((one) => familyOf(one.file.language) === familyOf(file.language)) ?? []
      const isOwn = /^\$\{(?:(?:this|self)\.)?\w+\}/.test(whole) && importBinding(file, name) === undefined
      const meant = firstOf(
        () => all.filter((one) => isOwn && one.file === file),
        () => (isOwn && !/^[A-Z]/.test(name) ? [] : all),
      )
      const [only = whole, ...others] = new Set(meant.map((one) => one.path))
      return others.length === 0 ? only : whole
    })
}

/** The functions around a place, and the middleware that its router was given before it. */
const ranBefore = (file: CodeFile, { at, routers }: Site, path: string): ReadonlyArray<Unit> => [
  ...unitsAround(file.units, at).filter(({ setsUp }) => setsUp),
  ...mountsIn(file)
    .filter(
      ({ mount }) =>
        mount.isMiddleware && mount.at < at && mount.routers.some((one) => routers.includes(one)),
    )
    .filter(({ mount }) => functionAround(file, mount.at) === functionAround(file, at))
    .filter(({ mount }) => unitsAround(file.branches, mount.at).every((branch) => at < branch.to))
    .filter(({ mount }) =>
      segmentsOf(mount.path).every((segment, index) => segment === segmentsOf(path)[index]),
    )
    .map(({ unit }) => unit),
]

export const routeTableOf = (files: ReadonlyArray<CodeFile>, callers: Callers): RouteTable => {
  const allMounts = files.flatMap(mountsIn)
  const filled = constantFiller(files)
  const known = new Map<Unit | CodeFile, ReadonlyArray<Way>>()
  /** While a key is worked on it has no ways, which ends a loop. */
  const once = (key: Unit | CodeFile, find: () => ReadonlyArray<Way>) => {
    if (!known.has(key)) known.set(key, []).set(key, find().slice(0, maxWays))
    return known.get(key) ?? []
  }

  const below = (ways: ReadonlyArray<Way>, file: CodeFile, site: Site, path: string) =>
    (ways.length > 0 ? ways : [{ path: "", through: [] }]).map((way) => ({
      path: `${way.path}/${filled(file, path)}`,
      through: [...way.through, ...ranBefore(file, site, path)],
    }))

  const throughMounts = (some: ReadonlyArray<Mounted>) =>
    some.flatMap(({ file, unit, mount }) =>
      once(unit, () =>
        below(waysTo(file, mount), file, mount, mount.path).map((way) => ({
          ...way,
          through: [...way.through, unit],
        })),
      ),
    )

  const givenTo = (unit: Unit) =>
    callers.usersOf(unit).flatMap(({ file, use }) => {
      const [around] = unitsAround(file.units, use.at)
      return around?.mount ? [{ file, unit: around, mount: around.mount }] : []
    })

  /** A function that makes a router, or is handed one: `users.Register(api.Group("/users"))`, or `users.Register(api)`. */
  const throughCall = ({ file, use }: User) => {
    const [call = ""] = /^\w+\((?:[^()]|\([^()]*\))*/.exec(file.code.slice(use.at, use.at + 500)) ?? []
    const site = { at: use.at, routers: [use.qualifier ?? "", ...(call.match(/\w+/g) ?? [])] }
    const result = /(\w+) :?= [\w. ]*$/.exec(file.code.slice(Math.max(0, use.at - 100), use.at))?.[1]
    return firstOf(
      () => throughMounts(mountsBeside(file, use.at).filter(({ mount }) => result && isGiven(mount, result))),
      () =>
        throughMounts(
          mountsIn(file).filter(({ mount }) => use.at < mount.at && mount.at < use.at + call.length),
        ),
      () =>
        waysTo(file, site).map((way) => ({
          ...way,
          through: [...way.through, ...ranBefore(file, site, "")],
        })),
    )
  }

  const throughFile = (file: CodeFile) =>
    once(file, () =>
      throughMounts(allMounts.filter((one) => one.file !== file && mountsFile(one, file.path))),
    )

  /** A router at the top of a file, which may be another file. */
  const throughRouter = (file: CodeFile, name: string) => {
    const router = callers.declarationOf(file, name)
    if (router?.declaration.kind !== "value") return []
    const made = mountsIn(router.file).filter(({ mount }) => mount.variable === router.declaration.name)
    return firstOf(
      () => (router.file === file ? [] : throughMounts(made.slice(0, 1))),
      () => throughMounts(givenTo(router.unit)),
    )
  }

  const waysTo = (file: CodeFile, { at, routers }: Site): ReadonlyArray<Way> => {
    const beside = mountsBeside(file, at)
    const earlier = beside.filter(({ mount }) => mount.at < at)
    const holders = unitsAround(file.units, at).filter(({ from, declaration }) => declaration && from < at)
    return firstOf(
      () =>
        throughMounts(
          mountsIn(file)
            .filter(({ mount }) => mount.at < at && at < mount.coversTo)
            .slice(-1),
        ),
      () =>
        throughMounts(earlier.filter(({ mount }) => routers.some((one) => one === mount.variable)).slice(-1)),
      () => routers.flatMap((name) => throughRouter(file, name)),
      () =>
        throughMounts(
          beside.filter(
            ({ mount }) => mount.at !== at && routers.some((name) => name !== "" && isGiven(mount, name)),
          ),
        ),
      ...holders.map(
        (unit) => () =>
          once(unit, () =>
            unit.runs ? callers.usersOf(unit).flatMap(throughCall) : throughMounts(givenTo(unit)),
          ),
      ),
      () => throughFile(file),
    )
  }

  const routes = files.flatMap((file) =>
    file.units.flatMap((unit) =>
      unit.routes.flatMap(({ verb, path, site, needsMount, isAssumed }) => {
        const owner = unitsAround(file.units, unit.from).find(({ kind }) => kind === "type")
        const ways = needsMount ? throughMounts(owner ? givenTo(owner) : []) : site && waysTo(file, site)
        if (needsMount && ways?.length === 0) return []
        return below(ways ?? [], file, site ?? { at: unit.from, routers: [] }, path).map((way) => ({
          ...way,
          handler: { file, unit },
          verb,
          isAssumed,
          segments: segmentsOf(way.path),
        }))
      }),
    ),
  )
  const prefixes = allMounts.flatMap(({ mount }) => segmentsOf(mount.path)).filter((one) => one !== parameter)
  return { routes, prefixes: new Set(prefixes) }
}
