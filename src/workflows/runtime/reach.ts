import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { languageOf, unparsedLanguageOf } from "../../domain/code/languages/index.ts"
import type { PullRequest } from "../../domain/pulls/pull-request.ts"
import { editTextOf, type FileEdit } from "../../domain/runtime/frames.ts"
import { type Changed, changedIn, goneFrom } from "../../domain/runtime/reach/changed.ts"
import { holdsQueries, isTest } from "../../domain/runtime/reach/files.ts"
import { removedFrom } from "../../domain/runtime/reach/removed.ts"
import { editsBranch, templateNameOf } from "../../domain/runtime/reach/templates.ts"
import type { CodeFile } from "../../domain/runtime/reach/units.ts"
import { unprovenIn } from "../../domain/runtime/reach/unproven.ts"
import { type Head, type Recording, unrunIn } from "../../domain/runtime/reach/unrun.ts"
import { fullName, type Trace } from "../../domain/runtime/trace/model.ts"
import { type Judgement, withUnproven } from "../../domain/runtime/verdict.ts"
import { withTimeShare } from "../../kit/deadline.ts"
import type { Snapshot } from "../../services/git.ts"
import { maxSourceBytes } from "../code/outline.ts"
import { commitIn, headRemoteOf, requireGit } from "../common/git.ts"
import { readCodeFile, readHead } from "./head.ts"

interface Subject {
  readonly pull: PullRequest
  readonly files: Effect.Effect<ReadonlyArray<FileEdit>>
  readonly filesCut: boolean
  /** The calls with the change. */
  readonly after: ReadonlyArray<Trace>
  readonly recordsMethods: boolean
  readonly accept: ReadonlyArray<string>
}

interface Edit {
  readonly old?: CodeFile
  readonly now?: CodeFile
  readonly changed: ReadonlyArray<Changed>
}

const readEdit = (file: FileEdit, recordsMethods: boolean): Effect.Effect<Edit, string> =>
  Effect.gen(function* () {
    const { path, sides } = file
    if (holdsQueries(path)) return yield* Effect.fail("its statements are not followed to the code")
    const template = templateNameOf(path)
    if (template !== undefined)
      return { changed: [{ path, edit: editTextOf(file), template, hasBranch: editsBranch(file) }] }
    if (!(languageOf(path) ?? unparsedLanguageOf(path))) {
      // Settings in a folder may be those of one service among several, which its routes show.
      const mayBeLocal = !recordsMethods && /^[^.].*\//.test(path)
      return { changed: mayBeLocal ? [{ path, edit: editTextOf(file) }] : [] }
    }
    const { old: oldSource, new: source } = yield* sides
    if (isTest(path, source || oldSource)) return { changed: [] }
    const [old, now] = yield* Effect.all([readCodeFile(path, oldSource), readCodeFile(path, source)])
    // The diff has no new text of a file that is removed, or only moved.
    return { old, now: source === "" ? undefined : now, changed: changedIn(old, now) }
  })

/** A moved file's names are gone from its old place. */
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

const headOf = (files: ReadonlyArray<CodeFile>, changed: ReadonlyArray<Changed>): Head => ({
  files,
  gone: changed.flatMap((one) => ("unit" in one && one.unit.isGone ? [one] : [])),
  hasAllWith: () => false,
  wasSearched: () => false,
  routing: "none",
})

const findUnproven = Effect.fnUntraced(function* ({ pull, files, filesCut }: Subject, recording: Recording) {
  const edited = yield* files
  const [unread, edits] = yield* Effect.partition(edited, (file) =>
    Effect.mapError(readEdit(file, recording.recordsMethods), (why) => ({ file, why })),
  )
  const [known, changed] = [edits.flatMap(({ now }) => now ?? []), edits.flatMap((edit) => edit.changed)]
  // In other languages, a compiler finds what still uses a moved file.
  const moved = edited.filter(({ path, movedFrom }) => movedFrom !== undefined && languageOf(path)?.exports)

  const searchHead = Effect.gen(function* () {
    const git = yield* requireGit
    const commit = yield* commitIn(yield* headRemoteOf(pull), pull.source.commit)
    return yield* git.withSnapshot(commit, (snapshot) =>
      Effect.flatMap(readMoves(snapshot, moved), (gone) => {
        const all = [...changed, ...gone]
        return readHead(snapshot, headOf(known, all), (head) => unrunIn(head)(all, recording))
      }),
    )
  })
  const near = { unrun: unrunIn(headOf(known, changed))(changed, recording), isCut: true }
  const far = near.unrun.length + moved.length > 0 ? yield* Effect.either(searchHead) : Either.right(near)
  const { unrun, isCut } = Either.getOrElse(far, () => near)
  const gitFailed = Either.isLeft(far)
  const unfollowed = gitFailed
    ? moved.map((file) => ({ file, why: "git could not search for its users" }))
    : []
  const oldFiles = edits.flatMap(({ old }) => old ?? [])
  return unprovenIn({
    unrun: unrun.filter(({ isOnlyLoaded }) => isCut || !isOnlyLoaded),
    removed: removedFrom(oldFiles, known, recording.recordsMethods),
    unread: [...unread, ...unfollowed],
    filesCut,
    gitFailed,
  })
})

/** Lets a verdict pass only if the changed code is known to have run, or is accepted. */
export const requireChangesRan = Effect.fnUntraced(function* (judgement: Judgement, subject: Subject) {
  const { after, recordsMethods, accept } = subject
  // Where methods are recorded, those that did not run are already named.
  const failsAnyway = judgement.verdict === "regression" || (recordsMethods && judgement.toSettle.length > 0)
  if (after.length === 0 || (failsAnyway && accept.length === 0)) return judgement
  // A pass allows a few entry points with too few calls, but none that runs changed code.
  const allowed = judgement.toSettle.length === 0 ? judgement.comparisons.filter(({ needs }) => needs) : []
  const thin = new Set(allowed.map(({ entryPoint }) => fullName(entryPoint)))
  const recording = { calls: after, recordsMethods, isJudged: ({ root }: Trace) => !thin.has(fullName(root)) }
  return withUnproven(judgement, yield* withTimeShare(0.5)(findUnproven(subject, recording)), accept)
})
