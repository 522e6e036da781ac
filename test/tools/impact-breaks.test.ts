import { describe, expect, it } from "vitest"
import { impactOf, placesIn } from "../support/impact.ts"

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
    expect(placesIn(text)).toEqual(["site/blog/urls.py:2", "site/urls.py:3"])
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
