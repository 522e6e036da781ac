import { readFileSync } from "node:fs"
import { describe, expect, it } from "vitest"
import { seedRecordedShop } from "../../shop/capture.ts"
import { expected } from "../../shop/expected.ts"
import { startJaeger } from "../../support/spans.ts"

const startShop = async (platform = "datacenter") => {
  const t = await startJaeger(platform)
  return { ...t, shop: seedRecordedShop(t.world) }
}

const has = (name) => (trace) => trace.spans.some(({ operationName }) => operationName === name)
const threw = ({ spans }) => spans.some(({ logs }) => logs.length > 0)
const steady = (text) => text.replace(/\b[\da-f]{32}\b/g, "<id>").replace(/\b[\da-f]{12}\b/g, "<commit>")

describe("a real capture of a Spring Boot service", () => {
  it("judges four pull requests at once, each from its address alone", async () => {
    const { ok, shop } = await startShop()
    const texts = await Promise.all(
      Object.keys(expected.java.impact).map((name) => ok("get_runtime_impact", { pr: shop[name].pr })),
    )
    Object.values(expected.java.impact).forEach((patterns, at) =>
      patterns.forEach((one) => expect(texts[at]).toMatch(one)),
    )
    await expect(steady(texts.join("\n\n"))).toMatchFileSnapshot("./snapshots/shop.txt")
  })

  it("says the same through /api/v3", async () => {
    const { ok, shop, store } = await startShop()
    store.version = "next"
    const text = steady(await ok("get_runtime_impact", { pr: shop.exception.pr }))
    expect(readFileSync(new URL("./snapshots/shop.txt", import.meta.url), "utf8")).toContain(text)
  })

  it("publishes a failed report with the line on Cloud, and no message of the exception", async () => {
    const { ok, shop, sandbox } = await startShop("cloud")
    const text = await ok("publish_runtime_report", { pr: shop.exception.pr })
    expect(text).toMatch(/: failed, 1 annotation\./)
    expect(text).toContain(
      "high src/main/java/com/acme/shop/OrderService.java:26: New error: NullPointerException",
    )
    expect(JSON.stringify(sandbox.sent(/^(PUT|POST)/).map(({ json }) => json))).not.toContain("toUpperCase")
  })

  it("finds the slowdown, but no line, when its method has no span", async () => {
    const { ok, shop, store } = await startShop()
    for (const trace of store.traces.filter(has("OrderService.place"))) {
      const place = trace.spans.find(({ operationName }) => operationName === "OrderService.place")
      trace.spans = trace.spans.filter((span) => span !== place)
      for (const span of trace.spans)
        if (span.references[0]?.spanID === place.spanID) span.references = place.references
    }
    expect(await ok("get_runtime_impact", { pr: shop.slowdown.pr })).toMatch(
      /^Verdict: regression[^]*Slower: .*\n {2}through POST \/orders; not traced to a changed line/,
    )
  })

  it("lists, reads, compares and locates its calls", async () => {
    const { ok, shop } = await startShop()
    const [before, after] = [shop.main, shop.nPlusOne].map(
      ({ traces }) => traces.find(has("GET /orders")).traceID,
    )
    const failed = shop.exception.traces.find(threw).traceID
    const texts = [
      await ok("get_trace_overview", { call_id: `http://jaeger.internal/trace/${after}?uiFind=x` }),
      await ok("analyze_trace", { call_id: after }),
      await ok("compare_traces", { before_call_id: before, after_call_id: after }),
      await ok("analyze_trace", { call_id: failed }),
      await ok("locate_trace_source", { call_id: failed, repo: "PAY/shop" }),
      await ok("list_recent_calls", { service_name: "Shop", limit: 3 }),
    ]
    expect(texts[4]).toContain(`at ${shop.exception.commit.slice(0, 12)}. That is the commit that ran.`)
    const text = steady(texts.join("\n\n")).replace(
      /\d{4}-\d\d-\d\dT[\d:.]+Z|http:\/\/127\S+|cursor\W+[\w-]+/g,
      "<…>",
    )
    await expect(text).toMatchFileSnapshot("./snapshots/calls.txt")
  })
})

describe.each(["python", "node"])("a real capture of a service in %s", (language) => {
  it("finds the N+1 and the exception, each with its line", async () => {
    const { ok, world } = await startJaeger()
    const shop = seedRecordedShop(world, language)
    const { impact, repeat, origin } = expected[language]
    const texts = []
    for (const name of ["nPlusOne", "exception"]) {
      texts.push(await ok("get_runtime_impact", { pr: shop[name].pr }))
      for (const pattern of impact[name]) expect(texts.at(-1)).toMatch(pattern)
    }
    const [looping, failed] = texts.map((text) => /after (\w+)$/m.exec(text)[1])
    texts.push(
      await ok("analyze_trace", { call_id: looping }),
      await ok("locate_trace_source", { call_id: failed, repo: shop.exception.pr.split("#")[0] }),
    )
    expect(texts.slice(2)).toEqual([expect.stringMatching(repeat), expect.stringMatching(origin)])
    expect(texts[0]).not.toContain("not mapped")
  })
})
