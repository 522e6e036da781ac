import { excerpt, plural } from "../../common/text.ts"
import { type Call, succeeded } from "../calls.ts"
import { publicLabel } from "../finding.ts"
import { average, fisherTest, shareOf, type Significance, varianceOf } from "../statistics.ts"
import { findNPlusOne } from "../trace/analysis.ts"
import { groupBy, methodOf, type TraceStep } from "../trace/model.ts"
import { isIdentified, isWrite, signatureOf } from "../trace/statements.ts"
import { type Check, type Difference, enoughCalls, largest, laterHalf, type Pair, sizesOf } from "./check.ts"

/** One statement, request or queue message, in one call. */
interface Run {
  readonly call: Call
  readonly step: TraceStep
  readonly signature: string
}

const runsOf = (
  calls: ReadonlyArray<Call>,
  stepsOf: (call: Call) => Iterable<TraceStep>,
): ReadonlyArray<Run> =>
  calls.flatMap((call) =>
    [...stepsOf(call)].flatMap((step) =>
      step.kind === "method" ? [] : [{ call, step, signature: signatureOf(step) }],
    ),
  )

const perCall = (calls: ReadonlyArray<Call>, runs: ReadonlyArray<Run>) => {
  const byCall = groupBy(runs, ({ call }) => call)
  return calls.map((call) => byCall.get(call)?.length ?? 0)
}

/** How some statements ran on one side. `top` is the one that ran most, in the call where it did. */
const tallyOf = (calls: ReadonlyArray<Call>, runs: ReadonlyArray<Run>) => {
  const counts = perCall(calls, runs)
  const commonest =
    largest(groupBy(runs, ({ signature }) => signature).values(), ({ length }) => length) ?? []
  const worst = largest(groupBy(commonest, ({ call }) => call).values(), ({ length }) => length)
  const repeats = perCall(calls, commonest)
  const most = worst?.length ?? 0
  // A statement that runs twice in each call is written twice. One whose count follows the data is in a loop.
  const loops = most >= 5 || (most >= 3 && repeats.some((count) => count <= most - 2))
  return { counts, mean: average(counts), top: worst?.at(-1), repeats, most, loops }
}

type Tally = ReturnType<typeof tallyOf>

/** Counts are full of ties, so they are cut in two for an exact test: where the sides would part, and near the top. */
const countTest = (low: ReadonlyArray<number>, high: ReadonlyArray<number>): Significance => {
  const all = [...low, ...high].sort((a, b) => a - b)
  const edges = [...all.keys()].filter((at) => at > 0 && all[at] !== all[at - 1])
  const nearest = (rank: number) => largest(edges, (at) => -Math.abs(at - rank))
  const cuts = new Set([nearest(low.length), ...(all.length >= 40 ? [nearest(all.length * 0.92)] : [])])
  const tests = [...cuts].map((at = 0) => {
    const reaches = (count: number) => count >= (all[at] ?? 0)
    return fisherTest(shareOf(low, reaches), shareOf(high, reaches))
  })
  const best = (key: "p" | "least") => Math.min(1, cuts.size * Math.min(...tests.map((test) => test[key])))
  return { p: best("p"), least: best("least") }
}

/** The least change that is reported, in runs a call. */
const leastChange = 0.5

/** In a loop over data, a count must also move by half, or by its usual spread. */
const isLarge = (low: ReadonlyArray<number>, high: ReadonlyArray<number>) =>
  average(high) - average(low) >=
  Math.max(leastChange, Math.min(average(low) / 2, Math.sqrt(varianceOf(low))))

/** An empty cache can miss in every call, but hardly in this many. */
const missesInARow = 20

const isNPlusOne = (low: Tally, high: Tally) => {
  const step = high.top?.step
  return step !== undefined && isIdentified(step) && !low.loops && high.most >= Math.max(3, low.most + 2)
}

const figure = (mean: number) => String(Number(mean.toFixed(mean < 1 ? 2 : 1)))
const nouns = { sql: "SQL", http: "HTTP", queue: "queue messages" }

const repeatText = ({ repeats, most }: Tally, usual: number) =>
  `up to ${most} times a call, in ${repeats.filter((count) => count > Math.max(usual, 1)).length} of ${plural(repeats.length, "call")}`

const atMost = (count: number) => ["never", "once at most"][count] ?? `at most ${count} times`

