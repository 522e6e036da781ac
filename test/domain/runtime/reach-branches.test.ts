import { expect, it } from "vitest"
import { callOf, whyNot, whyNotAfter } from "./reach.ts"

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
  ["rs", "let Some(b) = a else { old() };"],
  ["rb", "case a\nin [b]\nold\nend"],
  ["rb", "x rescue old"],
  ["rb", "@a ||= Order.old"],
  ["js", "cached ??= old()"],
  ["js", "const { page = old() } = q"],
  ["py", "assert page, old()"],
  ["js", "order?.lines.add(old())"],
  ["js", "q.done?.(old())"],
  ["kt", "order?.lines.add(old())"],
  ["cs", "order?.Lines.Add(old());"],
  ["php", "$order?->add(old());"],
  ["rb", "order&.old"],
  ["js", "try { return cached() } catch { x() }\nold()"],
  ["py", "try:\n    x()\nexcept KeyError:\n    return []\nold()"],
  ["py", "for one in all:\n    return one\nold()"],
])("does not know that an edit in a branch ran, in %s: %j", async (language, body) => {
  expect(await inHandler(language, body, "GET /a")).toEqual(["in a branch"])
})

it.each([
  ["js", "if (old(q)) { x() }"],
  ["js", "if (a) { x() }\nold()"],
  ["js", "try { old() } catch { x() }"],
  ["js", "if (!order) return r.status(404).end()\nold()"],
  ["js", "list.map((one) => { if (one) return 1 })\nold()"],
  ["js", "await db.transaction(async (tx) => { old() })"],
  ["py", "return x() if old() else y()"],
  ["go", "if err := old(); err != nil {\nx()\n}"],
  ["go", "if err != nil {\nc.JSON(500, nil)\nreturn\n}\nold()"],
  ["js", "db.find().then((rows) => old(rows))"],
  ["js", "db.query(sql, (err, rows) => { old() })"],
  ["js", "while (true) { old(); break }"],
  ["js", "do { old() } while (more)"],
  ["js", "old()?.save()"],
  ["js", "x(order?.total, old())"],
  ["js", "try { x() } catch (error) { return r.status(500).end() }\nold()"],
  ["py", "if not order:\n    raise Missing()\nold()"],
  ["go", "for {\nold()\n}"],
  ["rb", "x while old"],
  ["kt", "when (old()) {\n1 -> x()\n}"],
])("knows that each successful call comes to an edit in %s: %j", async (language, body) => {
  expect(await inHandler(language, body, "GET /a")).toEqual([])
})

it.each([
  ["js", "for (const one of all) old(one)"],
  ["js", "for (let at = 0; at < all.length; at += old()) { x() }"],
  ["js", "while (more()) { old() }"],
  ["js", "db.find().then((rows) => rows.map((row) => old(row)))"],
  ["py", "for line in order:\n    old()"],
  ["py", "while more():\n    old()"],
  ["py", "return [old(one) for one in all]"],
  ["py", "return sum(one for one in all if old(one))"],
  ["java", "for (A one : all) { old(); }"],
  ["java", "return all().stream().map(one -> old(one)).toList();"],
  ["java", "return jdbc.query(sql, (row, at) -> old(row));"],
  ["kt", "for (one in all) {\nold()\n}"],
  ["kt", "while (more) {\nold()\n}"],
  ["kt", "all.forEach {\nold()\n}"],
  ["cs", "foreach (var one in all) { old(); }"],
  ["cs", "return from one in all select old(one);"],
  ["go", "for _, one := range all {\nold()\n}"],
  ["php", "foreach ($all as $one) { old(); }"],
  ["rb", "all.each do |one|\nold\nend"],
  ["rb", "all.map { |one| old }"],
  ["rb", "old until done"],
  ["js", "for (const one of old()) { x() }"],
  ["py", "return [x(one) for one in old()]"],
  ["py", "for one in old():\n    x()"],
  ["java", "for (A one : old()) { x(); }"],
  ["kt", "for (one in old()) {\nx()\n}"],
  ["rb", "all.each(&:old)"],
  ["js", "all.map(old)"],
  ["py", "return map(old, all)"],
  ["java", "all.forEach(orders::old);"],
  ["java", "all.sort(comparing(Order::old));"],
  ["rs", "for one in all { old(); }"],
])("does not know that a loop had an item, in %s: %j", async (language, body) => {
  expect(await inHandler(language, body, "GET /a")).toEqual(["in a branch"])
})

