import { describe, expect, it } from "vitest"
import { platforms } from "../../support/harness.ts"
import { query, request } from "../../support/spans.ts"
import { many, one, revision, startApi } from "./python-service.ts"

describe.each(platforms)("finding a pull request's calls on %s", (platform) => {
  it("finds a service of another name, and takes the merge base though the target has moved", async () => {
    const { repo, base, head, run, impact } = await startApi(platform)
    const tip = repo.commit("main", { "app/other.py": "x = 1\n" })
    run(revision(base), { service: "checkout" })
    run(revision(tip), { service: "checkout", below: many })
    run(revision(head), { service: "checkout", below: many })
    run(revision("f".repeat(40)), { service: "api", status: 500, count: 3 })
    const text = await impact()
    expect(text).toMatch(
      /^Verdict: regression\. 1 finding\. Compared 1 entry point of the service, in 45 calls before/,
    )
    expect(text).toContain(`of checkout at ${base.slice(0, 12)} (before) and ${head.slice(0, 12)} (after)`)
  })

  it("publishes a pass for a finding that is accepted, and says so", async () => {
    const { base, head, run, impact, ok, error } = await startApi(platform)
    run(revision(base))
    run(revision(head), { below: many })
    const [id] = /n1-\w+/.exec(await impact())
    const publish = (accept, call = ok) => call("publish_runtime_report", { pr: "PAY/api#1", accept })
    expect(await publish(["sql-00000000"])).toMatch(/: failed[^]*no finding has the id: sql-00000000/)
    expect(await publish([` ${id.toUpperCase()}`])).toMatch(
      new RegExp(
        `: passed.*\\nVerdict: no regression. 1 accepted change.* Accepted .id ${id}.: New N.*\\n- low.*Accepted: `,
      ),
    )
    expect(await publish(["all"], error)).toContain("must be a finding's id")
  })

  it.each([
    ["squash", 0],
    ["rebase_fast_forward", 2],
  ])("compares what a %s left with the target before it", async (strategy, more) => {
    const { ok, repo, run, impact } = await startApi(platform)
    for (let at = 0; at < more; at++) repo.commit("change", { "app/more.py": `x = ${at}\n` })
    // It has the same message as the pull request's own commits.
    const before = repo.commit("main", { "app/other.py": "x = 1\n" })
    await ok("merge_pull_request", {
      pr: "PAY/api#1",
      expected_commit: repo.branches.get("change"),
      strategy,
    })
    run(revision(before))
    run(revision(repo.branches.get("main")), { below: many })
    expect(await impact()).toMatch(new RegExp(`^Verdict: regression[^]*${before.slice(0, 12)} \\(before`))
  })
})

