// Finds the impact in two snapshots, with no history: the diff turns the head's files back into the merge base's.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { familyOf, languages } from "../../../domain/code/languages/index.ts"
import { inOneFolder, moduleOf } from "../../../domain/code/languages/modules.ts"
import { lineOf, type SourceFile, sourceFileOf, wordPattern } from "../../../domain/code/source/uses.ts"
import type { FileDiff } from "../../../domain/review/diff.ts"
import {
  type ChangedName,
  changedNames,
  isVisibleIn,
  type Versions,
} from "../../../domain/review/impact/changed-names.ts"
import { moduleWordOf } from "../../../domain/review/impact/exports.ts"
import { byNearnessTo, canUse, type Impact, impactOf } from "../../../domain/review/impact/impact.ts"
import { oldTextOf, touchedLines } from "../../../domain/review/impact/old-text.ts"
import type { Answer } from "../../../services/answer.ts"
import type { Snapshot, WordCounts } from "../../../services/git.ts"
import { maxSourceBytes, readSyntax } from "../../code/outline.ts"

/** Parsing takes about half a second for each MiB, and these keep a review from waiting for it. */
const limits = {
  changedBytes: 2 * 2 ** 20,
  names: 300,
  /** For the names that are gone or re-signed, and for those with a new body. */
  broken: { filesPerName: 60, bytes: 2 * 2 ** 20 },
  rewritten: { filesPerName: 8, bytes: 2 ** 18 },
  gainedBytes: 2 ** 19,
}

export interface FoundImpact extends Impact {
  /** Changed files that are too large or too many, or of which Bitbucket gave only a part. */
  readonly uncheckedFiles: ReadonlyArray<string>
  /** Names that are gone or re-signed, and that more files hold than were read. */
  readonly partlyChecked: ReadonlyArray<string>
}

const parse = (path: string, source: string, names?: ReadonlyArray<string>) =>
  Effect.map(
    readSyntax(path, source, (syntax) => sourceFileOf(syntax, names)),
    Either.getOrUndefined,
  )

const readFiles = Effect.fnUntraced(function* (
  snapshot: Snapshot,
  paths: ReadonlyArray<string>,
  totalBytes: number,
  names: ReadonlyArray<ChangedName>,
) {
  const texts = yield* snapshot.texts(paths, { fileBytes: maxSourceBytes, totalBytes })
  const wanted = names.map(({ name }) => name)
  const files = yield* Effect.forEach(texts, ([path, source]) => parse(path, source, wanted))
  return files.filter((file) => file !== undefined)
})

/** `undefined` if either version cannot be had. */
const versionsOf = Effect.fnUntraced(function* (
  { path, oldPath = path, status, rows }: FileDiff,
  text?: string,
) {
  const [hadOld, hasNew] = [status !== "added" && status !== "copied", status !== "removed"]
  const source = hasNew ? text : ""
  const oldText = source === undefined ? undefined : oldTextOf(source, rows)
  if (source === undefined || oldText === undefined) return undefined
  const versions: Versions = {
    old: hadOld ? yield* parse(oldPath, oldText) : undefined,
    now: hasNew ? yield* parse(path, source) : undefined,
  }
  return (hadOld && !versions.old) || (hasNew && !versions.now) ? undefined : versions
})

/** git looks for whole words, and Ruby's `?` and `!` are no part of one. */
const wordOf = (name: string) => name.replace(/[?!]$/, "")

/** Only a file that imports the module can miss a name that it passed on. */
const passedOnBy = ({ withdrawn, old }: ChangedName) =>
  withdrawn === "re-export" ? moduleWordOf(old.file.path) : undefined

/** The word beside the name that a file in another folder is likely to hold if it uses it: its type, or its module. */
const clueOf = ({ owner, change, old: { file } }: ChangedName) => {
  if (owner !== undefined || change === "body") return owner
  if (file.language.sharedIn === "folder") return file.namespace || undefined
  return file.language.sharedIn === "file" ? moduleWordOf(file.path) : undefined
}

const countNames = (snapshot: Snapshot, names: ReadonlyArray<ChangedName>) => {
  const families = new Set(names.map(({ old }) => familyOf(old.file.language)))
  return snapshot.countWords(
    [...new Set(names.flatMap((one) => [wordOf(one.name), clueOf(one) ?? wordOf(one.name)]))],
    languages.filter((language) => families.has(familyOf(language))).flatMap(({ extensions }) => extensions),
  )
}

/** The files that may use a name, the likeliest first. */
const candidatesOf = (changed: ChangedName, counts: WordCounts, home: string, most: number) => {
  const { name, owner, old, change } = changed
  const module = passedOnBy(changed)
  const folder = `${moduleOf(old.file.path).join("/")}/`
  const mayImport = (path: string) =>
    module === undefined || path.startsWith(folder) || (counts.get(module)?.has(path) ?? false)
  const holders = [...(counts.get(wordOf(name)) ?? [])]
    // Where a name that is still declared stands once, that is its declaration.
    .filter(([path, count]) => canUse(path, changed) && !(change === "body" && path === home && count === 1))
    .map(([path]) => path)
    .filter((path) => path === home || (isVisibleIn(path, old) && mayImport(path)))
  const nearest = holders.toSorted(byNearnessTo(home))
  const clue = clueOf(changed)
  if (clue === undefined) return { holders, likely: nearest }
  const [others, withClue] = Arr.partition(
    nearest,
    (path) => (counts.get(clue)?.has(path) ?? false) || (change !== "body" && inOneFolder(path, home)),
  )
  // Of a common name's files, only one that also names the type could be told to use this member.
  const skipsOthers =
    holders.length > most && (owner !== undefined || old.file.language.sharedIn === "folder")
  return { holders, likely: skipsOthers ? withClue : [...withClue, ...others] }
}

