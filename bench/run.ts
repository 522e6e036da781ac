import { cpus, totalmem } from "node:os"
import { installRivals } from "./contenders.ts"
import { daemon, throughput } from "./daemon.ts"
import { cost, diff, latency, start } from "./rivals.ts"

const measures = {
  start,
  cost,
  latency,
  diff,
  daemon,
  throughput,
  abuse: () => import("./abuse.ts"),
  traces: () => import("./traces.ts"),
  runtime: () => import("./runtime.ts"),
  logs: async () => (await import("./logs.ts")).findCauses(),
  "huge-log": async () => (await import("./logs.ts")).readHugeLog(),
  "whose-fault": () => import("./whose-fault.ts"),
  verdict: () => import("./verdict.ts"),
  compare: () => import("./compare.ts"),
  "in-turn": () => import("./in-turn.ts"),
  reach: () => import("./reach.ts"),
  git: async (folder) => (await import("./git.ts")).git(folder),
  "code-owners": () => import("./code-owners.ts"),
  blame: () => import("./blame.ts"),
  "git-load": () => import("./git-load.ts"),
  review: async () => (await import("./review.ts")).review(),
  growth: () => import("./growth.ts"),
}

const asked = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(measures)
const unknown = asked.find((name) => !(name in measures))
if (unknown)
  throw new Error(`There is no measure "${unknown}". Choose from ${Object.keys(measures).join(", ")}.`)

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
)
const folder = installRivals()
for (const name of asked) await measures[name](folder)