describe("finding a pull request's calls", () => {
  it.each([
    ["a short hash in service.version", (commit) => ({ "service.version": commit.slice(0, 7) })],
    ["a version that ends in one", (commit) => ({ "service.version": `v1.4.0-3-g${commit.slice(0, 9)}` })],
    [
      "the older attribute",
      (commit) => ({ "vcs.repository.ref.revision": commit, "service.version": "1.0" }),
    ],
  ])("reads %s, though other calls are newer", async (_, resource) => {
    const { base, head, run, impact } = await startApi()
    run(resource(base))
    run(resource(head))
    run(resource("e".repeat(40)), { count: 12, from: Date.now() - 5_000, status: 500 })
    expect(await impact()).toMatch(/^Verdict: no regression\./)
  })

  it("only suspects a difference from a commit that is not the merge base", async () => {
    const { repo, base, head, run, impact } = await startApi()
    run(revision(repo.commit("main", { "app/other.py": "x = 1\n" })))
    run(revision(head), { below: many })
    const text = await impact()
    expect(text).toMatch(/^Verdict: inconclusive\. 1 suspicion\./)
    expect(text).toContain(`run the merge base with OTEL_RESOURCE_ATTRIBUTES=vcs.ref.head.revision=${base}`)
  })

  it("says what to set, at each step towards a verdict", async () => {
    const { base, head, run, impact } = await startApi()
    const set = (commit) => `OTEL_RESOURCE_ATTRIBUTES=vcs.ref.head.revision=${commit}`
    const says = async (...parts) => {
      const text = await impact()
      expect(text).toMatch(/^Verdict: inconclusive\./)
      for (const part of parts) expect(text).toContain(part)
    }
    await says("No service in Jaeger has a call of the head", set(head))
    run({ "service.version": "1.4.0" }, { count: 2 })
    await says("The spans of api do not say which commit ran", set(head), "deployed_at")
    run(revision("e".repeat(40)), { count: 2 })
    await says("its latest ran eeeeeeeeeeee", set(head))
    run(revision(head))
    await says("api has no call of the base", set(base))
    run(revision(base))
    expect(await impact()).toMatch(/^Verdict: no regression\./)
  })

  it("splits by deployed_at where spans carry no commit, and refuses what is BitDive's", async () => {
    const { run, impact, error } = await startApi()
    const deployed = Date.now() - 300_000
    run({}, { from: deployed - 60_000 })
    run({}, { from: deployed, below: many })
    expect(await impact({ deployed_at: new Date(deployed).toISOString() })).toMatch(/^Verdict: regression\./)
    expect(await error("get_runtime_impact", { pr: "PAY/api#1", module: "shop" })).toContain(
      "BitDive is not configured",
    )
    expect(await error("get_runtime_impact", { pr: "PAY/api#1", service: "apy" })).toContain(
      "The nearest are api.",
    )
  })

  it("compares every service that runs the head, or the one that is named", async () => {
    const { base, head, run, impact } = await startApi()
    for (const service of ["api", "worker"]) run(revision(base), { service })
    run(revision(head), { service: "api" })
    run(revision(head), { service: "worker", below: many })
    expect(await impact()).toMatch(/^Verdict: regression\. 1 finding\. Compared 2 entry points/)
    expect(await impact({ service: "API" })).toMatch(/^Verdict: no regression\./)
  })

  it("does not pass while a service could not be searched", async () => {
    const { base, head, run, impact, sandbox } = await startApi()
    for (const commit of [base, head]) run(revision(commit))
    run(revision(head), { service: "worker", count: 1 })
    sandbox.inject({ match: /traces\?service=worker/, status: 500, times: Infinity })
    expect(await impact()).toMatch(/^Verdict: inconclusive[^]*1 of Jaeger's 2 services were not searched/)
  })

  it("sees a quiet entry point behind a busy one", async () => {
    const { base, head, run, impact } = await startApi()
    for (const commit of [base, head]) {
      run(revision(commit), { route: "/export", below: commit === head ? many : one })
      run(revision(commit), { count: 400, from: Date.now() - 100_000, below: [] })
    }
    expect(await impact()).toMatch(
      /^Verdict: regression[^]*through GET \/export[^]*has more calls in that time/,
    )
  })

  it("leaves an N+1 in a service that it calls to that service", async () => {
    const { base, head, run, impact } = await startApi()
    const calling = (below) => [
      {
        name: "GET",
        kind: "client",
        ms: 12,
        tags: { "http.method": "GET", "http.url": "http://stock/items", "http.status_code": 200 },
        below: [request("/items", { service: "stock", resource: {}, ms: 10, below })],
      },
    ]
    run(revision(base), { below: calling(one) })
    run(revision(head), { below: calling(many) })
    expect(await impact()).toMatch(/^Verdict: no regression\./)
  })

  it("takes the base's calls from the head's environment", async () => {
    const { base, head, run, impact } = await startApi()
    const on = (commit, name) => ({ ...revision(commit), "deployment.environment.name": name })
    run(on(base, "production"), { count: 120, ms: 5 })
    for (const commit of [base, head]) run(on(commit, "preview"))
    expect(await impact()).toMatch(/^Verdict: no regression\..* in 45 calls before and 45 after/)
  })

  it.each([
    [
      "lost spans",
      "some of their spans have not arrived",
      () => ({ below: [query("select 1", { parent: "b".repeat(16) })] }),
    ],
    [
      "no route",
      "their spans name no route",
      (at) => ({ name: "GET", tags: { "http.route": undefined, "url.path": ["/a", "/b"][at % 2] } }),
    ],
  ])("does not pass with many calls that have %s", async (_, why, spoil) => {
    const { base, head, run, send, impact } = await startApi()
    for (const commit of [base, head]) run(revision(commit))
    send(20, (at) => request("/orders", { resource: revision(head), ...spoil(at) }))
    expect(await impact()).toMatch(
      new RegExp(`^Verdict: inconclusive[^]*Left out 20 calls of api, as ${why}`),
    )
  })

  it("points at a line of Python through its traceback, and shows that code", async () => {
    const { base, head, run, impact, ok } = await startApi()
    const stack = `Traceback (most recent call last):
  File "/usr/lib/python3.11/site-packages/flask/app.py", line 917, in dispatch_request
  File "/srv/app/orders.py", line 4, in orders
    return rows[0].name
IndexError: list index out of range`
    run(revision(base))
    const [id] = run(revision(head), {
      status: 500,
      exception: ["IndexError", "list index out of range", stack],
    })
    expect(await impact()).toMatch(
      /New error: IndexError .*\n {2}at app\/orders\.py:4 in orders, through GET \/orders/,
    )
    expect(await ok("locate_trace_source", { call_id: id, repo: "PAY/api" })).toMatch(
      /app\/orders\.py:1-4, call on line 4 [^]*\n4 {5}return rows\[0\]\.name/,
    )
  })

  it("passes a new route, but not an old one that has no calls before", async () => {
    const { repo, base, run, impact } = await startApi()
    const head = repo.commit("change", {
      "app/export.py": '@app.get("/export/<int:year>")\ndef export(year): ...\n',
      "app/test_export.py": 'client.get("/export/<int:year>")\n',
    })
    for (const commit of [base, head]) run(revision(commit))
    run(revision(head), { route: "/export/<int:year>" })
    expect(await impact()).toMatch(/^Verdict: no regression\./)
    run(revision(head), { route: "/refunds" })
    expect(await impact()).toMatch(/^Verdict: inconclusive[^]*GET \/refunds needs/)
  })

  it("with BitDive too, uses Jaeger once it has the head", async () => {
    const { base, head, run, impact } = await startApi("datacenter", { bitdive: true })
    expect(await impact()).toMatch(/No service in Jaeger has a call of the head[^]*BitDive does not record/)
    for (const commit of [base, head]) run(revision(commit))
    expect(await impact()).toMatch(/^Verdict: no regression\./)
    expect(await impact({ module: "shop" })).toContain("in module shop")
  })
})
