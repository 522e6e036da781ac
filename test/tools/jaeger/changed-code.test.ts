import { describe, expect, it } from "vitest"
import { platforms } from "../../support/harness.ts"
import { revision, startApi } from "./python-service.ts"

describe.each(platforms)("a changed handler on %s", (platform) => {
  const flask = (body) =>
    `@app.get("/about")\ndef about():\n    return 1\n\n@app.get("/refunds")\ndef refunds():\n    ${body}\n`
  const view = (body) => `def refunds(request):\n    ${body}\n`

  it.each([
    [
      "with its route",
      { "app/web.py": flask("return 1") },
      { "app/web.py": flask("raise Boom()") },
      "refunds, GET /refunds (app/web.py:6)",
    ],
    [
      "whose route is in another file",
      {
        "app/views.py": view("return 1"),
        "app/urls.py": 'from app import views\nurlpatterns = [path("refunds/", views.refunds)]\n',
      },
      { "app/views.py": view("raise Boom()") },
      "refunds, /refunds (app/views.py:1)",
    ],
    [
      "whose module is deleted",
      {
        "app/web.py": flask("from app.money import refunds as pay\n    return pay(1)"),
        "app/money.py": view("return 1"),
      },
      { "app/money.py": null },
      "what uses the removed refunds, GET /refunds (app/money.py:1)",
    ],
    [
      "whose module is moved",
      {
        "app/web.py": flask("from app import money\n    return money.refunds(1)"),
        "app/money.py": view("return 1"),
      },
      { "app/money.py": null, "app/cash.py": view("return 1") },
      "what uses the removed refunds, GET /refunds (app/money.py:1)",
    ],
    [
      "whose template is what changed",
      {
        "app/web.py": flask('return render_template("pay/list.html")'),
        "app/templates/pay/list.html": "{{ a }}\n",
      },
      { "app/templates/pay/list.html": "{{ a.b.c }}\n" },
      "app/templates/pay/list.html, GET /refunds",
    ],
    [
      "whose helper's helper is what changed",
      {
        "app/web.py": `from app import payouts\n${flask("return payouts.pay()")}`,
        "app/payouts.py": "from app.money import refunds\ndef pay():\n    return refunds(1)\n",
        "app/money.py": view("return 1"),
      },
      { "app/money.py": view("raise Boom()") },
      "refunds, GET /refunds (app/money.py:1)",
    ],
  ])("%s does not pass until it is called", async (_, old, now, where) => {
    const { repo, run, ok } = await startApi(platform)
    const base = repo.commit("main", old)
    const head = repo.commit("refunds", now)
    repo.openPull({ title: "Refunds", source: "refunds" })
    const publish = () => ok("publish_runtime_report", { pr: "PAY/api#2" })
    for (const commit of [base, head]) run(revision(commit))
    const text = await publish()
    expect(text).toContain("neither passed nor failed")
    expect(text).toContain(`Not called after the change: ${where}.`)
    for (const commit of [base, head]) run(revision(commit), { route: "/refunds" })
    expect(await publish()).toContain(": passed")
  })
})

it.each([
  ["nothing calls", "app/jobs.py", {}, "No call is known to reach: purge (app/jobs.py:1)"],
  ["is not parsed", "app/Jobs.scala", {}, "It is not known whether the changed code ran in: app/Jobs.scala"],
  ["git cannot follow", "app/jobs.py", { BUCKETDIVE_GIT: "false" }, "git could not search for its callers"],
])("passes changed code that %s only once that is accepted", async (_, path, env, why) => {
  const { repo, base, run, ok } = await startApi("datacenter", { env })
  const head = repo.commit("change", { [path]: "def purge():\n    raise Boom()\n" })
  for (const commit of [base, head]) run(revision(commit))
  const publish = (accept) => ok("publish_runtime_report", { pr: "PAY/api#1", accept })
  const text = await publish()
  expect(text).toContain("neither passed nor failed")
  expect(text).toContain(why)
  const [id] = /unrun-\w+/.exec(text)
  const accepted = await publish([id])
  expect(accepted).toMatch(new RegExp(`: passed[^]*Accepted .id ${id}.: `))
  expect(accepted).not.toContain("Not accepted")
})

/** Opens a second pull request. `call` sends calls of one route to both of its sides. */
const startChange = async (old, now) => {
  const { repo, run, ok } = await startApi()
  const commits = [repo.commit("main", old), repo.commit("second", now)]
  repo.openPull({ title: "Second", source: "second" })
  const call = (route, options = {}) => {
    for (const commit of commits) run(revision(commit), { route, ...options })
  }
  return { call, publish: (accept) => ok("publish_runtime_report", { pr: "PAY/api#2", accept }) }
}

it("does not take another router's call for one of a mounted router", async () => {
  const router = (body) =>
    `const router = Router()\nrouter.get("/export", (q, r) => { ${body} })\nexport default router\n`
  const { call, publish } = await startChange(
    {
      "src/app.ts":
        'import one from "./a"\nimport two from "./b"\napp.use("/users", one)\napp.use("/orders", two)\n',
      "src/a.ts": router("r.end()"),
      "src/b.ts": router("r.end()"),
    },
    { "src/a.ts": router("throw new Error()") },
  )
  call("/orders/export")
  expect(await publish()).toContain("Not called after the change: GET /users/export (src/a.ts:2).")
  call("/users/export")
  expect(await publish()).toContain(": passed")
})

const refunds = (body) =>
  `def fee():\n    ${body}\n\n@app.get("/refunds")\ndef refunds():\n    return fee()\n`

