import { describe, expect, it } from "vitest"
import { gitRequests } from "../git/support.ts"
import { platforms, start } from "../support/harness.ts"
import { pullOf } from "../support/impact.ts"
import { python } from "../support/python-shop.ts"

const changed = {
  "shop/tax.py": "def total(net, country):\n    return net\n\ndef label():\n    return 'b'\n",
}

describe.each(platforms)("the impact on %s", (platform) => {
  it("names what is left behind, not updated and also used, and what the target has gained", async () => {
    const t = await start(platform)
    const review = pullOf(t, python, changed)
    t.repo.commit("main", { "shop/new.py": "from shop import tax\ntax.rate()\n" })
    expect(/^Impact[^]*?label: .*/m.exec(await review())?.[0])
      .toBe(`Impact, by names and imports, not by types:
Left behind: rate, removed from shop/tax.py
  shop/cart.py:1 from .tax import rate, total, label
  shop/cart.py:4 rate()
  shop/new.py:2 (new on the target branch) tax.rate()
Not updated: total (net) is now (net, country)
  shop/cart.py:5 total(1)
Also used in:
  label: shop/cart.py (2)`)
  })

  it("connects to a fetched repository while the pull request is read, and only once", async () => {
    const t = await start(platform)
    const review = pullOf(t, python, changed)
    await review()
    const before = gitRequests(t).length
    const connected = new Promise((resolve) =>
      t.sandbox.inject({ match: /^POST .*git-upload-pack/, run: resolve }),
    )
    t.sandbox.inject({ match: /^GET .*pull-?requests\/\d+$/, run: () => connected })
    expect(await review()).toContain("Left behind: rate")
    expect(gitRequests(t)).toHaveLength(before + 2)
  })

  it("starts no git for other files, for new ones, or unless it is included", async () => {
    const t = await start(platform)
    const text = await pullOf(
      t,
      { "a.swift": "1\n" },
      { "a.swift": "2\n", "b.md": "b\n", "c.py": "c = 1\n" },
    )()
    expect(text).toContain("Impact not checked: Swift\n")
    expect(await pullOf(t, python, changed)({ include: ["diff"] })).not.toContain("Impact")
    expect(gitRequests(t)).toEqual([])
  })
})

it("gives all else without git", async () => {
  const t = await start("cloud", { env: { BUCKETDIVE_GIT: "off" } })
  expect(await pullOf(t, python, changed)()).toMatch(/Missing: the impact\.[^]*## shop\/tax\.py/)
})

it("waits 3 s for a first fetch, which goes on", async () => {
  const t = await start("datacenter")
  const review = pullOf(t, python, changed)
  t.sandbox.inject({ match: /^POST .*git-upload-pack/, skip: 1, delay: 20_000 })
  const before = t.clock.now()
  expect(await review()).toMatch(/Impact is not checked yet[^]*## shop\/tax\.py/)
  expect(t.clock.now() - before).toBeLessThan(5_000)
  await t.clock.sleep(30_000)
  expect(await review()).toContain("Left behind: rate")
})

it("finds a use in each language, and no namesake, comment or string", async () => {
  const t = await start("datacenter")
  const cases = [
    [
      "j/A.java",
      "package j;\nclass A { GONE }",
      "int oldJava() { return 1; }",
      "j/B.java",
      "package j;\nclass B { int f(A a) { return a.oldJava(); } }",
    ],
    ["k/A.kt", "package k\nGONE\n", "fun oldKotlin() = 1", "k2/B.kt", "package k2\nimport k.oldKotlin\n"],
    ["t/a.ts", "GONE\nexport {}", "export const oldTs = 1", "t/b.tsx", '\nimport { oldTs } from "./a.js"'],
    ["s/a.js", "GONE\n", "exports.oldJs = () => 1", "s/b.js", '\nconst { oldJs } = require("./a")'],
    [
      "g/a.go",
      "package g\nGONE\n",
      "func OldGo() {}",
      "m/b.go",
      'package m; import "x.example/r/g"\nfunc f() { g.OldGo() }',
    ],
    [
      "c/A.cs",
      "class A { GONE }",
      "public static int OldCs => 1;",
      "c/B.cs",
      "\nclass B { int n = A.OldCs; }",
    ],
    [
      "p/A.php",
      "<?php\nclass A { GONE }",
      "function oldPhp() {}",
      "p/B.php",
      "<?php\nfunction f(A $a) { $a->oldPhp(); }",
    ],
    ["r/a.rb", "class Aa\nGONE\nend\n", "def self.old_ruby?; end", "r/b.rb", "\nAa.old_ruby?\n"],
    ["src/a.rs", "GONE\n", "pub fn old_rust() {}", "src/b.rs", "\nuse crate::a::old_rust;\n"],
  ]
  const filesWith = (gone) =>
    cases.map(([path, text, declaration]) => [path, text.replace("GONE", gone ? "" : declaration)])
  const text = await pullOf(
    t,
    Object.fromEntries([
      ...filesWith(false),
      ...cases.map(([, , , path, use]) => [path, use]),
      ["t/quiet.ts", 'import { oldTs } from "library"\n// oldJs\nf("oldJs", oldTs)'],
    ]),
    Object.fromEntries(filesWith(true)),
  )({ include: ["impact"] })
  expect(text.match(/^ {2}\S+:\d+(?: \(doubtful\))?/gm).toSorted()).toEqual(
    cases.map(([, , , path]) => `  ${path}:2`).toSorted(),
  )
})

it("names an implementation that is not updated, a moved class, and a doubtful match", async () => {
  const t = await start("cloud")
  const text = await pullOf(
    t,
    {
      "a/Pay.java": "package a;\ninterface Pay {\n void charge(int n);\n void refundAll();\n}\n",
      "a/Card.java": "package a;\nclass Card implements Pay {\n public void charge(int n) {}\n Money m;\n}\n",
      "a/Money.java": "package a;\npublic class Money {}\n",
      "b/Till.java": "package b;\nclass Till { void f() { find().refundAll(); } }\n",
    },
    {
      "a/Pay.java": "package a;\ninterface Pay {\n void charge(long n);\n}\n",
      "a/Money.java": null,
      "m/Money.java": "package m;\npublic class Money {}\n",
    },
  )()
  expect(text).toContain("Not updated: Pay.charge void (int n) is now void (long n)\n  a/Card.java:3 public")
  expect(text).toContain(
    "Left behind: Money, moved from a/Money.java to m/Money.java\n  a/Card.java:4 Money m;",
  )
  expect(text).toContain("b/Till.java:2 (doubtful)")
})
