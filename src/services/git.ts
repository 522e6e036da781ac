import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type * as Stream from "effect/Stream"
import type { MergeConflict } from "../domain/change/conflict.ts"
import type { CommitGraph } from "../domain/code/commit-graph.ts"
import type { Commit, Signature } from "../domain/code/commit.ts"
import type { BlameSpan, FileWrite, LineRange, StoredFile } from "../domain/code/file.ts"
import type { Hit } from "../domain/code/search.ts"
import type { RepoAddress } from "../domain/common/address.ts"
import type { BucketdiveError } from "../domain/common/errors.ts"
import type { ChangedFile, DiffEvent } from "../domain/review/diff.ts"
import type { Answer } from "./answer.ts"

/** A repository that the server has just shown to this caller. Mirrors are shared, so they are read only through one. */
export interface Remote {
  readonly repo: RepoAddress
  /** Each branch's tip. */
  readonly branches: ReadonlyMap<string, string>
}

/** A commit by its full hash, and where to fetch it. */
export interface RemoteCommit {
  readonly remote: Remote
  readonly commit: string
}

/** An empty repository has no commit to fetch. */
type Side = Pick<RemoteCommit, "remote"> & Partial<RemoteCommit>

export interface Sides {
  readonly target: Side
  readonly source?: Side
}

/** A diff of any size. It can be read for as long as its history is open. */
export interface GitDiff {
  readonly files: ReadonlyArray<ChangedFile>
  /** One file, or all of them. */
  readonly read: (file?: ChangedFile) => Stream.Stream<DiffEvent, BucketdiveError>
}

/** How much of a search a page can show. */
export interface PageSize {
  /** Later lines of a file have their numbers, and no text. */
  readonly linesPerFile: number
  readonly lineLength: number
  /** The page ends before the file that would pass this, even if `limit` allows more. */
  readonly chars: number
}

export interface Grep {
  /** A file must hold them all. */
  readonly patterns: ReadonlyArray<string>
  /** Perl's regular expressions. Otherwise the patterns are plain text, in any case. */
  readonly regex: boolean
  readonly context: number
  readonly keep: (path: string) => boolean
  /** Which of the matching files to give the lines of. */
  readonly start: number
  readonly limit: number
  readonly size: PageSize
}

/** For each word, the files that hold it, and how often. */
export type WordCounts = ReadonlyMap<string, ReadonlyMap<string, number>>

/** The files of one commit. */
export interface Snapshot {
  /** Looks for whole words, in their own case, in the files with these extensions. */
  readonly countWords: (words: ReadonlyArray<string>, extensions: ReadonlyArray<string>) => Answer<WordCounts>
  /** The files with these extensions in which a line matches. The pattern must be valid in Perl too. */
  readonly filesWith: (line: RegExp, extensions: ReadonlyArray<string>) => Answer<ReadonlyArray<string>>
  /** Reads files in the order given, and leaves out each that would pass a limit. */
  readonly texts: (
    paths: ReadonlyArray<string>,
    limits: { readonly fileBytes: number; readonly totalBytes: number },
  ) => Answer<ReadonlyMap<string, string>>
}

export interface Identity extends Signature {
  readonly email: string
}

export interface NewCommit {
  readonly parents: ReadonlyArray<string>
  /** What `writes` are applied to. By default, the first parent's tree. */
  readonly tree?: string
  readonly writes: ReadonlyArray<FileWrite>
  readonly message: string
  readonly committer: Identity
  /** The commit whose author, date and message are kept, as in a rebase. */
  readonly copyOf?: string
  /** A line to add to the message of `copyOf`. */
  readonly trailer?: string
}

export interface Merged {
  /** With conflicts, it holds their markers. */
  readonly tree: string
  readonly conflicts: ReadonlyArray<MergeConflict>
}

export interface MessageSearch {
  readonly heads: ReadonlyArray<string>
  readonly exclude?: string
  /** A commit must change one of them. */
  readonly paths?: ReadonlyArray<string>
  /** An ISO time, before which no commit is read. */
  readonly since?: string
  /** A message must hold one of them, in any case. With none, any will do. */
  readonly texts: ReadonlyArray<string>
  readonly start?: number
  readonly limit: number
}

