// The changed code that recorded calls are not known to have run.
import { failureOf, type MethodCall, type Trace } from "../trace/model.ts"
import { type Caller, callersIn, type Code } from "./callers.ts"
import { type Changed, renderersOf } from "./changed.ts"
import { namedIn, servedIn, takenIn } from "./ran.ts"
import { routeTableOf, type WholeRoute } from "./table.ts"
import type { Located } from "./units.ts"

export interface Head extends Code {
  /** How many of the files that set up routes were read. With none, no route proves anything. */
  readonly routing: "all" | "some" | "none"
}

export interface Recording {
  /** The calls with the change. */
  readonly calls: ReadonlyArray<Trace>
  /** Whether a call's entry point has enough calls to be judged. */
  readonly isJudged: (call: Trace) => boolean
  /** Each method that runs is recorded, so a route is no proof. */
  readonly recordsMethods: boolean
}

export interface Unrun {
  readonly changed: Changed
  /** All that leads to it, as far as the files show. */
  readonly reach: ReadonlyArray<Located>
  readonly why: "in a branch" | "too few calls" | "not called" | "unknown"
  /** A route that leads to it. */
  readonly route?: WholeRoute
  /** It is a value or a type that no function uses, so it has no more to run than its loading. */
  readonly isOnlyLoaded: boolean
}

/** A call that failed, or was sent on to sign in, may have ended before its handler. So may a browser's OPTIONS. */
const isServed = (root: MethodCall) =>
  failureOf(root) === undefined &&
  root.type !== "WEB_OPTIONS" &&
  !(root.type === "WEB_GET" && [301, 302, 303, 307, 308].includes(root.status ?? 0))

export const unrunIn = (head: Head) => {
  const callers = callersIn(head)
  const table = head.routing === "none" ? [] : routeTableOf(head.files, callers)

  return (
    all: ReadonlyArray<Changed>,
    { calls, isJudged, recordsMethods }: Recording,
  ): ReadonlyArray<Unrun> => {
    const proofIn = (some: ReadonlyArray<Trace>) => {
      const { ran, contested } = servedIn(recordsMethods ? [] : some, table, head.routing === "all")
      const isNamed = namedIn(some, recordsMethods)
      return { contested, ran: (one: Located) => ran.has(one.unit) || isNamed(one) }
    }
    const good = calls.filter((call) => isServed(call.root) && isJudged(call))
    const [byGood, byAny] = [proofIn(good), proofIn(calls)]
    const isTaken = takenIn(good)
    const isSure = ({ branch }: Caller) => branch === undefined

    return all.flatMap((changed) => {
      const isCode = "unit" in changed
      const starts = isCode ? [changed] : renderersOf(changed.name, head.files)
      const sure = callers.reachOf(starts.filter(isSure), isSure)
      const isProven = (one: Located) => byGood.ran(one) || callers.callersOf(one).some(isTaken)
      if (starts.some(isTaken) || sure.some(isProven)) return []

      const reach = callers.reachOf(starts)
      const routes = table.filter(({ handler }) => reach.some(({ unit }) => unit === handler.unit))
      const isUncalled = ({ handler }: WholeRoute) =>
        !byAny.ran(handler) && !byAny.contested.has(handler.unit)
      const uncalled = routes.find(
        (route) => isUncalled(route) && sure.some(({ unit }) => unit === route.handler.unit),
      )
      const [why, route] = ((): [Unrun["why"], WholeRoute | undefined] => {
        if (sure.some(byAny.ran)) return ["too few calls", routes.find(({ handler }) => byAny.ran(handler))]
        if (uncalled) return ["not called", uncalled]
        if (reach.some(byAny.ran)) return ["in a branch", undefined]
        return routes.some(isUncalled) ? ["not called", routes.find(isUncalled)] : ["unknown", undefined]
      })()
      const isOnlyLoaded = isCode && reach.every(({ unit }) => !unit.runs && !callers.mayBeUsed(unit))
      return { changed, reach, why, route, isOnlyLoaded }
    })
  }
}