it("asks for enough calls of the route that leads to a changed helper", async () => {
  const { call, publish } = await startChange(
    { "app/web.py": refunds("return 1") },
    { "app/web.py": refunds("return 2") },
  )
  call("/orders", { count: 100 })
  call("/refunds", { count: 2 })
  expect(await publish()).toContain("Too few successful calls reach: fee, GET /refunds (app/web.py:1).")
  call("/refunds")
  expect(await publish()).toContain(": passed")
})

const spring = `class C { Mailer mailer;\n @GetMapping("/orders") A a() { return mailer.send(); } }\n`
const mailer = (type, body) => `class ${type} { A send() { return ${body}; } }\n`

it.each([
  [
    "SQL that code loads",
    { "app/sql/pay.sql": "select 1\n" },
    { "app/sql/pay.sql": "selct 1\n" },
    "changed code ran in: app/sql/pay.sql",
  ],
  [
    "a mail's template",
    { "mail/reset.hbs": "a\n" },
    { "mail/reset.hbs": "{{#if}\n" },
    "No call is known to reach: mail/reset.hbs",
  ],
  [
    "code that is named like a test",
    { "app/lab_test.py": refunds("return 1") },
    { "app/lab_test.py": refunds("return 1 / 0") },
    "Not called after the change: fee, GET /refunds",
  ],
  [
    "a removed route",
    { "app/web.py": refunds("return 1") },
    { "app/web.py": null },
    "may need it: GET /refunds (app/web.py)",
  ],
  [
    "a method that another file overrides",
    {
      "app/orders.py": null,
      "C.java": spring,
      "Mailer.java": mailer("Mailer", 1),
      "Fake.java": mailer("Fake extends Mailer", 2),
    },
    { "Mailer.java": mailer("Mailer", 3) },
    "No call is known to reach: Mailer.send",
  ],
  [
    "a removed job",
    { "app/jobs.py": "@task\ndef bill():\n    pay()\n" },
    { "app/jobs.py": null },
    "may need it: bill (app/jobs.py)",
  ],
  [
    "a removed configuration",
    { "Guard.java": "@Configuration class Guard {}\n" },
    { "Guard.java": null },
    "may need it: Guard (Guard.java)",
  ],
  [
    "the settings of another service",
    { "billing/web.py": refunds("return 1"), "billing/config/app.yml": "port: 1\n" },
    { "billing/config/app.yml": "port: 2\n" },
    "Not called after the change: billing/config/app.yml, GET /refunds",
  ],
])("does not pass %s on the calls of another route", async (_, old, now, why) => {
  const { call, publish } = await startChange(old, now)
  call("/orders")
  const text = await publish()
  expect(text).toContain("neither passed nor failed")
  expect(text).toContain(why)
})

it("asks for no call of a test, a migration, settings, dead code, or a route that moved with its calls", async () => {
  const { call, publish } = await startChange(
    { "app/web.py": refunds("return 1"), "app/other.py": "def unused():\n    return 1\n" },
    {
      "app/web.py": "y = 1\n",
      "app/other.py": refunds("return 1"),
      "app/web_test.py": "def test_fee():\n    assert fee()\n",
      "app/settings.yml": "port: 1\n",
      "db/migrations/2.sql": "drop table old\n",
    },
  )
  call("/refunds")
  expect(await publish()).toMatch(/: passed[^]*; 2 files not mapped/)
})

it("names the line of an edited branch", async () => {
  const edit = (value) => ({ "app/web.py": refunds(`if late():\n        pay(${value})`) })
  const { call, publish } = await startChange(edit(1), edit(2))
  call("/refunds")
  expect(await publish()).toMatch(/neither passed nor failed[^]*known to have entered: fee \(app\/web.py:3\)/)
})

it("passes a new branch only once that is accepted, and names an uncalled handler once", async () => {
  const { call, publish } = await startChange(
    { "app/web.py": refunds("return 1") },
    { "app/web.py": refunds("if late():\n        raise Boom()\n    for one in all():\n        load(one)") },
  )
  call("/orders")
  expect(await publish()).toContain("Not called after the change: fee, GET /refunds (app/web.py:1).")
  call("/refunds")
  const text = await publish()
  expect(text).toMatch(/neither passed nor failed[^]*entered: fee \(app\/web.py:3\), fee \(app\/web.py:5\)/)
  expect(await publish(text.match(/unrun-\w+/))).toContain(": passed")
})

it.each([
  ["list.html", "{% for one in all %}\nOLD\n{% endfor %}", false],
  ["list.html", '<tr th:each="one : ${all}"><td>OLD</td></tr>', false],
  ["list.html", '<li th:text="OLD"\n  th:each="one : ${all}">', false],
  ["list.html", "{{ OLD if late else 1 }}", false],
  ["list.erb", "<%= OLD if @late %>", false],
  ["list.hbs", "{{#if late}}\nOLD\n{{/if}}", false],
  ["list.ejs", "<% all.forEach((one) => { %>\nOLD\n<% }) %>", false],
  ["list.pug", "each one in all\n  p OLD", false],
  ["list.html", "<h1>OLD</h1>\n{% if late %}Late{% endif %}", true],
])("judges an edit in the rendered template %s: %j", async (name, text, passes) => {
  const path = `app/templates/${name}`
  const { call, publish } = await startChange(
    { "app/web.py": refunds(`return render("${name}")`), [path]: text },
    { [path]: text.replace("OLD", "NEW") },
  )
  call("/refunds")
  expect(await publish()).toContain(passes ? ": passed" : `loops were entered in: ${path}`)
})
