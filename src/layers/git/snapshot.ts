import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import type { Snapshot } from "../../services/git.ts"
import { smallPackWindows } from "./grep.ts"
import { contentsOf, entriesAt, sizesOf } from "./objects.ts"
import type { Workspace } from "./workspace.ts"

const grep = (
  workspace: Workspace,
  commit: string,
  options: ReadonlyArray<string>,
  extensions: ReadonlyArray<string>,
) =>
  Stream.decodeText(
    workspace.stream(
      {
        args: [
          "grep",
          "-z",
          "-I",
          "--perl-regexp",
          ...options,
          commit,
          "--",
          ...extensions.map((one) => `*.${one}`),
        ],
        config: smallPackWindows,
        env: { GIT_LITERAL_PATHSPECS: "0", LC_ALL: "C" },
      },
      [0, 1],
    ),
  )

/** `commit` has been fetched, with all its files. */
export const makeSnapshot = (workspace: Workspace, commit: string): Snapshot => ({
  countWords: Effect.fnUntraced(function* (words, extensions) {
    const counts = new Map<string, Map<string, number>>()
    if (words.length === 0) return counts
    // git tries its patterns one after another, so one pattern for all the words is many times faster.
    const pattern = `(?<!\\w)(?:${words.map((word) => `\\Q${word}\\E`).join("|")})(?!\\w)`
    let rest = ""
    yield* grep(workspace, commit, ["--only-matching", "-e", pattern], extensions).pipe(
      Stream.runForEach((text) =>
        Effect.sync(() => {
          const all = rest + text
          let end = 0
          for (const { 0: record, 1: path = "", 2: word = "" } of all.matchAll(
            /\w+:([^\0]*)\0([^\n]*)\n/gy,
          )) {
            const files = counts.get(word) ?? new Map<string, number>()
            counts.set(word, files.set(path, (files.get(path) ?? 0) + 1))
            end += record.length
          }
          rest = all.slice(end)
        }),
      ),
    )
    return counts
  }),

  filesWith: ({ source, ignoreCase }, extensions) =>
    grep(
      workspace,
      commit,
      ["--files-with-matches", ...(ignoreCase ? ["--ignore-case"] : []), "-e", source],
      extensions,
    ).pipe(
      Stream.mkString,
      Effect.map((text) => Array.from(text.matchAll(/\w+:([^\0]*)\0/gy), ([, path = ""]) => path)),
    ),

  texts: Effect.fnUntraced(function* (paths, { fileBytes, totalBytes }) {
    const entries = yield* entriesAt(workspace, commit, paths)
    const files = paths.flatMap((path) => {
      const entry = entries.get(path)
      return entry?.kind === "file" && entry.id !== undefined ? [{ path, id: entry.id }] : []
    })
    if (files.length === 0) return new Map<string, string>()
    const sizes = yield* sizesOf(
      workspace,
      files.map(({ id }) => id),
    )
    let room = totalBytes
    const fitting = files.filter(({ id }) => {
      const size = sizes.get(id) ?? Infinity
      if (size > Math.min(fileBytes, room)) return false
      room -= size
      return true
    })
    const contents = yield* contentsOf(
      workspace,
      fitting.map(({ id }) => id),
      fileBytes,
    )
    return new Map(fitting.map(({ path, id }) => [path, contents.get(id)?.toString() ?? ""]))
  }),
})
