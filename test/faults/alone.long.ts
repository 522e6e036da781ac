import { campaign, seedsFromEnvironment } from "./campaign.ts"
import { runAlone } from "./run.ts"
import { writes } from "./writes.ts"

campaign("a write keeps its promises under faults", runAlone, seedsFromEnvironment(writes.length), {
  table: true,
})