/** Each list's first, then each one's second, and so on. */
const inTurns = (lists: ReadonlyArray<ReadonlyArray<string>>, most: number) => [
  ...new Set(Array.from({ length: most }, (_, rank) => lists.flatMap((list) => list[rank] ?? [])).flat()),
]

/** The target's files that hold a name more often than the merge base did, with the uses on their new lines. */
const gainedUses = Effect.fnUntraced(function* (
  target: Snapshot,
  names: ReadonlyArray<ChangedName>,
  head: { readonly counts: WordCounts; readonly files: ReadonlyArray<SourceFile> },
  changed: { readonly paths: ReadonlySet<string>; readonly old: ReadonlyArray<SourceFile> },
) {
  const counts = yield* countNames(target, names)
  const oldFiles = new Map(changed.old.map((file) => [file.path, file]))
  const paths = names.flatMap(({ name }) => {
    const word = wordOf(name)
    const atBase = (path: string) =>
      changed.paths.has(path)
        ? (oldFiles.get(path)?.source.split(wordPattern([word])).length ?? Infinity) - 1
        : (head.counts.get(word)?.get(path) ?? 0)
    return [...(counts.get(word) ?? [])].filter(([path, count]) => count > atBase(path)).map(([path]) => path)
  })
  const files = yield* readFiles(target, [...new Set(paths)], limits.gainedBytes, names)
  return files.map((file): SourceFile => {
    const base = oldFiles.get(file.path) ?? head.files.find(({ path }) => path === file.path)
    const known = new Set(base?.source.split("\n").map((line) => line.trim()))
    return { ...file, uses: file.uses.filter(({ line }) => !known.has(lineOf(file, line))) }
  })
})

/** `onTarget` runs a search of the target branch, and gives nothing where there is none to search. */
export const findImpact = Effect.fnUntraced(function* (
  diffs: ReadonlyArray<FileDiff>,
  head: Snapshot,
  onTarget: (
    search: (target: Snapshot) => Answer<ReadonlyArray<SourceFile>>,
  ) => Answer<ReadonlyArray<SourceFile>>,
) {
  const texts = yield* head.texts(
    diffs.map(({ path }) => path),
    { fileBytes: maxSourceBytes, totalBytes: limits.changedBytes },
  )
  const read = yield* Effect.forEach(diffs, (diff) => versionsOf(diff, texts.get(diff.path)))
  const versions = read.filter((one) => one !== undefined)
  const all = changedNames(versions)
  const names = all.slice(0, limits.names)
  const broken = names.filter(({ change }) => change !== "body")
  const renamed = new Map(
    diffs.flatMap(({ path, oldPath, status }) => (status === "renamed" && oldPath ? [[oldPath, path]] : [])),
  )
  const homeOf = ({ old }: ChangedName) => renamed.get(old.file.path) ?? old.file.path

  const counts = yield* countNames(head, names)
  const limitOf = ({ change }: ChangedName) => (change === "body" ? limits.rewritten : limits.broken)
  const candidates = new Map(
    names.map((one) => [one, candidatesOf(one, counts, homeOf(one), limitOf(one).filesPerName)]),
  )
  const files = new Map<string, SourceFile>()
  for (const limit of [limits.broken, limits.rewritten]) {
    const lists = names
      .filter((one) => limitOf(one) === limit)
      .map((one) => candidates.get(one)?.likely ?? [])
    const paths = inTurns(lists, limit.filesPerName).filter((path) => !files.has(path))
    for (const file of yield* readFiles(head, paths, limit.bytes, names)) files.set(file.path, file)
  }
  const wasRead = new Set(files.keys())
  // A changed file that no longer holds the name still says what its types extend.
  for (const { now } of versions) if (now && !files.has(now.path)) files.set(now.path, now)
  const unreadOf = (paths: ReadonlyArray<string> = []) => paths.filter((path) => !wasRead.has(path)).length

  const changed = {
    paths: new Set(
      diffs.flatMap(({ path, oldPath = path, status }) => (status === "added" ? [] : [oldPath])),
    ),
    old: versions.flatMap(({ old }) => old ?? []),
  }
  const headFiles = [...files.values()]
  const found: FoundImpact = {
    ...impactOf(names, {
      files: headFiles,
      gained:
        broken.length === 0
          ? []
          : yield* onTarget((target) => gainedUses(target, broken, { counts, files: headFiles }, changed)),
      touched: new Map(diffs.map(({ path, rows }) => [path, touchedLines(rows)])),
      renamed,
      unread: (one) => unreadOf(candidates.get(one)?.holders),
    }),
    uncheckedFiles: diffs.filter((_, index) => !read[index]).map(({ path }) => path),
    partlyChecked: [
      ...broken.filter((one) => unreadOf(candidates.get(one)?.likely) > 0),
      ...all.slice(limits.names).filter(({ change }) => change !== "body"),
    ].map(({ name }) => name),
  }
  return found
})