/** The history of a target and a source, which may be in two repositories. What it makes is gone unless it is pushed. */
export interface History {
  /** Fetches more of either repository. Fails with `NotFound` if the server no longer has the commit. */
  readonly fetch: (wanted: RemoteCommit) => Answer<void>
  /** Fetches every branch and tag of the source, and gives each tag's commit. */
  readonly fetchRefs: Answer<ReadonlyMap<string, string>>
  /** The history of `tips`. With `from`, only that commit and its descendants. */
  readonly graph: (tips: ReadonlyArray<string>, from?: string) => Answer<CommitGraph>
  readonly commits: (hashes: ReadonlyArray<string>) => Answer<ReadonlyArray<Commit>>
  /** Newest first. */
  readonly search: (search: MessageSearch) => Answer<ReadonlyArray<Commit>>
  /** `undefined` when the two share no history. */
  readonly mergeBase: (a: string, b: string) => Answer<string | undefined>
  /** How many commits `head` has that `exclude` has not. */
  readonly count: (head: string, exclude: string) => Answer<number>
  /** The first parents from `head`, newest first. */
  readonly firstParents: (head: string, limit: number) => Answer<ReadonlyArray<Commit>>
  /** What a rebase of the source's `head` would replay, oldest first. */
  readonly toReplay: (head: string, onto: string) => Answer<ReadonlyArray<Commit>>
  readonly treeOf: (commit: string) => Answer<string>
  /** The paths that each commit changes against its first parent, for the newest 2,000 that `exclude` has not. */
  readonly pathsByCommit: (
    head: string,
    exclude: string,
  ) => Answer<ReadonlyMap<string, ReadonlyArray<string>>>
  /** The file at this path, or all files under it, without content. */
  readonly filesUnder: (commit: string, path: string) => Answer<ReadonlyMap<string, StoredFile>>
  /** What is at these paths of the source. A file past `maxBytes` has no `bytes`. */
  readonly read: (
    commit: string,
    paths: ReadonlyArray<string>,
    maxBytes: number,
  ) => Answer<ReadonlyMap<string, StoredFile>>
  readonly blame: (
    commit: string,
    path: string,
    lines: Required<LineRange>,
  ) => Answer<{ readonly spans: ReadonlyArray<BlameSpan>; readonly more: boolean }>
  /**
   * Like `blame`, but it follows moved and copied lines, and passes the commits in `.git-blame-ignore-revs`.
   * `unfollowed` says why lines from other files were not followed after all.
   */
  readonly blameMoves: (
    commit: string,
    path: string,
    lines: Required<LineRange>,
  ) => Answer<{
    readonly spans: ReadonlyArray<BlameSpan>
    readonly more: boolean
    readonly unfollowed?: string
  }>
  /** With `base`, it applies the change from `base` to `source`, as a cherry-pick does. */
  readonly merge: (sides: {
    readonly target: string
    readonly source: string
    readonly base?: string
  }) => Answer<Merged>
  /** The diff between two trees or commits of the source. */
  readonly diff: (
    from: string,
    to: string,
    options: { readonly context: number; readonly ignoreWhitespace?: boolean },
  ) => Answer<GitDiff>
  readonly commit: (commit: NewCommit) => Answer<Commit>
  /**
   * Moves one branch of the source's repository, only if it is still at `expected`, or absent without that.
   * Otherwise it is a `Conflict` with the code `moved`, and nothing was stored.
   */
  readonly push: (branch: string, commit: string, expected: string | undefined) => Answer<void>
}

/**
 * What Bitbucket's REST APIs cannot do, on mirrors of its repositories. A fetch that has begun goes on when its call
 * is interrupted or out of time, and a later call joins it. So a timeout around a method bounds only the wait.
 */
export class Git extends Context.Tag("bucketdive/Git")<
  Git,
  {
    /** Fails with `Unsupported` when git is missing, off or too old. */
    readonly version: Answer<string>
    /** Asks the server, with the caller's credential. */
    readonly connect: (repo: RepoAddress) => Answer<Remote>
    /** Whether `withHistory` would need no first fetch. */
    readonly hasHistory: (repo: RepoAddress) => Effect.Effect<boolean>
    /** Whether `withSnapshot` would need no first fetch. */
    readonly hasSnapshot: (repo: RepoAddress) => Effect.Effect<boolean>
    /** Waits for the fetches that have outlasted their calls. */
    readonly fetchesEnded: Effect.Effect<void>
    /** Fetches no history. `total` counts the files that match. */
    readonly grep: (
      at: RemoteCommit,
      grep: Grep,
    ) => Answer<{ readonly hits: ReadonlyArray<Hit>; readonly total: number }>
    /** Fetches what `grep` and `withSnapshot` need. */
    readonly fetchSnapshot: (at: RemoteCommit) => Answer<void>
    /** Fetches no history. */
    readonly withSnapshot: <A>(at: RemoteCommit, use: (snapshot: Snapshot) => Answer<A>) => Answer<A>
    /** If a mirror proves damaged, it is fetched anew and `use` runs again, so a push must be its last step. */
    readonly withHistory: <A, R>(
      sides: Sides,
      use: (history: History) => Effect.Effect<A, BucketdiveError, R>,
    ) => Effect.Effect<A, BucketdiveError, R>
    /** The same, but the history stays open until the scope closes, for a result that reads from it later. */
    readonly withOpenHistory: <A, R>(
      sides: Sides,
      use: (history: History) => Effect.Effect<A, BucketdiveError, R>,
    ) => Effect.Effect<A, BucketdiveError, R | Scope.Scope>
  }
>() {}
