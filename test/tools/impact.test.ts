import { describe, expect, it } from "vitest"
import { gitRequests, repo } from "../git/support.ts"
import { platforms, start } from "../support/harness.ts"
import { python } from "../support/python-shop.ts"

let branches = 0

/** Commits `before` to main, and gives a call that reviews a pull request of `after`. */
const pullOf = (t, before, after) => {
  const source = `impact-${branches++}`
  t.repo.commit("main", before)
  t.repo.commit(source, after, { from: "main" })
  const pr = t.repo.openPull({ title: "Change", source }).id
  return (more = {}) => t.ok("get_pull_request", { repo, pr, ...more })
}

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

const impactOf = async (before, after) => pullOf(await start("cloud"), before, after)({ include: ["impact"] })
const placesIn = (text) => (text.match(/(?<=^ {2})\S+:\d+(?: \(doubtful\))?/gm) ?? []).toSorted()

describe("hidden breaks", () => {
  it("finds a removed member that is used without parentheses", async () => {
    const text = await impactOf(
      {
        "r/a.rb": "class Acct\n  def total_due\n    1\n  end\n  def ok?\n    2\n  end\nend\n",
        "r/b.rb": "def f(acct)\n  acct.total_due\n  Acct.new.ok?\n  Other.new.ok?\nend\n",
        "p/k.py":
          "class Order:\n    @property\n    def grand_total(self):\n        return 1\n    def net_total(self):\n        return 1\n",
        "p/u.py": "def f(cart):\n    return cart.order.grand_total\nrow.net_total\n",
      },
      { "r/a.rb": "class Acct\nend\n", "p/k.py": "class Order:\n    pass\n" },
    )
    expect(placesIn(text)).toEqual(["p/u.py:2 (doubtful)", "r/b.rb:2 (doubtful)", "r/b.rb:3"])
  })

  it("tells apart Python's modules of one name by the package that they are imported from", async () => {
    const view = "def index(request):\n    pass\n"
    const text = await impactOf(
      {
        "site/blog/views.py": view,
        "site/blog/urls.py": "from . import views\nurls = [views.index]\n",
        "site/shop/views.py": view,
        "site/shop/urls.py": "from . import views\nurls = [views.index]\n",
        "site/urls.py":
          "from site.blog import views as blog\nfrom site.shop import views\nblog.index\nviews.index\n",
      },
      { "site/blog/views.py": "x = 1\n" },
    )
    expect(text.match(/^ {2}\S+:\d/gm)).toEqual(["  site/blog/urls.py:2", "  site/urls.py:3"])
  })

  it("finds a lost export and a dropped re-export, and none that is offered in another way", async () => {
    const text = await impactOf(
      {
        "t/a.ts":
          "export function beta() {}\nexport const kept = 1\nexport default function main2() {}\nbeta()\n",
        "c/card.ts": "export function Card() {}\n",
        "c/index.ts": "export { Card } from './card'\n",
        "c/u.ts": "import { Card } from '.'\n",
        "t/b.ts": "export const gamma = 1\n",
        "t/index.ts": "export { gamma, gamma as delta } from './b'\n",
        "t/u.ts":
          "import { beta, kept } from './a'\nimport { delta } from '.'\nimport { gamma } from './b'\nimport main2 from './a'\n",
        "p/__init__.py": "from . import inner\n",
        "p/inner.py": "def pub_fn():\n    pass\ndef starred():\n    pass\n",
        "p/api.py": "from .inner import pub_fn\nYY = 1\n",
        "p/all.py": "from .inner import starred\n",
        "p/u.py": "from p.api import pub_fn\nfrom p import inner\nfrom p.all import starred\n",
        "p/v.py": "from p.inner import pub_fn\nfrom p.api import YY\n",
      },
      {
        "t/a.ts": "function beta() {}\nconst kept = 1\nfunction main2() {}\nbeta()\nexport { kept }\n",
        "c/card.ts": "function Card() {}\nexport default memo(Card)\n",
        "c/index.ts": "export { default as Card } from './card'\n",
        "t/index.ts": "export {}\n",
        "p/__init__.py": "ZZ = 1\n",
        "p/api.py": "YY = 1\n",
        "p/all.py": "from .inner import *\n",
      },
    )
    expect(placesIn(text)).toEqual(["p/u.py:1", "t/u.ts:1", "t/u.ts:2", "t/u.ts:4"])
    expect(text).toContain("Left behind: beta, no longer exported by t/a.ts")
    expect(text).toContain("Left behind: pub_fn, no longer re-exported by p/api.py")
  })

  it("counts Go's grouped parameters, and finds a common name's users among many namesakes", async () => {
    const namesakes = Array.from({ length: 70 }, (_, n) => [
      `db/other${n}/a.go`,
      `package other${n}\nvar e = errors.New("a")\n`,
    ])
    const store = (name, bucket) =>
      `package store\nfunc New(${name} string) {}\nfunc (c *Client) DropBucket(${bucket} string) {}\n`
    const text = await impactOf(
      {
        ...Object.fromEntries(namesakes),
        "db/store/a.go": store("name", "org, id"),
        "db/store/a_test.go": 'package store\nfunc f() { New("a") }\n',
        "cmd/app/main.go": 'package main\nimport "x.example/db/store"\nfunc f() { store.New("a") }\n',
        "api/api.go": "package api\ntype Buckets interface {\n DropBucket(owner, bucket string)\n}\n",
      },
      { "db/store/a.go": store("name, host", "id") },
    )
    expect(placesIn(text)).toEqual(["api/api.go:3 (doubtful)", "cmd/app/main.go:3", "db/store/a_test.go:2"])
    expect(text).not.toContain("nearest files")
  })

  it("takes no type or condition for a variable", async () => {
    const text = await impactOf(
      {
        "g/a.go": "package g\ntype payer interface{}\n",
        "g/b.go": "package g\nvar _ payer = card{}\n",
        "a.py": "READY = 1\ndef f():\n    if READY:\n        pass\n",
      },
      { "g/a.go": "package g\n", "a.py": "def f():\n    if READY:\n        pass\n" },
    )
    expect(placesIn(text)).toEqual(["a.py:2", "g/b.go:2"])
  })

  it("names an interface that still asks for a removed method, unless a base class may have it", async () => {
    const type = (header, body) => `package a;\nclass ${header} implements Pay { ${body} }\n`
    const pay = { "a/Pay.java": "package a;\ninterface Pay {\n void charge();\n}\n" }
    const till = { "a/Till.java": "package a;\nclass Till { void f(Card card) { card.charge(); } }\n" }
    const without = async (header) =>
      placesIn(
        await impactOf(
          { ...pay, ...till, "a/Card.java": type(header, "@Override public void charge() {}") },
          { "a/Card.java": type(header, "") },
        ),
      )
    expect(await without("Card")).toEqual(["a/Pay.java:3 (doubtful)"])
    expect(await without("Card extends Base")).toEqual([])
  })

  it("goes by a variable that is called after its type, and by Ruby's symbols", async () => {
    const text = await impactOf(
      {
        "a.py": "class ByteStream:\n    def read(self):\n        pass\n",
        "b.py": "stream.read()\nfile.read()\n",
        "lib/shop/till.rb": "module Shop\n  class Till\n  end\nend\n",
        "lib/shop.rb": "module Shop\n  autoload :Till, 'shop/till'\nend\n",
      },
      { "a.py": "class ByteStream:\n    pass\n", "lib/shop/till.rb": null },
    )
    expect(placesIn(text)).toEqual(["b.py:1 (doubtful)", "lib/shop.rb:2"])
  })

  it("leaves a library's namesakes alone", async () => {
    const opened = "    def open(self):\n        self.state.start_talking()\n"
    const text = await impactOf(
      {
        "shop/backends/asyncio.py": "class Event:\n    pass\n",
        "tests/a.py": "import asyncio\nasyncio.Event()\n",
        "line.py": `class Line:\n${opened.replace("open", "start_talking")}`,
        "ui/TabPanel.jsx": "export default function TabPanel() {}\n",
        "ui/a.jsx": 'import TabPanel from "@mui/lab/TabPanel"\n',
        "ui/b.jsx": 'import TabPanel from "./panels"\n',
      },
      { "shop/backends/asyncio.py": "", "line.py": `class Line:\n${opened}`, "ui/TabPanel.jsx": null },
    )
    expect(text).not.toContain("Left behind")
  })

  it("puts calls that may need a new optional parameter last, and names the files that it had to cut", async () => {
    const users = Array.from({ length: 16 }, (_, n) => [`u${n}.py`, "from a import pay\npay(1)\n"])
    const text = await impactOf(
      {
        ...Object.fromEntries(users),
        "a.py": "def ask(a):\n    pass\ndef pay(a):\n    pass\n",
        "b.py": "from a import ask\nask(1)\n",
      },
      { "a.py": "def ask(a, b=1):\n    pass\ndef pay(a, b):\n    pass\n" },
    )
    expect(text).toMatch(
      /Not updated: pay [^]*ask \(a\) is now \(a, b=1\) \(only optional parameters are new\)\n {2}b\.py:2/,
    )
    for (const [path] of users) expect(text).toContain(` ${path}`)
  })

  it.each(["mod", "index"])("finds the users of a renamed Python module called %s", async (name) => {
    const code = "def keepme():\n    return 1\n"
    const text = await impactOf(
      {
        [`p/${name}.py`]: code,
        "p/u.py": `from p import ${name}\n${name}.keepme()\n`,
        "p/v.py": `from p import ${name} as m\nm.keepme()\n`,
      },
      { [`p/${name}.py`]: null, "p/other.py": code },
    )
    expect(placesIn(text)).toEqual(["p/u.py:2", "p/v.py:2"])
  })

  it("lists the changed parameters of a long signature, and says what it cannot follow", async () => {
    const many = Array.from({ length: 12 }, (_, n) => `option${n}: int = 0`).join(", ")
    const text = await impactOf(
      {
        "a.py": `def send(url: str, ${many}, cert=None, proxies=None):\n    pass\n`,
        "b.py": "from a import send\nsend(1)\n",
        "a.ts": "export default function dflt(a) {}\n",
        "b.ts": "import other from './a'\nother(1)\n",
      },
      {
        "a.py": `def send(url: URL, ${many}, proxy=None):\n    pass\n`,
        "a.ts": "export default function dflt(a, b) {}\n",
      },
    )
    expect(text).toContain(
      "Not updated: send, parameters removed cert, proxies; added proxy=None; changed (url: str) to (url: URL)\n",
    )
    expect(text).toContain("default export is imported under another name: dflt")
  })
})

