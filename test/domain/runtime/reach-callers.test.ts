import { expect, it } from "vitest"
import { callOf, whyNot } from "./reach.ts"

const controller = (type, call) =>
  `class C { ${type} s;\n @GetMapping("/a") A a() { return ${call}; }\n @GetMapping("/b") A b() { return x(); } }`

it.each([
  [
    "an interface",
    {
      "Impl.java": "class Impl implements Prices { A total() { return old(); } }",
      "Prices.java": "interface Prices { A total(); }",
      "C.java": controller("Prices", "s.total()"),
      "D.java": 'class D { Cart c; @GetMapping("/b") A b() { return c.total(); } }',
    },
  ],
  [
    "a constructor",
    {
      "S.java": "class S { S() { old(); }\n A run() { return x(); } }",
      "C.java": controller("S", "s.run()"),
    },
  ],
  [
    "a class's annotation",
    { "S.java": "@old class S { A run() { return x(); } }", "C.java": controller("S", "s.run()") },
  ],
  [
    "a model's field",
    {
      "models.py": "class Refund(Model):\n    amount: old\n",
      "web.py": 'from models import Refund\n@app.get("/a")\ndef a(body: Refund):\n    return 1\n',
    },
  ],
  ["a constant", { "S.java": "class S { static int MAX = old(); }", "C.java": controller("S", "S.MAX") }],
  [
    "a decorator, and not a word in a text",
    {
      "paging.py": "def paged(f):\n    return old(f)\n",
      "web.py":
        'from paging import paged\n@app.get("/a")\n@paged\ndef a():\n    return 1\n@app.get("/b")\ndef b():\n    """Not paged"""\n',
    },
  ],
  [
    "one of two routes that a function registers",
    {
      "tax.js": "export const rate = () => old()\n",
      "web.js":
        'import { rate } from "./tax.js"\nfunction routes(app) {\n app.get("/a", (q, r) => { rate() })\n app.get("/b", (q, r) => { x() })\n}\n',
    },
  ],
  [
    "one of two modules with a view of that name",
    {
      "shop/views.py": "def index(request):\n    return old()\n",
      "blog/views.py": "def index(request):\n    return 1\n",
      "shop/urls.py": 'from . import views\nurlpatterns = [path("a/", views.index)]\n',
      "blog/urls.py": 'from . import views\nurlpatterns = [path("b/", views.index)]\n',
    },
  ],
  [
    "one of two services that a controller has",
    {
      "Users.java": "class Users { A all() { return old(); } }",
      "C.java":
        'class C { Users one; Orders two;\n @GetMapping("/a") A a() { return one.all(); }\n @GetMapping("/b") A b() { return two.all(); } }',
    },
  ],
  [
    "one of two overloads",
    {
      "S.java": "class S { A find(int a) { return old(); }\n A find() { return x(); } }",
      "C.java":
        'class C { S s;\n @GetMapping("/a") A a() { return s.find(1); }\n @GetMapping("/b") A b() { return s.find(); } }',
    },
  ],
  [
    "one of two modules that a file imports",
    {
      "users.js": "exports.list = wrap(async () => old())\n",
      "orders.js": "exports.list = wrap(async () => x())\n",
      "app.js":
        'const one = require("./users")\nconst two = require("./orders")\napp.get("/a", one.list)\napp.get("/b", two.list)\n',
    },
  ],
  [
    "a default export with no name",
    {
      "list.js": "export default async (q, r) => old()\n",
      "app.js": 'import one from "./list.js"\napp.get("/a", one)\n',
    },
  ],
  [
    "a method that is assigned",
    {
      "user.js": "userSchema.methods.check = function () { old() }\n",
      "app.js": 'app.get("/a", (q, r) => { user.check() })\n',
    },
  ],
  [
    "a class's field that is a handler",
    {
      "c.ts": "export class C {\n a = wrap(async () => old())\n b = wrap(async () => x())\n}\n",
      "app.ts": 'import { C } from "./c"\nconst c = new C()\napp.get("/a", c.a)\napp.get("/b", c.b)\n',
    },
  ],
  [
    "the import of a name",
    {
      "a.py":
        'from old import fee\n@app.get("/a")\ndef a():\n    return fee()\n@app.get("/b")\ndef b():\n    return 1\n',
    },
  ],
  [
    "the use of a function that is gone",
    {
      "tax.py": "def old():\n    return 1\n",
      "web.py": 'import tax\n@app.get("/a")\ndef a():\n    return tax.old(), tax.boom()\n',
    },
  ],
  [
    "a function that a promise is given",
    { "a.js": 'function dto() { old() }\napp.get("/a", (q, r) => { all().then(dto) })\n' },
  ],
  [
    "a dependency",
    { "a.py": 'def user():\n    old()\n@app.get("/a")\ndef a(me=Depends(user)):\n    return 1\n' },
  ],
  [
    "a getter that no code calls",
    {
      "S.java": "class S { int a;\n int getA() { return old; } }",
      "C.java": 'class C {\n @GetMapping("/a") S a() { return x(); } }',
    },
  ],
  [
    "the making of an object",
    {
      "a.py":
        'class User:\n    def __init__(self):\n        old()\n@app.get("/a")\ndef a():\n    return User()\n',
    },
  ],
  [
    "the module of a named import",
    {
      "a.js":
        'import { fee } from "./old"\napp.get("/a", (q, r) => { fee() })\napp.get("/b", (q, r) => { x() })\n',
    },
  ],
  [
    "an import, but not a word in its module's path",
    {
      "a.py":
        'from app.old import fee\n@app.get("/a")\ndef a():\n    return fee()\n@app.get("/c")\ndef c():\n    return 1\n',
    },
  ],
  [
    "a long text that is no docstring",
    { "a.py": '@app.get("/a")\ndef a():\n    return {"sql":\n        """select old"""}\n' },
  ],
])("follows callers to their route through %s", async (_, sources) => {
  expect(await whyNot(sources, "GET /b")).toEqual(["not called"])
  expect(await whyNot(sources, "GET /a")).toEqual([])
})

