import { Effect } from "effect"
import { changedIn } from "../../../src/domain/runtime/reach/changed.ts"
import { unrunIn } from "../../../src/domain/runtime/reach/unrun.ts"
import { readCodeFile } from "../../../src/workflows/runtime/head.ts"

const read = (path, source) => Effect.runPromise(readCodeFile(path, source))

export const callOf = (methodName, root = {}, below = []) => ({
  root: { className: "", methodName, type: `WEB_${methodName.split(" ")[0]}`, ...root },
  steps: below.map((step) => ({ kind: "method", className: "", parent: {}, ...step })),
})

/** Why the calls do not prove each change, when the first file becomes `edited`. A text is a route. */
export const whyNotAfter = async (sources, edited, calls, recordsMethods = false) => {
  const [[path, old]] = Object.entries(sources)
  const now = { ...sources, [path]: edited }
  const files = await Promise.all(Object.entries(now).map(([path, source]) => read(path, source)))
  const changed = changedIn(await read(path, old), files[0])
  const gone = changed.filter(({ unit }) => unit.isGone)
  const unrun = unrunIn({ files, gone, hasAllWith: () => true, wasSearched: () => true, routing: "all" })(
    changed,
    {
      calls: calls.map((call) => (typeof call === "string" ? callOf(call) : call)),
      isJudged: () => true,
      recordsMethods,
    },
  )
  return [...new Set(unrun.filter(({ isOnlyLoaded }) => !isOnlyLoaded).map(({ why }) => why))]
}

/** The same, when `old` becomes another word. */
export const whyNot = (sources, ...calls) =>
  whyNotAfter(sources, Object.values(sources)[0].replace(/\bold\b/, "boom"), calls)
