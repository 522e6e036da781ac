// Reads as much of a pull request's head as it takes to tell whether its changed code ran.
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { languages } from "../../domain/code/languages/index.ts"
import { inOneFolder } from "../../domain/code/languages/modules.ts"
import { byNearnessTo } from "../../domain/review/impact/impact.ts"
import { isTestFile } from "../../domain/review/review-order.ts"
import { searchFor } from "../../domain/runtime/reach/callers.ts"
import { routingLine } from "../../domain/runtime/reach/routing.ts"
import { type CodeFile, codeFileOf } from "../../domain/runtime/reach/units.ts"
import type { Head, Unrun } from "../../domain/runtime/reach/unrun.ts"
import type { Snapshot } from "../../services/git.ts"
import { maxSourceBytes, readSyntax } from "../code/outline.ts"

/** Reading takes about two seconds for each MiB. Each step goes up by one file. */
const limits = { routingBytes: 4 * 2 ** 20, steps: 8, names: 300, filesPerStep: 60, bytesPerStep: 2 ** 20 }

/** Of a word that more files hold, only the likely ones are read. */
const fewFiles = 20

const extensions = languages.flatMap((language) => language.extensions)

export const readCodeFile = (path: string, source: string): Effect.Effect<CodeFile, string> =>
  Effect.flatten(readSyntax(path, source, codeFileOf))

const isShipped = (path: string) =>
  !isTestFile(path) && !/(?:^|\/)(?:node_modules|vendor)\/|\.min\.js$/.test(path)

const searchesOf = ({ changed, reach }: Unrun) => [
  ...reach.map((one) => ({ ...searchFor(one), path: one.file.path })),
  ...("unit" in changed
    ? []
    : [{ words: changed.name.split("/").slice(-1), hints: changed.name.split("/"), path: changed.path }]),
]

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
  const tried = new Set(files.keys())
  const read = Effect.fnUntraced(function* (paths: ReadonlyArray<string>, totalBytes: number) {
    for (const path of paths) tried.add(path)
    for (const [path, source] of yield* snapshot.texts(paths, { fileBytes: maxSourceBytes, totalBytes })) {
      const file = yield* Effect.either(readCodeFile(path, source))
      if (Either.isRight(file)) files.set(path, file.right)
    }
  })
  const untried = (paths: ReadonlyArray<string>) => [...new Set(paths)].filter((path) => !tried.has(path))
  const hasAll = (paths: ReadonlyArray<string> | undefined) =>
    paths?.every((path) => files.has(path)) ?? false

  const routing = (yield* snapshot.filesWith(routingLine, extensions)).filter(isShipped)
  yield* read(untried(routing).sort(byNearnessTo(known.files[0]?.path ?? "")), limits.routingBytes)

  const holders = new Map<string, ReadonlyArray<string>>()
  for (let step = 0; ; step++) {
    const wholly = new Set([...holders].filter(([, paths]) => hasAll(paths)).map(([word]) => word))
    const head: Head = {
      files: [...files.values()],
      gone: known.gone,
      hasAllWith: (word) => wholly.has(word),
      routing: hasAll(routing) ? "all" : "some",
    }
    const unrun = findUnrun(head)
    const searches = unrun.flatMap(searchesOf)
    const words = [...new Set(searches.flatMap((one) => one.words))]
    const fresh = words.filter((word) => !holders.has(word)).slice(0, limits.names)
    const hints = searches.flatMap((one) => one.hints).filter((word) => !holders.has(word))
    const wanted = fresh.length > 0 ? [...new Set([...fresh, ...hints])] : []
    // git counts a word once, so `user` is not also found in `user.service`.
    for (const some of [
      wanted.filter((word) => !/\W/.test(word)),
      wanted.filter((word) => /\W/.test(word)),
    ]) {
      const counts = yield* snapshot.countWords(some, extensions)
      for (const word of some) holders.set(word, [...(counts.get(word)?.keys() ?? [])].filter(isShipped))
    }
    const paths = untried(
      searches.flatMap((search) => {
        const hinted = new Set(search.hints.flatMap((hint) => holders.get(hint) ?? []))
        const all = search.words.flatMap((word) => holders.get(word) ?? [])
        return all.length <= fewFiles
          ? all
          : all.filter((path) => hinted.has(path) || inOneFolder(path, search.path))
      }),
    )
    const isCut = paths.length > 0 || fresh.length > 0
    if (!isCut || step === limits.steps) return { head, unrun, isCut }
    yield* read(paths.slice(0, limits.filesPerStep), limits.bytesPerStep)
  }
})
