import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { shortCommit } from "../../../domain/code/ref.ts"
import type { PrAddress } from "../../../domain/common/address.ts"
import { InvalidInput } from "../../../domain/common/errors.ts"
import { joined, plural } from "../../../domain/common/text.ts"
import type { Comparison } from "../../../domain/runtime/pairs/report.ts"
import { type Edits, isSettled, judgePairs, looks } from "../../../domain/runtime/pairs/judge.ts"
import { callsOf, entrySpanOf, type SeriesCalls } from "../../../domain/runtime/pairs/series.ts"
import { commitIn, ranCommit } from "../../../domain/runtime/trace/versions.ts"
import { type Judgement, unmatchedIn } from "../../../domain/runtime/verdict.ts"
import { Bitbucket } from "../../../services/bitbucket/index.ts"
import { Experiment } from "../../../services/experiment.ts"
import { Settings } from "../../../services/settings.ts"
import { mapPullRequest } from "../mapping.ts"
import { requireChangesRan } from "../reach.ts"
import { startRounds } from "./rounds.ts"

interface CompareInput {
  readonly before: string
  readonly after: string
  readonly requests: string
  readonly environment?: string
  readonly otlpPort?: number
  readonly seconds?: number
  readonly repeatWrites?: boolean
  readonly accept?: ReadonlyArray<string>
}

const defaults = { otlpPort: 4318, seconds: 120 }

/** With the service's own name. Without a route, any segment of a call's path may be a parameter. */
const callsAfter = ({ after, exchanges, hasRoute, request: { verb, path } }: SeriesCalls) => {
  const [service] = exchanges.flatMap((one) => entrySpanOf(one.after)?.service ?? [])
  const named = hasRoute ? { service } : { service, methodName: verb, url: path }
  return after.map((call) => ({ ...call, root: { ...call.root, ...named } }))
}

/** A pull request, as far as a comparison needs it. */
export const readSubject = Effect.fnUntraced(function* (address: PrAddress) {
  const bitbucket = yield* Bitbucket
  const pull = yield* bitbucket.pullRequests.get(address)
  const settings = yield* Settings
  const { changes, edits, filesCut } = yield* mapPullRequest(pull)
  const requireRun = (judgement: Judgement, all: ReadonlyArray<SeriesCalls>, accept: ReadonlyArray<string>) =>
    requireChangesRan(judgement, {
      pull,
      files: edits,
      filesCut,
      after: all.flatMap(callsAfter),
      recordsMethods: false,
      accept,
    }).pipe(Effect.provideService(Bitbucket, bitbucket), Effect.provideService(Settings, settings))
  return { pull, changes, files: yield* edits, requireRun }
})

type Subject = Effect.Effect.Success<ReturnType<typeof readSubject>>

const noEdits: Edits = { changes: [], files: [] }

/** The text is not repeated, as it may hold a password. */
const addressOf = (name: string, text: string) => {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`)
  return url && /^https?:$/.test(url.protocol) && url.username + url.password + url.search + url.hash === ""
    ? Either.right(url)
    : Either.left(
        new InvalidInput({
          message: `${name} is no address such as http://localhost:8081`,
          remedy: "It may have a path, but no user or query.",
        }),
      )
}

/** A verdict on another commit says nothing of the pull request. */
const otherCommit = (all: ReadonlyArray<SeriesCalls>, { pull }: Subject) => {
  const versions = all.map(({ after }) => after[0]?.spans?.versions).find((one) => commitIn(one))
  const head = pull.source.commit
  return versions && !ranCommit(versions, head)
    ? `the side "after" runs ${shortCommit(commitIn(versions)?.commit ?? "")}, and the head is ${shortCommit(head)}`
    : undefined
}

/** Sends the same requests to two running versions of a service, until the verdict is settled or the time is over. */
export const compareSides = Effect.fn("workflow.compare")(function* (input: CompareInput, subject?: Subject) {
  const {
    otlpPort = defaults.otlpPort,
    seconds = defaults.seconds,
    repeatWrites = false,
    accept = [],
  } = input
  const addresses = yield* Either.all({
    before: addressOf("before", input.before),
    after: addressOf("after", input.after),
  })
  if (addresses.before.href === addresses.after.href)
    return yield* new InvalidInput({ message: "before and after are the same address" })

  const experiment = yield* Experiment
  const { requests, notes } = yield* experiment.readRequests(input.requests, {
    addresses: Object.values(addresses),
    environment: input.environment,
  })
  const inbox = yield* experiment.receiveSpans(otlpPort)
  const began = yield* Clock.currentTimeMillis
  const sendRounds = yield* startRounds({ addresses, requests, repeatWrites, seconds }, inbox)

  const lookAfter = Effect.fnUntraced(function* (total: number) {
    const { series, unsent, ...progress } = yield* sendRounds(total)
    const all = series.map(callsOf)
    const doubt = subject && otherCommit(all, subject)
    const unsettled = [
      unsent.length > 0 &&
        `${plural(unsent.length, "request")} could not be sent (${joined(unsent.map(({ place }) => place))}): the time was over, or a value from an earlier response was missing.`,
      doubt !== undefined && `Start the head of the pull request: ${doubt}.`,
    ].filter((line) => line !== false)
    return { ...progress, all, judgement: judgePairs(all, subject ?? noEdits, { accept, unsettled, doubt }) }
  })

  let look = yield* lookAfter(looks[0])
  for (const total of looks.slice(1)) {
    if (look.isOver || isSettled(look.judgement, look.rounds)) break
    look = yield* lookAfter(total)
  }

  const { all, rounds } = look
  const judgement = subject ? yield* subject.requireRun(look.judgement, all, accept) : look.judgement
  const comparison: Comparison = {
    ...judgement,
    pull: subject?.pull,
    rounds,
    seconds: Math.round(((yield* Clock.currentTimeMillis) - began) / 1000),
    unmatched: unmatchedIn(accept, judgement),
    requests: all.map(({ name, hasRoute, request }) => ({ name, hasRoute, place: request.place })),
    spans: {
      arrived: all.some(({ hasSpans, lostSpans }) => hasSpans || lostSpans),
      endpoint: inbox.endpoint,
      refusal: inbox.refusal(),
    },
    notSent: notes,
  }
  return comparison
}, Effect.scoped)
