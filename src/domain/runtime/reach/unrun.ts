// The changed code that recorded calls are not known to have run.
import { failureOf, type Trace } from "../trace/model.ts"
import { isWrite } from "../trace/statements.ts"
import { type Caller, callersIn, type Code } from "./callers.ts"
import type { Changed } from "./changed.ts"
import { handlersBeside } from "./files.ts"
import { namedIn, takenIn } from "./named.ts"
import { servedIn } from "./served.ts"
import { routeTableOf, type WholeRoute } from "./table.ts"
import { renderersOf } from "./templates.ts"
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
  readonly why: "in a branch" | "in a template's branch" | "too few calls" | "not called" | "unknown"
  /** A route that leads to it. */
  readonly route?: WholeRoute
  /** It is a value or a type that no function uses, so it has no more to run than its loading. */
  readonly isOnlyLoaded: boolean
}

const redirects = [301, 302, 303, 307, 308]

/**
 * A call that failed may have ended before its handler, and so may a browser's OPTIONS. A redirect may lead to the
 * page for signing in, unless the call wrote something.
 */
const isServed = ({ root, steps }: Trace) =>
  failureOf(root) === undefined &&
  root.type !== "WEB_OPTIONS" &&
  (!redirects.includes(root.status ?? 0) || steps.some((step) => isWrite(step)))

const isChecked = ({ isUnchecked }: Caller) => !isUnchecked
const isSure = (caller: Caller) => caller.branch === undefined && isChecked(caller)

export const unrunIn = (head: Head) => {
  const callers = callersIn(head)
  const { callersOf, mayBeUsed, reachOf } = callers
  const table = routeTableOf(head.routing === "none" ? [] : head.files, callers)
  const routesOf = (reach: ReadonlyArray<Located>) =>
    table.routes.filter(
      ({ handler, isAssumed }) => !isAssumed && reach.some(({ unit }) => unit === handler.unit),
    )

  return (
    all: ReadonlyArray<Changed>,
    { calls, isJudged, recordsMethods }: Recording,
  ): ReadonlyArray<Unrun> => {
    const proofIn = (some: ReadonlyArray<Trace>) => {
      const { ran, contested } = servedIn(recordsMethods ? [] : some, table, head.routing === "all")
      const isNamed = namedIn(some, recordsMethods)
      return { contested, ran: (one: Located) => ran.has(one.unit) || isNamed(one) }
    }
    const good = calls.filter((call) => isServed(call) && isJudged(call))
    const [byGood, byAny, isTaken] = [proofIn(good), proofIn(calls), takenIn(good, recordsMethods)]
    const isProven = (one: Located) => byGood.ran(one) || callersOf(one).some(isTaken)
    const isUncalled = ({ handler }: WholeRoute) => !byAny.ran(handler) && !byAny.contested.has(handler.unit)

    /** What is easiest to mend comes first. */
    const reasonFor = (starts: ReadonlyArray<Caller>): Pick<Unrun, "why" | "route"> => {
      const sure = reachOf(starts.filter(isSure), isSure)
      const [called, uncalled] = [sure.filter(byAny.ran), routesOf(sure).find(isUncalled)]
      if (called.length > 0) return { why: "too few calls", route: routesOf(called)[0] }
      if (uncalled) return { why: "not called", route: uncalled }
      const throughBranches = reachOf(starts, isChecked)
      if (throughBranches.some(byAny.ran)) return { why: "in a branch" }
      const route = routesOf(throughBranches).find(isUncalled)
      return { why: route ? "not called" : "unknown", route }
    }

    return all.flatMap((changed): Unrun | [] => {
      const isCode = "unit" in changed
      if (!isCode && changed.template === undefined) {
        const handlers = handlersBeside(changed, table.routes)
        const isOpen = head.routing === "none" || (handlers.length > 0 && !handlers.some(byGood.ran))
        return isOpen ? { changed, reach: [], isOnlyLoaded: false, ...reasonFor(handlers) } : []
      }
      const starts: ReadonlyArray<Caller> = isCode ? [changed] : renderersOf(changed, head.files)
      if (starts.some(isTaken) || reachOf(starts.filter(isSure), isSure).some(isProven))
        return !isCode && changed.hasBranch
          ? { changed, reach: [], isOnlyLoaded: false, why: "in a template's branch" }
          : []
      const reach = reachOf(starts)
      const isOnlyLoaded = isCode && reach.every(({ unit }) => !unit.runs && !mayBeUsed(unit))
      return { changed, reach, isOnlyLoaded, ...reasonFor(starts) }
    })
  }
}