const route = 'app.get("/a", (q, r) => { x() })\n'

it.each([
  [
    "one of two implementations",
    {
      "Card.java": "class Card implements Pay { A pay() { return old(); } }",
      "Pay.java": "interface Pay { A pay(); }",
      "Cash.java": "class Cash implements Pay { A pay() { return x(); } }",
      "C.java": controller("Pay", "s.pay()"),
    },
  ],
  ["a callback at the top of a file", { "a.js": `${route}queue.on("paid", () => { old() })\n` }],
  [
    "a callback beside the routes",
    { "a.js": `function main() {\n${route}cron("@daily", () => { old() })\n}\n` },
  ],
  ["a value that holds a function", { "a.js": `${route}export const job = retry(() => old())\n` }],
  ["a constant of a job", { "a.js": `${route}const days = old\nexport function purge() { return days }\n` }],
  [
    "one function in a table",
    { "a.py": 'def f():\n    old()\nALL = {"f": f}\n@app.get("/a")\ndef a(k):\n    ALL[k]()\n' },
  ],
  [
    "a function that is only queued",
    {
      "a.py": 'def mail():\n    old()\n@app.get("/a")\ndef a():\n    queue.enqueue(mail)\n    mail.delay()\n',
    },
  ],
  [
    "a handler of errors",
    { "a.js": 'function onError() { old() }\napp.get("/a", (q, r) => { find().catch(onError) })\n' },
  ],
  [
    "a constructor of a class that is only named",
    {
      "a.py":
        'class User:\n    def __init__(self):\n        old()\n@app.get("/a")\ndef a():\n    return User.query.all()\n',
    },
  ],
  [
    "a subclass of a library's class",
    {
      "a.py":
        'class Tasks(Paginator):\n    def page(self):\n        old()\n@app.get("/a")\ndef a():\n    p = Paginator()\n    return p.page()\n',
    },
  ],
])("does not know that %s ran", async (_, sources) => {
  expect(await whyNot(sources, "GET /a")).toEqual(["unknown"])
})

it("takes a span of its name as proof for a function that only a framework calls", async () => {
  const sources = { "auth.js": "export function checkToken() { old() }\n" }
  expect(await whyNot(sources, "GET /checkToken")).toEqual(["unknown"])
  expect(await whyNot(sources, callOf("GET /a", {}, [{ methodName: "middleware - checkToken" }]))).toEqual([])
})

it("tells a span of a class from that of its namesake in another package", async () => {
  const sources = { "v2/A.java": "package shop.v2;\nclass A { void run() { old(); } }" }
  const ranIn = (className) => whyNot(sources, callOf("GET /a", {}, [{ className, methodName: "run" }]))
  expect([await ranIn("shop.v1.A"), await ranIn("shop.v2.A")]).toEqual([["unknown"], []])
})

it.each([
  ["h = wrap(h)", []],
  ["keep(wrap)", ["unknown"]],
  ["go wrap()", ["unknown"]],
])("knows whether setting up the routes ran %s", async (line, why) => {
  const source = `package a\nfunc wrap() { old() }\nfunc main() { mux.HandleFunc("/b", b)\n ${line} }\n`
  expect(await whyNot({ "a.go": source }, "GET /b")).toEqual(why)
})
