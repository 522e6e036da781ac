// Whether changed code is known to have run, on real applications. bench/README.md has the method.
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Effect from "effect/Effect"
import { unitsAround } from "../src/domain/runtime/reach/units.ts"
import { unrunIn } from "../src/domain/runtime/reach/unrun.ts"
import { makeLimiter } from "../src/kit/limiter.ts"
import { makeSnapshot } from "../src/layers/git/snapshot.ts"
import { makeWorkspace } from "../src/layers/git/workspace.ts"
import { readCodeFile, readHead } from "../src/workflows/runtime/head.ts"

const { BENCH_APPS, BENCH_HALF = "held-out", BENCH_CASE } = process.env

const root = mkdtempSync(join(tmpdir(), "bucketdive-bench-"))
process.once("exit", () => rmSync(root, { recursive: true, force: true }))
const host = { program: "git", root, processors: makeLimiter({ perKey: 2 }) }

const json = (...path) => JSON.parse(readFileSync(join(BENCH_APPS, ...path), "utf8"))

const callOf = ({ verb, route, service = "app", statuses = [200] }) => ({
  root: {
    className: "",
    type: `WEB_${verb}`,
    methodName: `${verb} ${route}`,
    service,
    status: Math.min(...statuses),
  },
  steps: [],
})

const recordingOf = (routes) => ({ calls: routes.map(callOf), isJudged: () => true, recordsMethods: false })

/** Changes the code at one line, and gives a function that says whether some routes' calls would let it pass. */
const changeAt = async (app, commit, { file: path, line }) => {
  const source = readFileSync(join(BENCH_APPS, app, "src", path), "utf8")
  const file = await Effect.runPromise(readCodeFile(path, source))
  const lines = source.split("\n")
  const at = lines.slice(0, line).join("\n").trimEnd().length - lines[line - 1].trim().length
  const [around] = unitsAround(file.units, at)
  // A short handler is all on one line.
  const unit = around && !around.setsUp ? around : (file.units.findLast((one) => one.line === line) ?? around)
  // A change that is in no unit asks for no call.
  if (!unit) return () => true
  const changed = [{ file, unit }]
  const { head, isCut } = await makeWorkspace(host, [root, join(BENCH_APPS, app, "src/.git/objects")]).pipe(
    Effect.flatMap((workspace) =>
      readHead(makeSnapshot(workspace, commit), { files: [file], gone: [] }, (head) =>
        unrunIn(head)(changed, recordingOf([])),
      ),
    ),
    Effect.scoped,
    Effect.runPromise,
  )
  const unrun = unrunIn(head)
  return (routes) => unrun(changed, recordingOf(routes)).every(({ isOnlyLoaded }) => isOnlyLoaded && !isCut)
}

const placeOf = ({ file, line }) => `${file}:${line}`

/** At most so many of each application, evenly spaced. */
const sampleOf = (all, most = 25) => {
  const distinct = [...new Map(all.map((one) => [placeOf(one), one])).values()]
  return distinct.filter((_, at) => at % Math.ceil(distinct.length / most) === 0)
}

const measure = async (title, casesOf) => {
  if (!BENCH_APPS) return console.log(`${title}: not run, as it needs BENCH_APPS`)
  const total = { changes: 0, passed: 0, falselyPassed: 0 }
  for (const app of json("split.json")[BENCH_HALF].filter((name) => name === (BENCH_CASE ?? name))) {
    const table = json(app, "routes.json")
    for (const { place, all, others } of casesOf(app, table)) {
      const passes = await changeAt(app, table.commit, place)
      const wrong = others.find((one) => passes([one]))
      const [passed, falselyPassed] = [passes(all), wrong !== undefined || passes(others)]
      if (!passed) console.log(`  not passed: ${app} ${placeOf(place)} ${place.route ?? place.name}`)
      if (falselyPassed)
        console.log(`  FALSE PASS: ${app} ${placeOf(place)} on ${wrong?.verb} ${wrong?.route}`)
      total.changes++
      total.passed += Number(passed)
      total.falselyPassed += Number(falselyPassed)
    }
  }
  console.log(
    `${title}, ${total.changes} changed: ${total.passed} pass when all routes are called, and ${total.falselyPassed} when only other routes are`,
  )
}

await measure("Handlers", (_, { routes, otherRoutes = [] }) => {
  const all = [...routes, ...otherRoutes]
  return sampleOf(routes).map((place) => ({
    place,
    all,
    others: all.filter((one) => placeOf(one) !== placeOf(place)),
  }))
})

await measure("Other functions", (app, table) => {
  if (!existsSync(join(BENCH_APPS, app, "ran.json"))) return []
  const { routes } = json(app, "ran.json")
  const handlers = new Set(table.routes.map(placeOf))
  const ran = routes.flatMap(({ functions }) => functions).filter((one) => !handlers.has(placeOf(one)))
  return sampleOf(ran, 50).map((place) => ({
    place,
    all: routes,
    others: routes.filter(({ functions }) => functions.every((one) => placeOf(one) !== placeOf(place))),
  }))
})
