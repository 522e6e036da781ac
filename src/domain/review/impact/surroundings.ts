// What is known around a changed name, which every kind of match goes by.
import { type SourceFile, type Use, wordPattern } from "../../code/source/uses.ts"
import type { ChangedName } from "./changed-names.ts"
import type { Located } from "./signature.ts"

export type Certainty = "sure" | "doubtful" | undefined

/** What the head holds of a changed name. */
export interface Surroundings {
  readonly changed: ChangedName
  /** The files that were read, in languages that can use it. */
  readonly files: ReadonlyArray<SourceFile>
  /** The other declarations of the same name. */
  readonly rivals: ReadonlyArray<Located>
  /** Not every file that has the name was read, so there may be more rivals. */
  readonly partly: boolean
  /** The files that import or export something else under this name. */
  readonly aliasedIn: ReadonlyArray<string>
  /** The head's version of the file that declared it. */
  readonly home?: SourceFile
}

export const mentions = (text: string, name: string) => text.includes(name) && wordPattern([name]).test(text)

export const importOf = ({ imports }: SourceFile, name: string) =>
  imports.find((text) => mentions(text, name))

/** The import that gives a file this name, and does not only have it in its module's path or give it another. */
export const importBinding = ({ imports }: SourceFile, name: string): string | undefined =>
  imports.find((text) => mentions(text.replace(/["'].*["']|^from\s+\S+|\b\w+\s+as\b/g, ""), name))

/** Whether the name means something of the file's own at this place: a local variable, say. */
export const isShadowed = ({ uses }: SourceFile, use: Use) =>
  use.binds ||
  uses.some(
    (other) =>
      other.binds &&
      other.name === use.name &&
      other.qualifier === undefined &&
      other.within.at(-1) === use.within.at(-1),
  )
