import { familyOf, languageOf } from "../../code/languages/index.ts"
import { foldersOf, sharedFolders } from "../../code/languages/modules.ts"
import { lineOf, type SourceFile, type Use, wordPattern } from "../../code/source/uses.ts"
import { memoized } from "../../common/memoized.ts"
import { isTestFile } from "../review-order.ts"
import { type ChangedName, isVisibleIn } from "./changed-names.ts"
import { isDefaultExport, type Withdrawal } from "./exports.ts"
import { matchImplementation } from "./implementations.ts"
import { useMatcher } from "./matching.ts"
import {
  type Located,
  onlyGainsOptions,
  type ParameterChanges,
  parameterChanges,
  signatureText,
  takes,
} from "./signature.ts"
import type { Certainty, Surroundings } from "./surroundings.ts"

export interface Place {
  readonly path: string
  readonly line: number
  readonly text: string
  readonly doubtful: boolean
  /** The target branch has gained it since the merge base, and the line is of the target. */
  readonly onTarget?: boolean
}

/** A changed name, and the places outside the diff that it reaches, the surest and nearest first. */
export interface Reach {
  /** With its type, such as `Order.total`. */
  readonly name: string
  /** Where it was declared. */
  readonly path: string
  readonly renamedTo?: string
  readonly movedTo?: string
  readonly withdrawn?: Withdrawal
  readonly signatures?: {
    readonly old: string
    readonly now?: string
    readonly parameters?: ParameterChanges
    /** It only gained parameters that a call may leave out. */
    readonly optional: boolean
  }
  readonly places: ReadonlyArray<Place>
  /** How many more files hold the word, and were not read. */
  readonly unread: number
}

export interface Impact {
  readonly leftBehind: ReadonlyArray<Reach>
  readonly notUpdated: ReadonlyArray<Reach>
  readonly alsoUsed: ReadonlyArray<Reach>
  /** Re-signed default exports. An import may call them anything, and only their own names were looked for. */
  readonly defaultExports: ReadonlyArray<string>
}

/** Sorts paths by how many folders lie between them and this one. Tests come after other code. */
export const byNearnessTo = (path: string): ((a: string, b: string) => number) => {
  const folders = foldersOf(path)
  const distance = (other: string) => {
    const others = foldersOf(other)
    const shared = sharedFolders(path, other)
    return other === path ? -1 : folders.length + others.length - 2 * shared + (isTestFile(other) ? 100 : 0)
  }
  // A sort asks about each path many times, and a common name is in thousands of files.
  const cached = memoized(distance)
  return (a, b) => cached(a) - cached(b)
}

export const canUse = (path: string, { old }: ChangedName): boolean => {
  const language = languageOf(path)
  return language !== undefined && familyOf(language) === familyOf(old.file.language)
}

/** What was read to find the uses of the changed names. */
export interface Evidence {
  /** The head's files that hold a changed name. */
  readonly files: ReadonlyArray<SourceFile>
  /** The target's files, each with only the uses that it has gained. */
  readonly gained: ReadonlyArray<SourceFile>
  /** The lines that the pull request touches, by file. */
  readonly touched: ReadonlyMap<string, ReadonlyArray<number>>
  /** The head's path of each renamed file. */
  readonly renamed: ReadonlyMap<string, string>
  readonly unread: (changed: ChangedName) => number
}

const surroundingsOf = (
  changed: ChangedName,
  files: ReadonlyArray<SourceFile>,
  evidence: Evidence,
): Surroundings => {
  const { name, owner, old, now, change } = changed
  const homePath = evidence.renamed.get(old.file.path) ?? old.file.path
  const isItself = ({ file, declaration }: Located) =>
    declaration.owners.at(-1) === owner &&
    (changed.withdrawn ? file.path === homePath : change !== "gone" && file.path === now?.file.path)
  const rivals = files
    .flatMap((file) =>
      file.declarations.filter((one) => one.name === name).map((declaration) => ({ file, declaration })),
    )
    .filter((one) => one.declaration.kind !== "constructor" && !isItself(one))
    .filter((one) => !one.file.language.folderPrivate || isVisibleIn(old.file.path, one))
  const home = evidence.files.find(({ path }) => path === homePath)
  const alias = wordPattern([`as ${name}`])
  const aliasedIn = files
    .filter(({ imports }) => imports.some((text) => alias.test(text)))
    .map(({ path }) => path)
  return { changed, files, rivals, home, aliasedIn, partly: evidence.unread(changed) > 0 }
}