/** The statement or topic, where the published words cannot hold it. */
const detailOf = ({ step, signature }: Run) =>
  publicLabel(step).startsWith("`") ? undefined : excerpt(signature, 300)

interface Row {
  readonly kind: keyof typeof nouns
  readonly write: boolean
  readonly was: Tally
  readonly is: Tally
}

type Movement = Omit<Difference, "kind" | "subject"> & { readonly loop?: boolean }

/** A dependency may have another host or port in the next run. */
const subjectOf = ({ signature }: Run) => signature.replace(/^(HTTP \S+ )\w+:\/\/[^/?]*/, "$1")

/** `net` is the change of all the counts of this kind that clearly moved: one query for another is no change. */
const riseOf = ({ kind, write, was, is }: Row, net: number): Movement | undefined => {
  if (!is.top) return undefined
  const label = publicLabel(is.top.step)
  const large = isLarge(was.counts, is.counts)
  if (isNPlusOne(was, is) && (large || is.most >= 5)) {
    const earlier = was.top?.signature === is.top.signature ? was.most : 0
    const text = `New N+1: ${label} runs ${repeatText(is, earlier)}; ${atMost(earlier)} before`
    return { loop: true, severity: "high", text, unprecedented: true }
  }
  if (!large || net < leastChange) return undefined
  const replaces = was.top && was.top.signature !== is.top.signature
  // A statement that ran in some calls only may be a cache's miss, and a cache starts empty.
  const mayBeMiss =
    !write && (was.mean > 0 ? is.most <= was.most : is.counts.includes(0) || is.counts.length < missesInARow)
  const cold = mayBeMiss && (is.counts.length < enoughCalls || !isLarge(was.counts, laterHalf(is.counts)))
  return {
    severity: kind === "queue" && was.mean === 0 ? "low" : "medium",
    text: `More ${nouns[kind]}: ${replaces ? "new ones such as " : ""}${label}, ${figure(is.mean)} a call, from ${figure(was.mean)}${was.loops ? " (an old loop, which more data also grows)" : ""}`,
    unprecedented: Math.min(...is.counts) > Math.max(...was.counts),
    doubt: cold ? "a cache may still be filling: send more calls" : undefined,
  }
}

const fallOf = ({ kind, write, was, is }: Row, net: number): Movement | undefined => {
  if (!was.top) return undefined
  const label = publicLabel(was.top.step)
  const size = `${figure(is.mean)} a call, from ${figure(was.mean)}`
  // A read that is gone was saved. A write or a message that is gone is work not done.
  if (write && is.mean === 0) {
    const text = `No longer ${kind === "sql" ? "run" : "sent"}: ${label}, ${size}`
    return { severity: kind === "queue" ? "high" : "medium", text, unprecedented: !was.counts.includes(0) }
  }
  if (kind === "queue") {
    const lost = was.mean - is.mean >= Math.max(0.2, was.mean / 3)
    return lost ? { severity: "medium", text: `Fewer queue messages: ${label}, ${size}` } : undefined
  }
  if (!isLarge(is.counts, was.counts) || net > -leastChange) return undefined
  const loop = isNPlusOne(is, was)
  const text = loop
    ? `N+1 fixed: ${label} ran ${repeatText(was, is.most)}; now ${figure(is.mean)} a call`
    : `Fewer ${nouns[kind]}: ${label}, ${size}`
  const unprecedented = Math.max(...is.counts) < Math.min(...was.counts)
  return { loop, severity: "low", better: true, text, unprecedented }
}

/**
 * Which runs are counted together. Statements that only one side has are, so that rewriting one changes no count.
 * A new loop stands alone, unless an old one is gone that it may be the rewrite of.
 */
const groupingOf = (
  old: ReadonlyArray<Run>,
  now: ReadonlyArray<Run>,
  before: ReadonlyArray<Call>,
  after: ReadonlyArray<Call>,
) => {
  const [was, is] = [groupBy(old, ({ signature }) => signature), groupBy(now, ({ signature }) => signature)]
  const poolOf = (run: Run) => `${run.step.kind} ${String(isWrite(run.step, run.signature))}`
  const loopsOnlyIn = (own: typeof was, other: typeof was, calls: ReadonlyArray<Call>) =>
    [...own].flatMap(([signature, runs]) =>
      !other.has(signature) && runs.length > 2 && tallyOf(calls, runs).loops ? [runs[0]] : [],
    )
  const lostLoops = new Set(loopsOnlyIn(was, is, before).map(poolOf))
  const newLoops = new Set(
    loopsOnlyIn(is, was, after).flatMap((run) => (lostLoops.has(poolOf(run)) ? [] : [run.signature])),
  )
  return (run: Run) => {
    const { signature, step } = run
    const alone =
      step.kind === "queue" || newLoops.has(signature) || (was.has(signature) && is.has(signature))
    return alone ? signature : poolOf(run)
  }
}

