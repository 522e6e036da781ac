import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { languageOf, unparsedLanguageOf } from "../../domain/code/languages/index.ts"
import { joined } from "../../domain/common/text.ts"
import type { PullRequest } from "../../domain/pulls/pull-request.ts"
import { hashOf } from "../../domain/runtime/finding.ts"
import type { FileEdit } from "../../domain/runtime/frames.ts"
import { type Changed, changedIn, goneFrom, templateNameOf } from "../../domain/runtime/reach/changed.ts"
import { type CodeFile, nameOfUnit } from "../../domain/runtime/reach/units.ts"
import { type Head, type Recording, type Unrun, unrunIn } from "../../domain/runtime/reach/unrun.ts"
import { fullName, type Trace } from "../../domain/runtime/trace/model.ts"
import { type Judgement, type Unproven, withUnproven } from "../../domain/runtime/verdict.ts"
import { withTimeShare } from "../../kit/deadline.ts"
import type { Snapshot } from "../../services/git.ts"
import { maxSourceBytes } from "../code/outline.ts"
import { commitIn, headRemoteOf, requireGit } from "../common/git.ts"
import { readCodeFile, readHead } from "./head.ts"

const shownNames = 8

interface Changes {
  readonly files: ReadonlyArray<CodeFile>
  readonly changed: ReadonlyArray<Changed>
}

const readChanges = Effect.fnUntraced(function* ({ path, movedFrom, isRemoved, sides }: FileEdit) {
  const { old, new: source } = yield* sides
  const name = templateNameOf(path)
  if (name !== undefined) return { files: [], changed: [{ path, name, source }] }
  if (movedFrom !== undefined && old + source === "") return { files: [], changed: [] }
  const [before, now] = yield* Effect.all([readCodeFile(path, old), readCodeFile(path, source)])
  return { files: isRemoved ? [] : [now], changed: changedIn(before, now) }
})

/** A moved file's names are gone from its old place. The diff has no text of one that is only moved. */
const readMoves = Effect.fnUntraced(function* (snapshot: Snapshot, moved: ReadonlyArray<FileEdit>) {
  const texts = yield* snapshot.texts(
    moved.map(({ path }) => path),
    { fileBytes: maxSourceBytes, totalBytes: maxSourceBytes },
  )
  const old = yield* Effect.allSuccesses(
    moved.map(({ path, movedFrom = path }) => readCodeFile(movedFrom, texts.get(path) ?? "")),
  )
  return old.flatMap((file) => goneFrom(file))
})

const headOf = ({ files, changed }: Changes): Head => ({
  files,
  gone: changed.flatMap((one) => ("unit" in one && one.unit.isGone ? [one] : [])),
  hasAllWith: () => false,
  routing: "none",
})

const searchHead = Effect.fnUntraced(function* (
  pull: PullRequest,
  recording: Recording,
  changes: Changes,
  moved: ReadonlyArray<FileEdit>,
) {
  const git = yield* requireGit
  const commit = yield* commitIn(yield* headRemoteOf(pull), pull.source.commit)
  return yield* git.withSnapshot(commit, (snapshot) =>
    Effect.flatMap(readMoves(snapshot, moved), (gone) => {
      const changed = [...changes.changed, ...gone]
      return readHead(snapshot, headOf({ ...changes, changed }), (head) => unrunIn(head)(changed, recording))
    }),
  )
})

/** The id stays the same for as long as the same code is named, and is not changed. */
const unproven = (
  title: string,
  items: ReadonlyArray<{ readonly key: string; readonly label: string }>,
  remedy: string,
): ReadonlyArray<Unproven> => {
  const labels = joined(items.slice(0, shownNames).map(({ label }) => label))
  const more = items.length > shownNames ? ` and ${items.length - shownNames} more` : ""
  const id = `unrun-${hashOf(JSON.stringify(items.map(({ key }) => key).sort()))}`
  return items.length > 0 ? [{ id, text: `${title}: ${labels}${more}`, remedy }] : []
}

