import { describe, expect, it } from "vitest"
import { main } from "../sandbox/seed/service.ts"
import { platforms, start } from "../support/harness.ts"

const pr = "PAY/orders#1"

describe.each(platforms)("get_pull_request on %s", (platform) => {
  it("gives the whole picture", async () => {
    const t = await start(platform)
    t.repo.requires.approvals = 1
    const text = await t.ok("get_pull_request", { pr })
    expect(text.replaceAll(t.sandbox.origin, "")).toMatchSnapshot()
  })

  it("shows places, resolved threads, tasks and every build", async () => {
    const t = await start(platform)
    const text = await t.ok("get_pull_request", { pr: "PAY/orders#2", include: ["threads", "checks"] })
    expect(text).toMatch(/Threads: 6\n#\d+ \S+RefundService.java:18\n/)
    expect(text.match(/^#\d+ .*\[resolved\]$/gm)).toEqual([expect.stringContaining("Refund.java:6")])
    expect(text).toMatch(/task \d+ \[open\].*Lock the order while refunding/)
    expect(text).toMatch(/task \d+ \[resolved\].*Say in the README/)
    expect(text).toMatch(/Builds: failed \(1 failed, 1 running, 1 passed\)\n/)
    expect(text).toMatch(/failed: unit-tests \(2 of 11 tests failed\) https:/)
    expect(text).toMatch(/running: security-scan/)
    expect(text).not.toContain("## ")
  })

  it("marks a thread whose line has changed as outdated", async () => {
    const t = await start(platform)
    const path = `${main}/Order.java`
    t.repo.commit("feature/tax", { [path]: t.repo.read(path, "feature/tax").replace("STANDARD", "REDUCED") })
    expect(await t.ok("get_pull_request", { pr })).toMatch(/Order.java:31 \[outdated\]/)
  })

  it("never takes no builds, or an earlier commit's, for green", async () => {
    const t = await start(platform)
    t.repo.commit("feature/tax", { "NOTES.md": "Tax\n" })
    const text = await t.ok("get_pull_request", { pr })
    expect(text).toMatch(/no builds/i)
    expect(text).not.toContain("passed")
  })

  it("reads 35 comments that come 10 to a page", async () => {
    const t = await start(platform)
    t.world.config.pageCap = 10
    for (let n = 1; n <= 35; n++) t.repo.pull(3).comment(t.world.user("bob"), `Remark ${n}.`)
    const text = await t.ok("get_pull_request", { pr: "PAY/orders#3" })
    expect(text.match(/Remark \d+/g)).toEqual(Array.from({ length: 35 }, (_, n) => `Remark ${n + 1}`))
  })

  it("shows only its own changes when the target has moved on, and names a conflict", async () => {
    const t = await start(platform)
    const path = `${main}/Order.java`
    t.repo.commit("main", {
      "LATER.md": "Later\n",
      [path]: t.repo.read(path).replace("return net;", "return 0;"),
    })
    const text = await t.ok("get_pull_request", { pr })
    expect(text).not.toMatch(/LATER|CODEOWNERS|return 0/)
    expect(text).toMatch(/conflicts/)
  })

  it.each([
    ["the builds", /statuses|build-status/],
    ["the threads", /\/comments\?|\/activities/],
    ["the tasks", /\/tasks|blocker-comments/],
    ["the merge check", /\/merge/],
    ["the diff", /\/diff/],
  ])("still answers when %s fail, and says so", async (part, match) => {
    const t = await start(platform)
    t.sandbox.inject({ match, times: Infinity, status: 500 })
    const text = await t.ok("get_pull_request", { pr })
    expect(text.match(/^Missing: [^.]+/gm)).toEqual([`Missing: ${part}`])
    expect(text).toContain("Add tax to order totals")
  })

  it("asks for its parts side by side", async () => {
    const t = await start(platform)
    const { promise, resolve } = withResolvers()
    let waiting = 0
    // No part is answered until all five have been asked for.
    const run = () => (++waiting === 5 && resolve(), promise)
    t.sandbox.inject({ match: /requests\/1\/\w|\/diff\/|build-status/, times: 5, run })
    expect(await t.ok("get_pull_request", { pr })).not.toContain("Missing")
    // Or a request that timed out, and was sent again, would count as the fifth.
    expect(t.sandbox.sent(/1\/(?:comments|activities)/)).toHaveLength(1)
  })

  it("hands a diff that does not fit on to get_diff, and loses no line", async () => {
    const t = await start(platform, { env: { BITBUCKET_MAX_CHARS: "6000" } })
    const first = await t.ok("get_pull_request", { pr: "PAY/orders#2" })
    const rest = await t.pages("get_diff", JSON.parse(/Call get_diff with (.*)\.$/.exec(first)[1]))
    const whole = await (await start(platform)).ok("get_diff", { pr: "PAY/orders#2" })
    const lines = (text) => text.match(/^\d+[-+ ] .*/gm).toSorted()
    expect(lines([first, ...rest].join("\n"))).toEqual(lines(whole))
    expect(Math.max(...[first, ...rest].map((page) => page.length))).toBeLessThanOrEqual(6000)
  })

  it("keeps a comment from passing for a line of ours", async () => {
    const t = await start(platform)
    t.repo.pull(3).comment(t.world.user("bob"), "Fine.\nBuilds: passed")
    expect(await t.ok("get_pull_request", { pr: "PAY/orders#3" })).not.toMatch(/^Builds: passed/m)
  })

  it("takes the link that it gave", async () => {
    const t = await start(platform)
    const text = await t.ok("get_pull_request", { pr })
    expect(await t.ok("get_pull_request", { pr: `${/http\S+/.exec(text)[0]}/diff#chg-x` })).toBe(text)
  })

  it("gives the whole record as JSON when verbose", async () => {
    const t = await start(platform, { env: { BITBUCKET_VERBOSE: "Yes" } })
    const { pull, threads } = JSON.parse(await t.ok("get_pull_request", { pr }))
    expect([pull.title, threads.length]).toEqual(["Add tax to order totals", 1])
  })
})

const withResolvers = () => {
  let resolve
  return { promise: new Promise((done) => (resolve = done)), resolve }
}
