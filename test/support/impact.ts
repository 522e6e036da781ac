import { repo } from "../git/support.ts"
import { start } from "./harness.ts"

let branches = 0

/** Commits `before` to main, and gives a call that reviews a pull request of `after`. */
export const pullOf = (t, before, after) => {
  const source = `impact-${branches++}`
  t.repo.commit("main", before)
  t.repo.commit(source, after, { from: "main" })
  const pr = t.repo.openPull({ title: "Change", source }).id
  return (more = {}) => t.ok("get_pull_request", { repo, pr, ...more })
}

export const impactOf = async (before, after) =>
  pullOf(await start("cloud"), before, after)({ include: ["impact"] })

export const placesIn = (text) => (text.match(/(?<=^ {2})\S+:\d+(?: \(doubtful\))?/gm) ?? []).toSorted()