const itemOf = ({ changed, route }: Unrun) => {
  const path = route?.path.replace(/\/+/g, "/").replace(/(?<=.)\/$/, "")
  const where = joined([route?.verb !== "CONSUMER" && route?.verb, path], " ")
  if (!("unit" in changed))
    return { key: `${changed.path} ${changed.source}`, label: joined([changed.path, where]) }
  const { file, unit, branch } = changed
  const line = branch
    ? file.code.slice(0, file.code.slice(branch.from).search(/\S/) + branch.from).split("\n").length
    : unit.line
  const name = joined([unit.isGone && "what uses the removed", nameOfUnit(unit)], " ")
  return {
    key: `${file.path} ${name} ${unit.code}`,
    label: joined([joined([name, where]), `(${file.path}:${line})`], " "),
  }
}

interface Subject {
  readonly pull: PullRequest
  readonly files: Effect.Effect<ReadonlyArray<FileEdit>>
  readonly filesCut: boolean
  /** The calls with the change. */
  readonly after: ReadonlyArray<Trace>
  readonly recordsMethods: boolean
  readonly accept: ReadonlyArray<string>
}

const findUnproven = Effect.fnUntraced(function* (subject: Subject, recording: Recording) {
  const { pull, filesCut } = subject
  const edits = (yield* subject.files).filter(
    ({ path }) => languageOf(path) ?? unparsedLanguageOf(path) ?? templateNameOf(path),
  )
  const [unread, read] = yield* Effect.partition(edits, (file) =>
    Effect.mapError(readChanges(file), (why) => ({ key: file.path, label: `${file.path} (${why})` })),
  )
  const changes: Changes = {
    files: read.flatMap(({ files }) => files),
    changed: read.flatMap(({ changed }): Changes["changed"] => changed),
  }
  // Elsewhere, a compiler finds what still uses a moved file.
  const moved = edits.filter(({ path, movedFrom }) => movedFrom !== undefined && languageOf(path)?.exports)
  const near = { unrun: unrunIn(headOf(changes))(changes.changed, recording), isCut: true }
  const far =
    near.unrun.length + moved.length > 0
      ? yield* Effect.either(searchHead(pull, recording, changes, moved))
      : Either.right(near)
  const { unrun, isCut } = Either.getOrElse(far, () => near)
  const having = (why: Unrun["why"]) =>
    unrun.filter((one) => one.why === why && (isCut || !one.isOnlyLoaded)).map(itemOf)
  return [
    ...unproven("Not called after the change", having("not called"), "Send calls that reach this code"),
    ...unproven("Too few successful calls reach", having("too few calls"), "Send more"),
    ...unproven(
      "Spans do not show whether a call took the branch that leads to",
      having("in a branch"),
      "Start a span in that branch",
    ),
    ...unproven(
      "No call is known to reach",
      [
        ...having("unknown"),
        ...(Either.isLeft(far)
          ? moved.map(({ path }) => ({ key: path, label: `what uses the moved ${path}` }))
          : []),
      ],
      Either.isLeft(far)
        ? "git could not search for its callers: check git with `bucketdive doctor` and try again"
        : "Give it a span of its own name and make it run",
    ),
    ...unproven(
      "It is not known whether the changed code ran in",
      [...unread, ...(filesCut ? [{ key: "", label: "files that Bitbucket did not list" }] : [])],
      "Move those files to another pull request",
    ),
  ]
})

/** Lets a verdict pass only if the changed code is known to have run, or is accepted. */
export const requireChangesRan = Effect.fnUntraced(function* (judgement: Judgement, subject: Subject) {
  const { after, recordsMethods, accept } = subject
  // Where methods are recorded, those that did not run are already named.
  const failsAnyway = judgement.verdict === "regression" || (recordsMethods && judgement.toSettle.length > 0)
  if (after.length === 0 || (failsAnyway && accept.length === 0)) return judgement
  const thin = new Set(
    judgement.comparisons.filter(({ needs }) => needs).map(({ entryPoint }) => fullName(entryPoint)),
  )
  const recording = { calls: after, recordsMethods, isJudged: ({ root }: Trace) => !thin.has(fullName(root)) }
  return withUnproven(judgement, yield* withTimeShare(0.5)(findUnproven(subject, recording)), accept)
})
