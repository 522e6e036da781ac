import { expect, it } from "vitest"
import { callOf, whyNot } from "./reach.ts"

const handlers = {
  js: (body) => `app.get("/a", (q, r) => {\n${body}\n})\n`,
  py: (body) => `@app.get("/a")\ndef a():\n${body.replace(/^/gm, "    ")}\n`,
  java: (body) => `class A { @GetMapping("/a") A a() {\n${body}\n} }\n`,
  kt: (body) => `class A {\n@GetMapping("/a")\nfun a() {\n${body}\n}\n}\n`,
  cs: (body) => `class A { [HttpGet("/a")] A One() {\n${body}\n} }\n`,
  go: (body) => `package a\nfunc main() { r.GET("/a", func() {\n${body}\n}) }\n`,
  php: (body) => `<?php\nclass A { #[Route('/a')] function a() {\n${body}\n} }\n`,
  rb: (body) => `get '/a' do\n${body}\nend\n`,
  rs: (body) => `#[get("/a")]\nfn a() {\n${body}\n}\n`,
}
const inHandler = (language, body, ...calls) =>
  whyNot({ [`a.${language}`]: handlers[language](body) }, ...calls)

it.each([
  ["js", "if (q.coupon) { old() }"],
  ["js", "if (q.coupon) x(); else old()"],
  ["js", "switch (q.kind) { case 1: old() }"],
  ["js", "try { x() } catch { old() }"],
  ["js", "r.send(q.csv ? old() : x())"],
  ["js", "r.send(cached ?? old())"],
  ["js", "if (cached) return r.send(cached)\nold()"],
  ["js", "db.find().catch((error) => { old() })"],
  ["js", "setTimeout(() => old(), day)"],
  ["java", "return find().orElseThrow(() -> old());"],
  ["kt", "q?.let {\nold()\n}"],
  ["py", "if a:\n    x()\nelif b:\n    old()"],
  ["py", "match a:\n    case 1:\n        old()"],
  ["py", "return old() if a else x()"],
  ["py", "if post:\n    if bad:\n        return BadRequest()\n    return x()\nold()"],
  ["java", "return switch (a) { case 1 -> old(); default -> x(); };"],
  ["kt", "when (a) {\n1 -> old()\n}"],
  ["kt", "if (a) {\nold()\n}"],
  ["cs", "if (a) { old(); }"],
  ["go", "switch {\ncase a:\nold()\n}"],
  ["go", "if err := x(); err != nil {\nold()\n}"],
  ["php", "if ($a) { old(); }"],
  ["rb", "old if a"],
  ["rs", "match a { 1 => old(), _ => x() }"],
])("does not know that an edit in a branch ran, in %s: %j", async (language, body) => {
  expect(await inHandler(language, body, "GET /a")).toEqual(["in a branch"])
})

it.each([
  ["js", "if (old(q)) { x() }"],
  ["js", "if (a) { x() }\nold()"],
  ["js", "try { old() } catch { x() }"],
  ["js", "if (!order) return r.status(404).end()\nold()"],
  ["js", "list.map((one) => { if (one) return 1 })\nold()"],
  ["js", "db.find().then((rows) => rows.map((row) => old(row)))"],
  ["js", "await db.transaction(async (tx) => { old() })"],
  ["java", "return all().stream().map(one -> old(one)).toList();"],
  ["rb", "all.each do |one|\nold\nend"],
  ["py", "if not order:\n    raise Missing()\nfor line in order:\n    old()"],
  ["py", "return x() if old() else y()"],
  ["go", "if err := old(); err != nil {\nx()\n}"],
  ["go", "if err != nil {\nc.JSON(500, nil)\nreturn\n}\nold()"],
  ["kt", "when (old()) {\n1 -> x()\n}"],
])("knows that each successful call comes to an edit in %s: %j", async (language, body) => {
  expect(await inHandler(language, body, "GET /a")).toEqual([])
})

it("does not know that a function ran which is called only in a branch", async () => {
  const sources = { "a.js": `function csv() { old() }\n${handlers.js("if (q.csv) csv()")}` }
  expect(await whyNot(sources, "GET /a")).toEqual(["in a branch"])
  expect(await whyNot(sources, "GET /b")).toEqual(["not called"])
})

it("takes a span that the branch starts as proof", async () => {
  const body = 'if (a) { tracer.startSpan("coupon"); old() } else { tracer.startSpan("plain") }'
  const withSpan = (methodName) => inHandler("js", body, callOf("GET /a", {}, [{ methodName }]))
  expect([await withSpan("plain"), await withSpan("coupon")]).toEqual([["in a branch"], []])
})
