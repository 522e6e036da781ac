import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Stream from "effect/Stream"
import { languageOf } from "../../domain/code/languages/index.ts"
import { type Change, changesOf, sidesOf } from "../../domain/code/source/changes.ts"
import { describeError } from "../../domain/common/errors.ts"
import type { PullRequest } from "../../domain/pulls/pull-request.ts"
import { type ChangedFile, type DiffRow, isLine } from "../../domain/review/diff.ts"
import type { FileEdit } from "../../domain/runtime/frames.ts"
import { mayBeShipped } from "../../domain/runtime/reach/files.ts"
import { outlineOf } from "../code/outline.ts"
import { type DiffSource, openDiff } from "../review/diff/source.ts"
import { concurrency, limits } from "./budget.ts"

/** With this much context a diff holds both versions of each file, so no file has to be fetched. */
const wholeFile = 10_000

export const noClass = "it holds no Java or Kotlin class"

interface MappedFile {
  readonly path: string
  readonly changes: ReadonlyArray<Change>
  /** Why it could not be mapped. */
  readonly unmapped?: string
}

const mapFile = Effect.fnUntraced(function* (source: DiffSource, file: ChangedFile) {
  const rows = [...(yield* Effect.mapError(Stream.runCollect(source.rows(file)), describeError))]
  // Without a changed line there is no text, and a class that only moved may be in another service now.
  if (!rows.some(({ kind }) => kind !== "note") && file.oldPath !== undefined)
    return yield* Effect.fail(`it came from ${file.oldPath} unchanged`)
  const sides = yield* sidesOf(rows)
  const now = yield* Effect.flatten(outlineOf(file.path, sides.new))
  // What a copy was made from is still there.
  const old = yield* Effect.mapError(
    Effect.flatten(outlineOf(file.oldPath ?? file.path, file.status === "copied" ? "" : sides.old)),
    (reason) => `in its old version, ${reason}`,
  )
  return changesOf(file, old, now, rows)
})

/** These cannot change how a service runs. */
export const isDocument = (path: string): boolean =>
  /(?:\.(?:md|adoc|rst)|(?:^|\/)(?:LICENSE|NOTICE|CODEOWNERS|\.gitignore))$/i.test(path)

const editOf = (
  { path, oldPath, status }: ChangedFile,
  read: Either.Either<ReadonlyArray<DiffRow>, string>,
): FileEdit => {
  const lines = Either.isRight(read) ? read.right.filter(isLine) : []
  const only = (side: "old" | "new", other: "old" | "new") =>
    lines.flatMap((row) => (row[other] === undefined ? [{ line: row[side] ?? 0, text: row.text }] : []))
  const now = lines.flatMap((row) => (row.new === undefined ? [] : [{ line: row.new, text: row.text }]))
  return {
    path,
    movedFrom: status === "renamed" ? oldPath : undefined,
    lines: now,
    added: only("new", "old"),
    removed: only("old", "new"),
    sides: Either.flatMap(read, sidesOf),
  }
}

/** The lines that each file gains and loses. Source files are read first. */
const editsOf = (source: DiffSource, files: ReadonlyArray<ChangedFile>) =>
  Effect.forEach(
    files.toSorted((a, b) => Number(!languageOf(a.path)) - Number(!languageOf(b.path))),
    (file, at) =>
      at >= limits.sourceFiles
        ? Effect.succeed(editOf(file, Either.left(`only ${limits.sourceFiles} files are read`)))
        : Effect.match(Stream.runCollect(source.rows(file)), {
            onSuccess: (rows) => editOf(file, Either.right([...rows])),
            onFailure: () => editOf(file, Either.left("its diff could not be read")),
          }),
    { concurrency },
  )

/** The classes and methods that a pull request changes. */
export const mapPullRequest = Effect.fnUntraced(function* (pull: PullRequest) {
  const source = yield* openDiff({ kind: "pull_request", pull }, { context: wholeFile })
  const shipped = source.files.filter(({ path }) => !isTestSource(path))
  const code = shipped.filter(({ path }) => isSource(path))
  const mapped = yield* Effect.forEach(
    code.slice(0, limits.sourceFiles),
    (file) =>
      Effect.match(mapFile(source, file), {
        onSuccess: (changes): MappedFile => ({ path: file.path, changes }),
        onFailure: (unmapped): MappedFile => ({ path: file.path, changes: [], unmapped }),
      }),
    { concurrency },
  )
  return {
    edits: yield* Effect.cached(
      editsOf(
        source,
        shipped.filter(({ path }) => mayBeShipped(path) && !isDocument(path)),
      ),
    ),
    files: source.files.length,
    filesCut: source.filesCut,
    testFiles: source.files.length - shipped.length,
    changes: mapped.flatMap(({ changes }) => changes),
    /** Only their comments, layout or imports changed. */
    cosmetic: mapped.filter((file) => !file.unmapped && file.changes.length === 0).map(({ path }) => path),
    unmapped: [
      ...mapped.flatMap(({ path, unmapped }) => (unmapped ? [{ path, reason: unmapped }] : [])),
      ...code
        .slice(limits.sourceFiles)
        .map(({ path }) => ({ path, reason: `only the first ${limits.sourceFiles} source files are read` })),
      ...shipped.filter(({ path }) => !isSource(path)).map(({ path }) => ({ path, reason: noClass })),
    ],
  }
})

export const isKotlin = (path: string): boolean => path.endsWith(".kt")

export const isSource = (path: string): boolean =>
  isKotlin(path) || (path.endsWith(".java") && !/(?:^|\/)(?:module|package)-info\.java$/.test(path))

/** Maven's and Gradle's source sets for tests, such as src/test and src/integrationTest. */
export const isTestSource = (path: string): boolean =>
  /(?:^|\/)src\/(?:test(?:Fixtures)?|it|[a-z]\w*Test)\/(?:java|kotlin)\//.test(path)
