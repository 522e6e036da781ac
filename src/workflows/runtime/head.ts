// Reads as much of a pull request's head as it takes to tell whether its changed code ran.
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { languages } from "../../domain/code/languages/index.ts"
import { inOneFolder } from "../../domain/code/languages/modules.ts"
import { byNearnessTo } from "../../domain/review/impact/impact.ts"
import { searchFor } from "../../domain/runtime/reach/callers.ts"
import { isTest, mayBeShipped } from "../../domain/runtime/reach/files.ts"
import { routingLine } from "../../domain/runtime/reach/routing.ts"
import { type CodeFile, codeFileOf } from "../../domain/runtime/reach/units.ts"
import type { Head, Unrun } from "../../domain/runtime/reach/unrun.ts"
import { timeLeft } from "../../services/caller.ts"
import type { Snapshot } from "../../services/git.ts"
import { maxSourceBytes, readSyntax } from "../code/outline.ts"

/** Reading takes about two seconds for each MiB. Each step goes up by one file. */
const limits = { routingBytes: 2 * 2 ** 20, steps: 6, names: 300, filesPerStep: 60, bytesPerStep: 2 ** 19 }

/** With less time left, what is known so far is the answer. */
const stepMs = 3_000

/** Of a word that more files hold, only the likely ones are read. */
const fewFiles = 20

const extensions = languages.flatMap((language) => language.extensions)

export const readCodeFile = (path: string, source: string): Effect.Effect<CodeFile, string> =>
  Effect.flatten(readSyntax(path, source, codeFileOf))

const searchesOf = (unrun: ReadonlyArray<Unrun>) => [
  ...unrun.flatMap(({ changed }) => {
    if ("unit" in changed || changed.template === undefined) return []
    const parts = changed.template.split("/")
    return { words: parts.slice(-1), hints: parts, path: changed.path }
  }),
  ...[...new Map(unrun.flatMap(({ reach }) => reach).map((one) => [one.unit, one])).values()].map(searchFor),
]

type Search = ReturnType<typeof searchesOf>[number]

/** The files that hold each word. */
const holdersOf = Effect.fnUntraced(function* (snapshot: Snapshot, words: ReadonlyArray<string>) {
  // git finds each place once, so one search would not find both `user` and `user.service`.
  const [plain, dotted] = Arr.partition([...new Set(words)], (word) => /\W/.test(word))
  const counts = new Map([
    ...(yield* snapshot.countWords(plain, extensions)),
    ...(yield* snapshot.countWords(dotted, extensions)),
  ])
  return words.map((word) => [word, [...(counts.get(word)?.keys() ?? [])].filter(mayBeShipped)] as const)
})

const likelyFiles = (
  { words, hints, path: home }: Search,
  holders: ReadonlyMap<string, ReadonlyArray<string>>,
) => {
  const hinted = new Set(hints.flatMap((hint) => holders.get(hint) ?? []))
  const all = words.flatMap((word) => holders.get(word) ?? [])
  return all.length <= fewFiles ? all : all.filter((path) => hinted.has(path) || inOneFolder(path, home))
}

/**
 * Adds the files that set up routes to `known`, then those that may call the code that is still open, and then their
 * callers. `isCut` says that it stopped at a limit.
 */
export const readHead = Effect.fnUntraced(function* (
  snapshot: Snapshot,
  known: Pick<Head, "files" | "gone">,
  findUnrun: (head: Head) => ReadonlyArray<Unrun>,
) {
  const files = new Map(known.files.map((file) => [file.path, file]))
  const read = Effect.fnUntraced(function* (paths: ReadonlyArray<string>, totalBytes: number) {
    for (const [path, source] of yield* snapshot.texts(paths, { fileBytes: maxSourceBytes, totalBytes })) {
      const file = yield* Effect.either(readCodeFile(path, isTest(path, source) ? "" : source))
      if (Either.isRight(file)) files.set(path, file.right)
    }
  })
  const unread = (paths: ReadonlyArray<string>) => [...new Set(paths)].filter((path) => !files.has(path))
  const hasAll = (paths: ReadonlyArray<string> | undefined) =>
    paths?.every((path) => files.has(path)) ?? false

  const routing = (yield* snapshot.filesWith(routingLine, extensions)).filter(mayBeShipped)
  yield* read(unread(routing).sort(byNearnessTo(known.files[0]?.path ?? "")), limits.routingBytes)

  const holders = new Map<string, ReadonlyArray<string>>()
  const searched = new Set<string>()
  for (let step = 0; ; step++) {
    const head: Head = {
      files: [...files.values()],
      gone: known.gone,
      hasAllWith: (word) => hasAll(holders.get(word)),
      wasSearched: (word) => searched.has(word),
      routing: hasAll(routing) ? "all" : "some",
    }
    const unrun = findUnrun(head)
    const isDone = (search: Search) =>
      search.words.every((word) => searched.has(word)) && hasAll(likelyFiles(search, holders))
    const searches = searchesOf(unrun)
      .filter((search) => !isDone(search))
      .slice(0, limits.names)
    if (searches.length === 0 || step === limits.steps || (yield* timeLeft) < stepMs)
      return { head, unrun, isCut: searches.length > 0 }

    const unknown = searches
      .flatMap(({ words, hints }) => [...words, ...hints])
      .filter((word) => !holders.has(word))
    for (const [word, paths] of yield* holdersOf(snapshot, unknown)) holders.set(word, paths)
    const paths = unread(searches.flatMap((search) => likelyFiles(search, holders)))
    yield* read(paths.slice(0, limits.filesPerStep), limits.bytesPerStep)
    for (const search of searches.filter((one) => hasAll(likelyFiles(one, holders))))
      for (const word of search.words) searched.add(word)
  }
})
