import { campaign, seedsFromEnvironment } from "./campaign.ts"
import { runTwice } from "./run.ts"
import { writes } from "./writes.ts"

campaign(
  "a repeatable write that is called twice at once is stored once",
  runTwice,
  seedsFromEnvironment(writes.length),
  { table: true },
)