/** Whether a use depends on the parameters or the body, which an import or the name of a type does not. */
const reachesCode = ({ old, kept }: ChangedName, use: Use) => {
  const { kind } = old.declaration
  if (use.inImport !== undefined) return false
  if (use.arguments === undefined) return kind === "function" || kind === "value"
  const count = use.arguments
  return kept.length === 0 || (takes(old, count) && !kept.some((overload) => takes(overload, count)))
}

const placesOf = (changed: ChangedName, evidence: Evidence) => {
  const { change, name, old, now } = changed
  const related = (all: ReadonlyArray<SourceFile>) => all.filter(({ path }) => canUse(path, changed))
  const files = related(evidence.files)
  const around = surroundingsOf(changed, files, evidence)
  const match = useMatcher(around)
  const isTouched = (path: string, first: number, last: number) =>
    evidence.touched.get(path)?.some((line) => first <= line && line <= last) ?? false
  const place = (file: SourceFile, line: number, certainty: Certainty): ReadonlyArray<Place> =>
    certainty ? [{ path: file.path, line, text: lineOf(file, line), doubtful: certainty === "doubtful" }] : []
  const usesIn = (file: SourceFile, keep: (use: Use) => boolean) =>
    file.uses
      .filter((use) => use.name === name && (change === "gone" || reachesCode(changed, use)) && keep(use))
      .flatMap((use) => place(file, use.line, match(file, use)))

  const uses = files.flatMap((file) =>
    usesIn(file, (use) => change === "gone" || !isTouched(file.path, use.line, use.end)),
  )
  if (change === "body") return { broken: [], reached: uses }

  const implementations = around.rivals
    .filter(({ file, declaration: { line } }) => change === "gone" || !isTouched(file.path, line, line))
    .flatMap((other) => place(other.file, other.declaration.line, matchImplementation(around, other)))
  if (change === "signature" && now && onlyGainsOptions(old, now))
    return { broken: [...uses, ...implementations], reached: [] }

  const gained = related(evidence.gained).flatMap((file) => usesIn(file, () => true))
  return {
    broken: [...uses, ...implementations, ...gained.map((one) => ({ ...one, onTarget: true }))],
    reached: [],
  }
}

const reachOf = (
  changed: ChangedName,
  places: ReadonlyArray<Place>,
  unread: number,
): ReadonlyArray<Reach> => {
  const { change, name, owner, old, now } = changed
  if (places.length === 0) return []
  const nearer = byNearnessTo(old.file.path)
  const isRenamed = now !== undefined && now.declaration.name !== old.declaration.name
  const once = new Map(places.map((one) => [[one.path, one.line, one.onTarget].join(), one]))
  return [
    {
      name: owner === undefined ? name : `${owner}.${name}`,
      path: old.file.path,
      renamedTo: change === "gone" && isRenamed ? now.declaration.name : undefined,
      movedTo: change === "gone" && !isRenamed ? now?.file.path : undefined,
      withdrawn: changed.withdrawn,
      signatures:
        change === "signature"
          ? {
              old: signatureText(old),
              now: now && signatureText(now),
              parameters: now && parameterChanges(old, now),
              optional: now !== undefined && onlyGainsOptions(old, now),
            }
          : undefined,
      places: [...once.values()].sort(
        (a, b) => Number(a.doubtful) - Number(b.doubtful) || nearer(a.path, b.path),
      ),
      unread,
    },
  ]
}

/** What surely breaks comes first, and calls that may go on working last. */
const rankOf = ({ signatures, places }: Reach) => (signatures?.optional ? 2 : 0) + Number(places[0]?.doubtful)

export const impactOf = (names: ReadonlyArray<ChangedName>, evidence: Evidence): Impact => {
  const all = names.map((changed) => ({
    changed,
    unread: evidence.unread(changed),
    ...placesOf(changed, evidence),
  }))
  const broken = (change: ChangedName["change"]) =>
    all
      .filter(({ changed }) => changed.change === change)
      .flatMap((one) => reachOf(one.changed, one.broken, one.unread))
      .sort((a, b) => rankOf(a) - rankOf(b))
  return {
    leftBehind: broken("gone"),
    notUpdated: broken("signature"),
    alsoUsed: all.flatMap((one) => reachOf(one.changed, one.reached, one.unread)),
    defaultExports: names
      .filter(
        ({ change, old, now }) =>
          change === "signature" && isDefaultExport(old) && !(now && onlyGainsOptions(old, now)),
      )
      .map(({ name }) => name),
  }
}
