// Which handlers served the recorded calls. Each called route is given to the handler with the best claim to it.
import { foldersOf } from "../../code/languages/modules.ts"
import { isProbe } from "../routes.ts"
import { groupBy, type MethodCall, type Trace } from "../trace/model.ts"
import { splitUrl } from "../trace/statements.ts"
import { bestOf, hasAll, wordsOf } from "./naming.ts"
import { gap, parameter, segmentsOf } from "./paths.ts"
import type { RouteTable, WholeRoute } from "./table.ts"
import type { Unit } from "./units.ts"

interface Entry {
  readonly verb: string
  readonly service: string
  readonly route: string
  readonly segments: ReadonlyArray<string>
  /** The span has no route but only its path, in which any segment may be a parameter. */
  readonly isPath: boolean
  readonly isProbe: boolean
}

const entryOf = (root: MethodCall): Entry => {
  const { methodName, url = "", type = "", service = "" } = root
  const route =
    type === "CONSUMER"
      ? methodName.replace(/^(?:process|receive) | (?:process|receive)$/, "")
      : /^\S+ (.+)/.exec(methodName.replace(/^HTTP /i, ""))?.[1]
  return {
    verb: type.replace(/^WEB_/, ""),
    service,
    route: route ?? "",
    segments: segmentsOf(route ?? splitUrl(url).path),
    isPath: route === undefined,
    isProbe: isProbe(root),
  }
}

/** The places in an entry point that a route does not account for, unless it is another's. */
const leftOver = (
  wanted: ReadonlyArray<string>,
  entry: Entry,
  count = entry.segments.length,
): ReadonlyArray<number> | undefined => {
  const [rest, last] = [wanted.slice(0, -1), wanted.at(-1)]
  if (last === undefined) return Array.from({ length: count }, (_, at) => at)
  if (last === gap) {
    const without = leftOver(rest, entry, count)
    return without ?? (count > 0 ? leftOver(wanted, entry, count - 1)?.concat(count - 1) : undefined)
  }
  const fits = last === entry.segments[count - 1] || (last === parameter && entry.isPath && count > 0)
  return fits ? leftOver(rest, entry, count - 1) : undefined
}

const isCommon = (segment: string) => segment === parameter || /^(?:api|v\d+)$/.test(segment)

const claimOf = (route: WholeRoute, entry: Entry) => {
  const verbFits = route.verb === undefined ? entry.verb !== "CONSUMER" : route.verb === entry.verb
  const left = verbFits ? leftOver(route.segments, entry) : undefined
  if (!left) return []
  // Where routers are found by their files, as in Rails, the folders are the prefixes.
  const place = wordsOf(route.handler.file.path)
  const unnamed = left.filter((at) => !hasAll(place, wordsOf(entry.segments[at] ?? "")))
  const service = wordsOf(entry.service).join()
  const isInService = foldersOf(route.handler.file.path).some((folder) => wordsOf(folder).join() === service)
  return [{ route, left, unnamed, isInService }]
}

type Claim = ReturnType<typeof claimOf>[number]

/**
 * What is left over must be a context path: no code mounts anything there, and all the service's routes have it. And
 * `/:id` alone fits any resource.
 */
const explains = (
  { route, unnamed }: Claim,
  entry: Entry,
  all: ReadonlyArray<Entry>,
  { prefixes }: RouteTable,
) => {
  if (unnamed.some((at) => prefixes.has(entry.segments[at] ?? ""))) return false
  const open = unnamed.filter((at) => !isCommon(entry.segments[at] ?? ""))
  if (open.length === 0) return true
  if (entry.verb === "CONSUMER") return route.segments.includes(gap)
  const others = all.filter((one) => one.service === entry.service && one.verb !== "CONSUMER" && !one.isProbe)
  const base = entry.segments.slice(0, Math.max(...open) + 1)
  return (
    entry.segments.slice(base.length).some((segment) => !isCommon(segment)) &&
    others.every(({ segments }) => base.every((segment, at) => segment === segments[at]))
  )
}

/** `isWhole` says that the table has the routes of every file. */
export const servedIn = (calls: ReadonlyArray<Trace>, table: RouteTable, isWhole: boolean) => {
  const roots = groupBy(
    calls.map(({ root }) => root).filter(({ type = "" }) => /^(?:WEB_|CONSUMER)/.test(type)),
    ({ service, type, methodName, url }) =>
      [service, type, methodName.includes(" ") ? methodName : url].join(),
  )
  const entries = [...roots.values()].map(([root]) => entryOf(root))
  const [ran, contested] = [new Set<Unit>(), new Set<Unit>()]
  for (const entry of entries) {
    const best = bestOf(
      table.routes.flatMap((route) => claimOf(route, entry)),
      [
        ({ left }) => -left.length,
        ({ route }) => route.segments.filter((segment) => segment !== parameter && segment !== gap).length,
        ({ unnamed }) => -unnamed.length,
        // `/<int:id>` and `/<name>` may be two routes.
        ({ route }) => entry.route.endsWith(route.path.replace(/^.*\/(?=.)/, "")),
        ({ route }) => route.verb !== undefined,
        ({ isInService }) => isInService,
        ({ route, left }) => left.length === 0 && !route.segments.includes(gap),
      ],
    )
    const [first] = best
    if (!first) continue
    const { handler, through } = first.route
    const isKnown =
      best.every(({ route }) => route.handler.unit === handler.unit) &&
      (isWhole ? explains(first, entry, entries, table) : first.left.length === 0)
    if (isKnown) for (const unit of [handler.unit, ...through]) ran.add(unit)
    else for (const { route } of best) contested.add(route.handler.unit)
  }
  return { ran, contested }
}