const checksOf = (pair: Pair, stepsOf: (call: Call) => Iterable<TraceStep>, own: boolean) => {
  const [before, after] = [succeeded(pair.before), succeeded(pair.after)]
  const [old, now] = [runsOf(before, stepsOf), runsOf(after, stepsOf)]
  const keyOf = groupingOf(old, now, before, after)
  const [oldRuns, newRuns] = [groupBy(old, keyOf), groupBy(now, keyOf)]
  const rows = [...new Map([...oldRuns, ...newRuns])].flatMap(([key, [run]]) => {
    const { kind } = run.step
    const [was, is] = [tallyOf(before, oldRuns.get(key) ?? []), tallyOf(after, newRuns.get(key) ?? [])]
    const rose = is.mean >= was.mean
    const test = rose ? countTest(was.counts, is.counts) : countTest(is.counts, was.counts)
    return kind === "method" ? [] : [{ kind, write: isWrite(run.step, run.signature), was, is, rose, test }]
  })
  // An old loop follows the data, and must not hide one more query beside it.
  const moved = rows.filter(
    ({ test, was, is }) => test.p <= Math.max(0.01, test.least ?? 0) && !(was.loops && is.loops),
  )

  return rows.map((row): Check => {
    const check = { family: "count", calls: sizesOf(before, after), ...row.test } as const
    const net = [...new Set([...moved, row])].reduce(
      (all, { kind, was, is }) => all + (kind === row.kind ? is.mean - was.mean : 0),
      0,
    )
    const found = row.rose ? riseOf(row, net) : fallOf(row, net)
    const run = row.rose ? row.is.top : row.was.top
    if (!found || !run) return check
    const { loop, ...said } = found
    const difference: Difference = {
      ...said,
      kind: loop ? "n_plus_one" : row.kind,
      subject: `${row.rose ? "more" : "fewer"} ${subjectOf(run)}`,
      detail: detailOf(run),
      [row.rose ? "callId" : "beforeCallId"]: run.call.trace.callId,
    }
    if (own) return { ...check, difference: { ...difference, ...pair.blame(run.step) } }
    const text = `In another service, ${methodOf(run.step).service ?? "unnamed"}, so not counted. ${said.text}`
    const subject = `elsewhere ${difference.subject}`
    return { ...check, difference: { ...difference, subject, severity: "low", better: false, text } }
  })
}

/** How often each statement, request and queue message ran in a call. What other services ran fails nothing. */
export const countChecks = (pair: Pair): ReadonlyArray<Check> => [
  ...checksOf(pair, ({ own }) => own, true),
  ...checksOf(pair, ({ foreign }) => foreign, false),
]

/** Each N+1 in changed code, at its worst, for calls that there is nothing to compare with. */
export const repeatsAlone = ({ after, blame }: Pair): ReadonlyArray<Difference> => {
  const looping = new Set(after.flatMap(({ trace }) => findNPlusOne(trace).map(({ signature }) => signature)))
  const runs = runsOf(after, ({ own }) => own).filter(({ signature }) => looping.has(signature))
  return [...groupBy(runs, ({ signature }) => signature).values()].flatMap(
    (same): ReadonlyArray<Difference> => {
      const tally = tallyOf(after, same)
      const run = tally.top ?? same[0]
      const blamed = blame(run.step)
      const text = `N+1 in changed code, new or not: ${publicLabel(run.step)} runs ${repeatText(tally, 1)}`
      return blamed.place && tally.loops
        ? [
            {
              kind: "n_plus_one",
              subject: `more ${subjectOf(run)}`,
              severity: "medium",
              text,
              detail: detailOf(run),
              callId: run.call.trace.callId,
              ...blamed,
            },
          ]
        : []
    },
  )
}
