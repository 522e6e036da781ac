// What a verdict says of changed code that is not known to have run.
import { joined } from "../../common/text.ts"
import { hashOf } from "../finding.ts"
import { editTextOf, type FileEdit } from "../frames.ts"
import type { Unproven } from "../verdict.ts"
import type { Route } from "./paths.ts"
import type { Removed } from "./removed.ts"
import { nameOfUnit } from "./units.ts"
import type { Unrun } from "./unrun.ts"

export interface Gaps {
  readonly unrun: ReadonlyArray<Unrun>
  readonly removed: ReadonlyArray<Removed>
  /** Changed files that could not be followed. */
  readonly unread: ReadonlyArray<{ readonly file: FileEdit; readonly why: string }>
  readonly filesCut: boolean
  readonly gitFailed: boolean
}

interface Item {
  readonly key: string
  readonly label: string
}

const shownNames = 8

export const firstNames = (names: ReadonlyArray<string>): string =>
  joined(names.slice(0, shownNames)) +
  (names.length > shownNames ? ` and ${names.length - shownNames} more` : "")

/** The id stays the same for as long as the same code is named, and is not changed. */
const group = (title: string, all: ReadonlyArray<Item>, remedy: string): ReadonlyArray<Unproven> => {
  const labels = [...new Set(all.map(({ label }) => label))]
  const id = `unrun-${hashOf(JSON.stringify(all.map(({ key }) => key).sort()))}`
  return all.length > 0 ? [{ id, text: `${title}: ${firstNames(labels)}`, remedy }] : []
}

const routeText = ({ verb, path }: Route) =>
  verb === "CONSUMER"
    ? `the listener of ${path.replaceAll("/", "") || "a queue"}`
    : joined([verb, path.replace(/\/+/g, "/").replace(/(?<=.)\/$/, "")], " ")

const unrunItem = ({ changed, route, why }: Unrun): Item => {
  const where = route && routeText(route)
  if (!("unit" in changed))
    return { key: `${changed.path} ${changed.edit}`, label: joined([changed.path, where]) }
  const { file, unit, branch } = changed
  const start =
    branch && why === "in a branch" ? branch.from + file.code.slice(branch.from).search(/\S/) : undefined
  const line = start === undefined ? unit.line : file.code.slice(0, start).split("\n").length
  const name = joined([unit.isGone && "what uses the removed", nameOfUnit(unit)], " ")
  return {
    key: `${file.path} ${name} ${unit.code}`,
    label: `${joined([name, where]) || "the code"} (${file.path}:${line})`,
  }
}

const removedItem = ({ path, route, unit }: Removed): Item => {
  const label = `${joined([route && routeText(route), unit && nameOfUnit(unit)])} (${path})`
  return { key: label, label }
}

const unreadItem = ({ file, why }: Gaps["unread"][number]): Item => ({
  key: `${file.path} ${editTextOf(file)}`,
  label: `${file.path} (${why})`,
})

export const unprovenIn = ({
  unrun,
  removed,
  unread,
  filesCut,
  gitFailed,
}: Gaps): ReadonlyArray<Unproven> => {
  const having = (why: Unrun["why"]) => unrun.filter((one) => one.why === why).map(unrunItem)
  return [
    ...group("Not called after the change", having("not called"), "Send calls that reach this code"),
    ...group(
      "Too few successful calls reach",
      having("too few calls"),
      "Send more, which neither fail nor only redirect",
    ),
    ...group(
      "Behind a branch or loop that no call is known to have entered",
      having("in a branch"),
      "Start a span there",
    ),
    ...group(
      "Spans do not show which conditions and loops were entered in",
      having("in a template's branch"),
      "Check those pages yourself",
    ),
    ...group(
      "No call is known to reach",
      having("unknown"),
      gitFailed
        ? "git could not search for its callers, and `bucketdive doctor` says why. Mend that"
        : "Give the function that runs it a span of its own name",
    ),
    ...group("Removed, though a client or a framework may need it", removed.map(removedItem), "Put it back"),
    ...group(
      "It is not known whether the changed code ran in",
      [
        ...unread.map(unreadItem),
        ...(filesCut ? [{ key: "", label: "files that Bitbucket did not list" }] : []),
      ],
      "Move those files to another pull request",
    ),
  ]
}
