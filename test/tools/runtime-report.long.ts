import { describe, expect, it } from "vitest"
import { bean, http, map, method, sql } from "../sandbox/bitdive/agent.ts"
import { reportsOf } from "../sandbox/insight-state.ts"
import { harmlessFiles, minutesAgo, seedRuntime } from "../sandbox/seed/runtime.ts"
import { main } from "../sandbox/seed/service.ts"
import { platforms } from "../support/harness.ts"
import { recordLists, startRuntime } from "../support/runtime.ts"

describe.each(platforms)("publish_runtime_report on %s", (platform) => {
  it("puts both findings on the changed lines of the head commit, and replaces them next time", async () => {
    const t = await startRuntime(platform)
    const { harmless } = seedRuntime(t.world)
    const pull = t.repo.pull(harmless.pr.split("#")[1])
    await t.ok("publish_runtime_report", harmless)
    await t.ok("publish_runtime_report", harmless)

    expect(reportsOf(t.repo)).toMatchObject([{ commit: pull.head, result: "FAILED" }])
    const marked = ({ path, line, message }) => [
      t.repo.read(path, pull.head).split("\n")[line - 1].trim(),
      message,
    ]
    expect(reportsOf(t.repo)[0].annotations.map(marked)).toEqual([
      [
        expect.stringContaining("customers.findById"),
        expect.stringMatching(/^New N\+1: .*customers.*30 times/),
      ],
      [expect.stringContaining("record OrderDto"), expect.stringMatching(/no longer has OrderDto\.currency/)],
      [expect.stringContaining("customers.findById"), expect.stringMatching(/^Suspected: Slower: p50/)],
    ])

    t.store.traces.clear()
    for (const module of ["shop", "shop-fixed"]) recordLists(t, module)
    // These calls do not hold the look-up that the pull request puts in a loop.
    const fixed = { ...harmless, branch_module: "shop-fixed" }
    const accept = /unrun-\w+/.exec(await t.ok("publish_runtime_report", fixed))
    await t.ok("publish_runtime_report", { ...fixed, accept: [...accept] })
    expect(reportsOf(t.repo)).toMatchObject([{ result: "PASSED", annotations: [] }])
  })

  it("has no result while the verdict is inconclusive, and says what a pass leaves out", async () => {
    const t = await startRuntime(platform)
    const { control } = seedRuntime(t.world)
    expect(await t.ok("publish_runtime_report", control)).toContain("neither passed nor failed")
    expect(reportsOf(t.repo)[0].details).toMatch(
      /^Verdict: inconclusive\..* To settle it: .*at least 28 before/,
    )
    expect(["PASSED", "FAILED"]).not.toContain(reportsOf(t.repo)[0].result)

    t.store.traces.clear()
    for (const module of [control.module, control.branch_module]) recordLists(t, module)
    t.repo.commit("refactor/buyer-ids", { "pom.xml": "<project/>\n" })
    expect(await t.ok("publish_runtime_report", control)).toMatch(
      /: passed, 0 annotations.\nVerdict: no regression\. Compared 1 entry point of the service.*Not compared: 1 file not mapped/,
    )
  })

  it("publishes no recorded value", async () => {
    const t = await startRuntime(platform)
    const repeated = (make) => [1, 2, 3, 4, 5].map(make)
    const call = (result, steps) =>
      method("com.acme.orders.OrderService.listOrders", { type: "WEB_GET", args: ["zelda"], result }, steps)
    t.store.record(call(map({ zelda: 1, link: 2 }), []), { module: "old", at: minutesAgo(2) })
    const steps = [
      ...repeated((n) => sql(`select * from users where name='zelda' and id=${n}`)),
      ...repeated((n) => sql(`select * from a where name="zelda" and id=${n}`)),
      ...repeated((n) => sql(`select * from b where name='\\'zelda\\'' and id=${n}`)),
      ...repeated((n) => sql(`select * from c where name=$$zelda$$ and id=${n}`)),
      ...repeated((n) => sql(`GET session:zelda:${n}`)),
      ...repeated((n) => http("GET", `http://users/by-name/zelda/${n}`)),
      method("com.acme.orders.Mailer.send", { error: bean("a.Bounce", { message: "zelda@acme.example" }) }),
    ]
    t.store.record(call(map({ link: 2, zelda2: 1 }), steps), { module: "new", at: minutesAgo(1) })
    const given = { pr: t.propose(harmlessFiles), module: "old", branch_module: "new" }

    expect(await t.ok("get_runtime_impact", given)).toContain("zelda@acme.example")
    const text = await t.ok("publish_runtime_report", given)
    for (const said of [
      "users where name=? and id=?",
      "an HTTP GET from",
      "Bounce in Mailer.send, swallowed",
    ])
      expect(text).toContain(said)
    expect(text.match(/N\+1: a statement from/g)).toHaveLength(4)
    for (const { bytes } of t.sandbox.sent(/^(?:PUT|POST)/)) expect(String(bytes)).not.toContain("zelda")
  })

  it("publishes nothing when the branch is pushed to meanwhile", async () => {
    const t = await startRuntime(platform)
    const { harmless } = seedRuntime(t.world)
    t.sandbox.inject({
      match: /HeatMap/,
      run: () => t.repo.commit("refactor/order-list", { [`${main}/A.java`]: "" }),
    })
    expect(await t.error("publish_runtime_report", harmless)).toMatch(/^Conflict: The head of/)
    expect(reportsOf(t.repo)).toEqual([])
  })

  it("reports on a fork's commit in the fork, if the policy allows that repository", async () => {
    const arrange = async (env) => {
      const t = await startRuntime(platform, env)
      const fork = t.world.addRepo("WEB", "orders", { origin: t.repo, branches: new Map(t.repo.branches) })
      fork.commit("tidy", harmlessFiles)
      const { id } = t.repo.openPull({ title: "Tidy", source: "tidy", sourceRepo: fork })
      return { fork, ...(await t.call("publish_runtime_report", { pr: `PAY/orders#${id}` })) }
    }
    expect(reportsOf((await arrange({})).fork)).toHaveLength(1)
    const refused = await arrange({ BUCKETDIVE_REPOS: "PAY/*" })
    expect(refused.text).toMatch(/^Not permitted: The report belongs in the fork/)
    expect(reportsOf(refused.fork)).toEqual([])
  })
})
