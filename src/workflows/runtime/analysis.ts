import * as Effect from "effect/Effect"
import { languageOf } from "../../domain/code/languages/index.ts"
import type { Change } from "../../domain/code/source/changes.ts"
import type { PrAddress } from "../../domain/common/address.ts"
import { labelOfChange } from "../../domain/runtime/finding.ts"
import { firstNames } from "../../domain/runtime/reach/unproven.ts"
import { type Scope, type Side, whyInvisible } from "../../domain/runtime/samples.ts"
import { rankTargets, type Target } from "../../domain/runtime/usage.ts"
import { judge, judgeOneSide } from "../../domain/runtime/verdict.ts"
import { withTimeShare } from "../../kit/deadline.ts"
import { Bitbucket } from "../../services/bitbucket/index.ts"
import { reportProgress } from "../../services/caller.ts"
import type { Evidence } from "./evidence.ts"
import { mapPullRequest, noClass } from "./mapping.ts"
import { requireChangesRan } from "./reach.ts"
import { checkScope, gather } from "./sources.ts"

export interface RuntimeArguments extends PrAddress {
  readonly last_minutes?: number
  readonly service?: string
  readonly module?: string
  /** Epoch milliseconds. */
  readonly deployed_at?: number
  readonly branch_module?: string
  /** The ids of findings that are wanted changes. */
  readonly accept?: ReadonlyArray<string>
}

/** Entry points that look the same say nothing of a method that would have been recorded, had it run. */
const notRun = (targets: ReadonlyArray<Target>, { recorder, shortfallOf }: Evidence) => {
  const idle = targets.filter(
    (target) =>
      recorder.recordsMethods &&
      (target.status === "modified" || target.status === "renamed") &&
      whyInvisible(target) === undefined &&
      !target.usage.some(({ side }) => side === "after"),
  )
  const list = (some: ReadonlyArray<Target>) => firstNames(some.map(labelOfChange))
  const [unread, unrun] = [idle.filter(shortfallOf), idle.filter((target) => !shortfallOf(target))]
  return [
    unrun.length > 0 && `Not recorded after the change: ${list(unrun)}. Send calls that reach this code.`,
    unread.length > 0 &&
      `Not all calls could be read of ${list(unread)}. Try again, or use a shorter window.`,
  ].filter((line) => line !== false)
}

const judgeEvidence = (
  evidence: Evidence,
  changes: ReadonlyArray<Change>,
  scope: Scope,
  twoSided: boolean,
  accept: RuntimeArguments["accept"],
) => {
  const on = (name: Side["name"]) =>
    evidence.compared.flatMap(({ side, trace }) => (side.name === name ? [trace] : []))
  const shared = {
    changes,
    accept,
    blame: evidence.blame,
    doubt: evidence.doubt,
    byModule: (scope.module ?? scope.branchModule) === undefined,
  }
  if (!twoSided) {
    const unsettled = [
      ...evidence.unsettled,
      `${evidence.recorder.name} does not record which commit a call ran. To compare, give deployed_at or branch_module.`,
    ]
    return judgeOneSide(on(undefined), { ...shared, unsettled })
  }
  const unsettled = [
    ...evidence.unsettled,
    ...notRun(rankTargets(changes, evidence.samples, [], []), evidence),
  ]
  return judge({ ...shared, before: on("before"), after: on("after"), unsettled })
}

/** Spans need no classes. Source files are followed to their routes, and the rest is judged by all entry points. */
const unmappedForSpans = (file: { readonly path: string; readonly reason: string }) => {
  if (file.reason !== noClass) return [file]
  return languageOf(file.path)
    ? []
    : [{ ...file, reason: "judged by the entry points, as spans do not say which of its lines ran" }]
}

/** What has been recorded of the code that a pull request changes. */
export const analyse = Effect.fn("workflow.runtime")(function* (input: RuntimeArguments) {
  const asked = {
    minutes: input.last_minutes,
    service: input.service,
    module: input.module,
    branchModule: input.branch_module,
    deployedAt: input.deployed_at,
  }
  yield* checkScope(asked)
  const pull = yield* (yield* Bitbucket).pullRequests.get(input)
  const mapped = yield* withTimeShare(0.5)(mapPullRequest(pull))
  const { changes, edits, ...files } = mapped
  yield* reportProgress("Reading the recorded calls of the changed code")
  const { scope, evidence, tests, twoSided } = yield* gather(pull, mapped, asked)
  const judgement = yield* requireChangesRan(
    judgeEvidence(evidence, changes, scope, twoSided, input.accept),
    {
      pull,
      files: edits,
      filesCut: files.filesCut,
      after: evidence.samples.flatMap(({ side, trace }) => (side.name === "after" ? [trace] : [])),
      recordsMethods: evidence.recorder.recordsMethods,
      accept: input.accept ?? [],
    },
  )
  const findings = [...judgement.findings, ...judgement.suspicions, ...judgement.accepted]
  const targets = rankTargets(changes, evidence.samples, evidence.heat, findings).map((target) => ({
    ...target,
    /** Why some of its calls may have been missed. */
    shortfall: evidence.shortfallOf(target),
  }))
  const unseen = targets.filter(({ usage }) => usage.length === 0)
  return {
    pull,
    scope,
    origin: evidence.origin,
    recorder: evidence.recorder,
    ...files,
    unmapped: evidence.recorder.recordsMethods ? files.unmapped : files.unmapped.flatMap(unmappedForSpans),
    sampled: evidence.samples.length,
    ...judgement,
    wholeService: evidence.wholeService,
    seen: targets.filter(({ usage }) => usage.length > 0),
    /** Each of these was searched for, and has no call. */
    unrecorded: unseen.filter((target) => !target.shortfall && !whyInvisible(target)),
    unchecked: unseen.flatMap((target) => {
      const shortfall = target.shortfall ?? whyInvisible(target)
      return shortfall === undefined ? [] : [{ ...target, shortfall }]
    }),
    /** Whether the source keeps tests, so that an empty `testGroups` means that none has the changed classes. */
    hasTestGroups: tests !== undefined,
    testGroups: tests?.groups ?? [],
    testsGap: tests?.gap,
    notes: evidence.notes,
  }
})

export type Analysis = Effect.Effect.Success<ReturnType<typeof analyse>>