it.each([
  ["a new `if`", "x()", "if (q.coupon) { boom() }\nx()", ["in a branch"]],
  ["a new `else`", "if (a) { x() }", "if (a) { x() } else { boom() }", ["in a branch"]],
  ["a new case", "switch (a) { case 1: x() }", "switch (a) { case 1: x(); case 2: boom() }", ["in a branch"]],
  ["a new `catch`", "x()", "try { x() } catch { boom() }", ["in a branch"]],
  ["a new loop", "x()", "x()\nfor (const one of all) load(one)", ["in a branch"]],
  ["a copy under a new condition", "if (a) x()", "if (a) x()\nif (b) x()", ["in a branch"]],
  ["a second copy", "if (a) x()", "if (a) x()\ny()\nif (a) x()", ["in a branch"]],
  ["swapped bodies", "if (a) x()\nif (b) y()", "if (a) y()\nif (b) x()", ["in a branch"]],
  ["another condition", "if (a) { x() }", "if (a && b) { x() }", []],
  ["another style", "if (a) x(\n'a',\n)\nelse y()", 'if (a) { x("a"); } else { y(); }', []],
  ["an object for a value", "if (a) x(id)", "if (a) x({ id })", ["in a branch"]],
  ["a removed branch", "if (a) { x() }\ny()", "y()", []],
  ["a comment between cases", "switch (a) { case 1: x() }", "y()\nswitch (a) { /* One */ case 1: x() }", []],
])("judges %s in a handler that was called", async (_, old, now, why) => {
  expect(await whyNotAfter({ "a.js": handlers.js(old) }, handlers.js(now), ["GET /a"])).toEqual(why)
})

it.each([
  ["js", "function all() { old() }", "for (const one of all()) x()"],
  ["py", "def all():\n    old()", "return [x(one) for one in all()]"],
  ["kt", "fun all() {\nold()\n}", "for (one in all()) {\nx()\n}"],
])("knows that a function ran which gives a loop its items, in %s", async (language, all, body) => {
  expect(await whyNot({ [`a.${language}`]: `${all}\n${handlers[language](body)}` }, "GET /a")).toEqual([])
})

it("does not know that a function ran which only a `map` is given", async () => {
  const sources = { "a.js": `function dto() { old() }\n${handlers.js("all().map(dto)")}` }
  expect(await whyNot(sources, "GET /a")).toEqual(["unknown"])
})

it.each([
  [
    "js",
    "all.map((one) => view(one.id))",
    "for (const row of all) views.push(view(row.id))\nconst views = []",
    true,
  ],
  ["js", "all.map((one) => one.id)", "all.map(({ id }) => id)", true],
  ["py", "out = []\nfor one in all:\n    out.append(view(one))", "return [view(row) for row in all]", true],
  ["js", "all.map((one) => { return one.id })", "all.map((one) => one.id)", true],
  ["js", "all.map((one) => { return one.id })", "all.map((one) => { one.id })", false],
  ["js", "all.map((one) => one.id)", "all.map((one) => { one.id })", false],
  ["js", "all.map((one) => one.id)", "all.map(({ ID }) => ID)", false],
  ["js", "for (const one of all) pay(one)", "for (const row of all) { pay(row) }", true],
  ["js", "for (const one of all) pay(one)", "for (const one in all) pay(one)", false],
  ["js", "for (const one of all) pay(one)", "for (const one of others) pay(one)", false],
  ["js", "all.some(isPaid)", "all.every(isPaid)", false],
  ["js", "all.some((one) => one.paid)", "all.every((one) => one.paid)", false],
  [
    "js",
    "for (const one of all) { await pay(one) }",
    "all.forEach(async (one) => { await pay(one) })",
    false,
  ],
  ["js", "all.map((one) => pay(one))", "const fee = 1\nall.map((one) => pay(one, fee))", false],
  ["js", "all.map((a, b) => pay(a, b))", "all.map((a, b) => pay(b, a))", false],
  ["js", "all.map((one) => ({ id: one.id }))", "all.map((one) => ({ ID: one.id }))", false],
  ["js", "all.map((one) => one.net + 1)", "all.map((row) => row.net - 1)", false],
  ["js", "all.map((one) => load(one))", "for (const one of all) { load(one); load(one) }", false],
  ["js", "all.map((one) => { save(one); log(one) })", "all.map((one) => { log(one) })", false],
  [
    "py",
    "a = b = 1\nx(a, b)\nfor one in all:\n    pay(a)",
    "a = b = 1\nx(a, b)\nfor one in all:\n    pay(b)",
    false,
  ],
  ["py", "return [one.name for one in all]", "return [one.owner.name for one in all]", false],
])("tells a loop in another form from new code, in %s: %j to %j", async (language, old, now, passes) => {
  const inFile = handlers[language]
  const why = await whyNotAfter({ [`a.${language}`]: inFile(old) }, inFile(now), ["GET /a"])
  expect(why).toEqual(passes ? [] : ["in a branch"])
})

it("takes a recorded method that only the branch calls as proof", async () => {
  const shop = (body) => `package a; class Shop { void pay() { ${body} } }`
  const parent = { kind: "method", className: "a.Shop", methodName: "pay" }
  const after = (body, caller = parent) => {
    const steps = [parent, { className: "a.Coupons", methodName: "redeem", parent: caller }]
    return whyNotAfter({ "Shop.java": shop("") }, shop(body), [callOf("GET /a", {}, steps)], true)
  }
  const body = "if (coupon) { coupons.redeem(); }"
  expect(await after(body)).toEqual([])
  expect(await after(`${body} coupons.redeem();`)).toEqual(["in a branch"])
  expect(await after(body, { ...parent, methodName: "refund" })).toEqual(["in a branch"])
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
