import type { Change, Line, sidesOf } from "../code/source/changes.ts"
import { isTestFile } from "../review/review-order.ts"
import { type Blame, blameChange, blameStep, labelOfChange, lineNaming } from "./finding.ts"
import { handlerIn, lineWithRoute } from "./routes.ts"
import {
  flatten,
  type Frame,
  fullName,
  groupBy,
  methodOf,
  type Trace,
  type TraceStep,
} from "./trace/model.ts"
import { filesOf } from "./trace/stack.ts"

/** What a pull request does to a file, in any language. */
export interface FileEdit {
  readonly path: string
  /** Where it was, if it is moved. */
  readonly movedFrom?: string
  /** Its new version, as far as the diff shows it. */
  readonly lines: ReadonlyArray<Line>
  readonly added: ReadonlyArray<Line>
  readonly removed: ReadonlyArray<Line>
  /** Both versions whole, or why they are not known. */
  readonly sides: ReturnType<typeof sidesOf>
}

/** The same for as long as the pull request does the same to the file. */
export const editTextOf = ({ added, removed }: FileEdit): string =>
  JSON.stringify([added, removed].map((lines) => lines.map(({ text }) => text)))

interface Edits {
  readonly changes: ReadonlyArray<Change>
  readonly files: ReadonlyArray<FileEdit>
}

const atLine = ({ changes }: Edits, path: string, line: number | undefined, otherwise?: string): Blame => {
  const change = changes.find((one) => one.path === path && one.added.some((added) => added.line === line))
  return { place: { path, line }, in: change ? labelOfChange(change) : otherwise }
}

/** The innermost frame on an added line, or else in a changed method, or else in a changed file. */
const byFrames = (frames: ReadonlyArray<Frame>, edits: Edits): Blame | undefined => {
  const paths = edits.files.map(({ path }) => path)
  const own = frames.flatMap((frame) => {
    const [path, ...others] = filesOf(frame, paths)
    const file = edits.files.find((one) => one.path === path)
    return file && others.length === 0 ? [{ frame, file }] : []
  })
  const exact = own.find(({ frame, file }) => file.added.some(({ line }) => line === frame.line))
  if (exact) return atLine(edits, exact.file.path, exact.frame.line, exact.frame.methodName)
  const [change] = frames.flatMap(({ className, methodName = "" }) => {
    const method = /^lambda\$(.+)\$\d+$/.exec(methodName)?.[1] ?? methodName
    return edits.changes.filter((one) => one.className === className && one.method === method)
  })
  if (change) return blameChange(change)
  // A file at the root matches any file of its name. In Java, the methods that change are known, and none is here.
  const near = own.find(({ file }) => file.path.includes("/") && !file.path.endsWith(".java"))
  return near && atLine(edits, near.file.path, undefined, near.frame.methodName)
}

/** The one added line that names something. With several, the spans do not say which ran. */
const onlyLine = (edits: Edits, lineIn: (file: FileEdit) => Line | undefined): Blame | undefined => {
  const [only, ...others] = edits.files.flatMap((file) => {
    // A test names routes and methods too.
    const found = isTestFile(file.path) ? undefined : lineIn(file)
    return found ? [atLine(edits, file.path, found.line)] : []
  })
  return others.length === 0 ? only : undefined
}

const entryOf = (root: TraceStep) => `${methodOf(root).service ?? ""} ${fullName(methodOf(root))}`

const methodsIn = (steps: ReadonlyArray<TraceStep>) => steps.filter((step) => step.kind === "method")

/**
 * Ties a step to the pull request as far as spans allow: by a stack trace or a span's place in the code, by a changed
 * method that has a span, by an added line that calls a method which is new in the call, by an added line in the
 * route's handler, or by a new route.
 */
export const blameSpans = (edits: Edits, before: ReadonlyArray<Trace>) => {
  const usual = new Map(
    [...groupBy(before, ({ root }) => entryOf(root))].map(([entry, calls]) => [
      entry,
      new Set(calls.flatMap(({ steps }) => methodsIn(steps).map(fullName))),
    ]),
  )
  const entryPoints = [...new Set(before.map(({ root }) => root.methodName))]
  return (step: TraceStep): Blame => {
    const chain = [step]
    for (let at = step.parent; at; at = at.parent) chain.push(at)
    const root = methodOf(chain.at(-1) ?? step)
    const traced =
      byFrames(
        chain.flatMap(({ frames = [] }) => frames),
        edits,
      ) ?? blameStep(step, edits.changes)
    if (traced.place) return traced

    const known = usual.get(entryOf(root))
    const route = root.methodName
    if (!known) {
      return (
        onlyLine(edits, ({ added, removed }) =>
          lineWithRoute(removed, route) ? undefined : lineWithRoute(added, route),
        ) ?? {}
      )
    }
    const fresh = methodsIn(flatten(root)).filter(
      (call) => call.className !== "" && call.service === root.service && !known.has(fullName(call)),
    )
    const calling = ({ added }: FileEdit) =>
      fresh.flatMap(({ methodName }) => lineNaming(added, methodName) ?? [])[0]
    const others = entryPoints.filter((name) => name !== route)
    const handling = ({ lines, added }: FileEdit) => {
      const handler = new Set(handlerIn(lines, route, others).map(({ line }) => line))
      return added.find(({ line, text }) => handler.has(line) && text.trim() !== "")
    }
    return onlyLine(edits, calling) ?? onlyLine(edits, handling) ?? {}
  }
}