describe("false alarms", () => {
  // A file's first text is before the pull request, and its second after.
  const cases = {
    "a parameter of an arrow function or a lambda, and a loop's variable": {
      "a.js": ["export const check = 1\n", ""].map((gone) => `${gone}all.map(check => check.run())\n`),
      "A.java": ["int step;", ""].map(
        (gone) =>
          `class A { ${gone} void f() { for (Step step : all) g(step); } void h() { g(step -> step); } }`,
      ),
      "B.cs": ["int row;", ""].map((gone) => `class B { ${gone} void F() { G(row => row.Id); } }`),
      "C.kt": ["val cell = 1\n", ""].map((gone) => `${gone}fun f() = all.map { cell -> cell.id }\n`),
    },
    "a global of the same name": {
      "a.ts": ["export interface ErrorOptions {}\n", ""].map((gone) => `${gone}let a: ErrorOptions\n`),
      "b.ts": ["import { ErrorOptions } from './a'\n", ""].map((gone) => `${gone}let b: ErrorOptions\n`),
    },
    "a library's member of the same name": {
      "Tool.java": ["class Tool { void getServiceRef() {} void getIncludes() {} }", "class Tool {}"],
      "Use.java": [
        "class Use { Tool tool; void f(Remote remote) { remote.getServiceRef(); find().getServiceRef(); find().getIncludes(); } }",
      ],
      "a.rs": ["struct Bridge { next_height: u8 }", "struct Bridge {}"],
      "b.rs": ["fn f(_: Bridge) { Error::Gap { next_height: 1 }; }"],
    },
    "a member of a base's base": {
      "top.js": ["export class Top { dropIndex(name) {} }"],
      "mid.js": ["export class Mid extends Top {}"],
      "low.js": ["dropIndex(name) {}", ""].map(
        (gone) => `export class Low extends Mid { ${gone} f() { this.dropIndex(1) } }`,
      ),
    },
    "a member of a library's base": {
      "a.ts": ["declare cause: unknown;", ""].map(
        (gone) => `class Fault extends Error { ${gone} f() { return this.cause } }`,
      ),
      "b.py": ["class Job:\n  def start(self): pass\n", "class Job(Thread):\n"].map(
        (head) => `${head}  def go(self): self.start()\n`,
      ),
    },
    "a method that moved up to an interface": {
      "Base.java": [
        "abstract class Base { abstract void label(); }",
        "abstract class Base implements Named {}",
      ],
      "Named.java": ["interface Named {}", "interface Named { void label(); }"],
      "Leaf.java": ["class Leaf extends Base { @Override void label() {} }"],
    },
    "a nested type that moved out": {
      "Model.java": ["interface Options {}", ""].map(
        (gone) => `class Model { ${gone} void f(Options o) {} }`,
      ),
      "Options.java": ["", "interface Options {}"],
    },
    "members that moved into a part of their type": {
      "a.d.ts": [
        "type Button = { icon: string; click: F }",
        "type Common = { icon: string }\ntype Button = Common & { click: F }",
      ].map((types) => `declare global {\n${types}\n}`),
      "b.ts": ["const f = (decl: Button) => [decl.icon, decl.click]"],
    },
    "a getter of a renamed class, whose old name a function has": {
      "a.ts": ["Link", "LinkKind"].map((name) => `export class ${name} { get throughModel() { return 1 } }`),
      "b.ts": ["export function Link() {}", "export function Link() { return 1 }"],
      "c.ts": ["link.throughModel"],
    },
    "a field that became a getter": {
      "a.ts": ["export class Link { target = 1 }", "export class Link { get target() { return 1 } }"],
      "c.ts": ["const f = (link: Link) => link.target"],
    },
  }
  const review = (files) =>
    impactOf(
      Object.fromEntries(Object.entries(files).map(([path, [before]]) => [path, before])),
      Object.fromEntries(Object.entries(files).map(([path, texts]) => [path, texts.at(-1)])),
    )

  it.each(Object.entries(cases))("says nothing of %s", async (_, files) => {
    const text = await review({ ...files, "real.rb": ["def gone\nend\ngone()\n", "gone()\n"] })
    expect(placesIn(text)).toEqual(["real.rb:1"])
  })

  it("still names a member that no base has, or that moved to a sibling", async () => {
    const text = await review({
      "a.js": ["drop() {} keep() {}", ""].map(
        (gone) => `class Low extends Mid { ${gone} f() {\nthis.drop()\nthis.keep() } }`,
      ),
      "b.js": ["class Other extends Mid {}", "class Other extends Mid { keep() {} }"],
    })
    expect(placesIn(text)).toEqual(["a.js:2", "a.js:3"])
  })
})
