import { expect, it } from "vitest"
import { callOf, whyNot } from "./reach.ts"

it.each([
  [
    "A.java",
    '@RequestMapping("/a") class A {\n @GetMapping A all() { return x(); }\n @GetMapping("/{id}") A one() { return old(); } }',
    "GET /a/{id}",
    "GET /b/{id}",
  ],
  [
    "A.java",
    '@RequestMapping("/a") class A {\n @PostMapping A add() { return help(); }\n A help() { return old(); } }',
    "POST /a",
    "GET /a",
  ],
  [
    "A.java",
    'class A { @RequestMapping(value = {"/a", "/b"}, method = RequestMethod.PUT) A a() { return old(); } }',
    "PUT /b",
    "GET /b",
  ],
  [
    "A.java",
    '@Path("a") class A { @GET @Path("{id}") A one() { return old(); } }',
    "GET /api/a/{id}",
    "GET /api/a",
  ],
  [
    "A.kt",
    '@RequestMapping("/a")\nclass A {\n  @GetMapping("/x")\n  fun x(): Int { return old() }\n}\n',
    "GET /a/x",
    "GET /a",
  ],
  ["A.kt", 'fun Route.a() {\n  get("/a") { old() }\n  get("/b") { x() }\n}\n', "GET /a", "GET /b"],
  [
    "A.cs",
    '[Route("api/[controller]")]\nclass OrdersController {\n [HttpGet("{id}")]\n public A One() { return old(); } }',
    "GET api/Orders/{id}",
    "GET api/Users/{id}",
  ],
  [
    "a.py",
    '@app.route("/a/<int:id>", methods=["POST"])\ndef a(id):\n    return old()\n',
    "POST /a/<int:id>",
    "GET /a/<int:id>",
  ],
  [
    "a.js",
    'router.get("/", (q, r) => { old() })\nrouter.get(\n "/b",\n (q, r) => { x() })\n',
    "GET /a",
    "GET /a/b",
  ],
  [
    "a.ts",
    '@Controller("a")\nexport class A {\n @Get(":id")\n one() { return old() }\n}\n',
    "GET /a/:id",
    "GET /b/:id",
  ],
  [
    "a.go",
    'package a\nfunc a(c *gin.Context) { old() }\nfunc main() { r.GET("/a/:id", a)\n r.GET("/b", b) }\n',
    "GET /a/:id",
    "GET /b",
  ],
  [
    "users.py",
    'r = APIRouter(prefix="/users")\n@r.get("/all")\ndef a():\n    return old()\n',
    "GET /users/all",
    "GET /orders/all",
  ],
  ["a.js", 'router.route("/a").post((q, r) => { old() })\n', "POST /a", "GET /a"],
  ["a.js", 'app.delete("/a", old)\n', "DELETE /a", "GET /a"],
  [
    "a.go",
    'package a\nfunc a() { old() }\nfunc main() { r.HandleFunc("/a", a).Methods("POST") }\n',
    "POST /a",
    "GET /a",
  ],
  [
    "a.py",
    'from m import old\n@app.get("/a")\ndef a():\n    return old()\n@app.get("/b")\ndef b():\n    return 1\n',
    "GET /a",
    "GET /b",
  ],
  ["a.rb", "get '/a' do\n  old\nend\n", "GET /a", "GET /b"],
  [
    "a.php",
    "<?php\nclass A {\n #[Route('/a', methods: ['GET'])]\n function a() { return old(); } }\n",
    "GET /a",
    "GET /b",
  ],
  ["a.rs", '#[get("/a/{id}")]\nasync fn a() -> A { old() }\n', "GET /a/{id}", "GET /a"],
  ["a.js", 'router.route("/a").get(list).post(old)\n', "POST /a", "GET /a"],
  ["a.js", 'const A = "/a"\napp.get(A, (q, r) => { old() })\n', "GET /a", "GET /b"],
  ["a.js", 'fastify.route({ method: "PUT", url: "/a", handler: () => old() })\n', "PUT /a", "GET /a"],
  [
    "A.java",
    'class A { static final String B = "/b";\n @GetMapping(B + "/a") A a() { return old(); } }',
    "GET /b/a",
    "GET /c/a",
  ],
  [
    "a.go",
    'package a\nfunc main() { v1 := r.Group("/v1")\n v1.GET("/a", func() { old() }) }\n',
    "GET /v1/a",
    "GET /v2/a",
  ],
  [
    "a.go",
    'package a\nfunc main() { r.Route("/b", func(r R) {\n r.Get("/a", func() { old() }) }) }\n',
    "GET /b/a",
    "GET /c/a",
  ],
  ["A.kt", 'fun Route.a() {\n  route("/b") {\n    get { old() }\n  }\n}\n', "GET /b", "GET /c"],
  ["A.cs", 'var b = app.MapGroup("/b");\nb.MapGet("/a", () => old());\n', "GET /b/a", "GET /c/a"],
  [
    "a.rs",
    'fn a() { old() }\nfn main() { Router::new().route("/a", get(b).post(a)); }\n',
    "POST /a",
    "GET /a",
  ],
  [
    "a.php",
    "<?php\nRoute::prefix('b')->group(function () {\n Route::get('a', function () { old(); });\n});\n",
    "GET b/a",
    "GET c/a",
  ],
  ["a.py", 'def create_app():\n    @app.get("/a")\n    def a():\n        return old()\n', "GET /a", "GET /b"],
  [
    "a.ts",
    '@Controller("a")\nclass A {\n @Get("b")\n b() {}\n @Guard(old)\n @Get()\n all() { x() }\n}\n',
    "GET /a",
    "GET /a/b",
  ],
])("knows whether a changed handler was called in %s: %j", async (path, source, own, other) => {
  expect([await whyNot({ [path]: source }, other), await whyNot({ [path]: source }, other, own)]).toEqual([
    ["not called"],
    [],
  ])
})

const express = (body = "old()") =>
  `const router = Router()\nrouter.get("/export", (q, r) => { ${body} })\nexport default router\n`

it.each([
  [
    "Express",
    { "src/a.ts": express(), "src/app.ts": 'import one from "./a.js"\napp.use("/users", auth, one)\n' },
  ],
  [
    "Express, in two steps",
    {
      "src/a.js": express(),
      "src/all.js": 'const router = Router()\nrouter.use(require("./a"))\nmodule.exports = router\n',
      "app.js": 'const all = require("./src/all")\napp.use("/users", all)\n',
    },
  ],
  [
    "Express, by a function that makes the router",
    {
      "a.ts":
        'export const make = () => {\n const router = Router()\n router.get("/export", () => old())\n return router\n}\n',
      "app.ts":
        'import { make } from "./a"\nfunction main() {\n const made = make()\n app.use("/users", made)\n}\n',
    },
  ],
  [
    "Fastify",
    {
      "a.js": 'export default async function (fastify) {\n fastify.get("/export", async () => old())\n}\n',
      "app.js": 'import a from "./a.js"\napp.register(a, { prefix: "/users" })\n',
    },
  ],
  [
    "FastAPI, with a constant",
    {
      "app/a.py": 'router = APIRouter()\n@router.get("/export")\ndef export():\n    return old()\n',
      "app/main.py": "from app import a\napp.include_router(a.router, prefix=settings.PEOPLE)\n",
      "app/settings.py": 'PEOPLE = "/users"\n',
    },
  ],
  [
    "Flask, with the blueprint in another file",
    {
      "app/a/routes.py": 'from app.a import bp\n@bp.route("/export")\ndef export():\n    return old()\n',
      "app/a/__init__.py": 'bp = Blueprint("a", __name__)\n',
      "app/main.py":
        'def create():\n    from app.a import bp as a_bp\n    app.register_blueprint(a_bp, url_prefix="/users")\n',
    },
  ],
  [
    "Django",
    {
      "a/views.py": "def export(request):\n    return old()\n",
      "a/urls.py": 'from a import views\nurlpatterns = [path("export/", views.export)]\n',
      "site/urls.py": 'urlpatterns = [path("users/", include("a.urls"))]\n',
    },
  ],
  [
    "Django, with a class",
    {
      "a/views.py": "class Export(View):\n    def get(self, request):\n        return old()\n",
      "a/urls.py": 'from a.views import Export\nurlpatterns = [path("users/export/", Export.as_view())]\n',
    },
  ],
  [
    "Gin",
    {
      "a/a.go": 'package a\nfunc Register(g *gin.RouterGroup) { g.GET("/export", func() { old() }) }\n',
      "main.go": 'package main\nimport "shop/a"\nfunc main() { a.Register(r.Group("/users")) }\n',
    },
  ],
  [
    "chi",
    {
      "a/a.go": 'package a\nfunc Routes() R {\n r.Get("/export", func() { old() })\n return r\n}\n',
      "main.go": 'package main\nimport "shop/a"\nfunc main() { r.Mount("/users", a.Routes()) }\n',
    },
  ],
  [
    "Laravel",
    {
      "A.php": "<?php\nclass A { function export() { return old(); } }\n",
      "api.php":
        "<?php\nRoute::group(['prefix' => 'users'], function () { Route::get('export', [A::class, 'export']); });\n",
    },
  ],
  [
    "Laravel, as a resource",
    {
      "AController.php": "<?php\nclass AController { function index() { return old(); } }\n",
      "api.php": "<?php\nRoute::resource('users/export', AController::class);\n",
    },
  ],
])("reads where a router is mounted in %s", async (_, sources) => {
  expect(await whyNot(sources, "GET /orders/export", "GET /export")).toEqual(["not called"])
  expect(await whyNot(sources, "GET /users/export")).toEqual([])
})

const spring = (type, path, body = "x()") =>
  `class ${type} { @GetMapping("${path}") A a() { return ${body}; } }`

it.each([
  [
    "a longer route of another file",
    { "A.java": spring("A", "/a", "old()"), "B.java": spring("B", "/admin/a") },
    "GET /admin/a",
    "GET /shop/a",
  ],
  [
    "the file that is named after it",
    { "users.js": express(), "orders.js": express("x()") },
    "GET /orders/export",
    "GET /users/export",
  ],
  [
    "a word before a parameter, where the span has only a path",
    { "A.java": spring("A", "/a/{id}", "old()"), "B.java": spring("B", "/a/me") },
    callOf("GET", { url: "/a/me" }),
    callOf("GET", { url: "/a/7" }),
  ],
  [
    "the service that was called",
    { "billing/A.java": spring("A", "/a", "old()"), "shop/B.java": spring("B", "/a") },
    callOf("GET /a", { service: "shop" }),
    callOf("GET /a", { service: "billing" }),
  ],
  [
    "the listener of its topic",
    {
      "A.java":
        'class A { @KafkaListener(topics = "paid") void a() { old(); }\n @KafkaListener(topics = "sent") void b() { x(); } }',
    },
    callOf("sent process", { type: "CONSUMER" }),
    callOf("paid process", { type: "CONSUMER" }),
  ],
])("gives a call to %s", async (_, sources, other, own) => {
  expect([await whyNot(sources, other), await whyNot(sources, own)]).toEqual([["not called"], []])
})

it.each([
  ["users.js", "/", "GET /api/users", "GET /api/orders"],
  ["user-routes.js", "/:id", "GET /users/:id", "GET /orders/:id"],
])("goes by the name of %s where no mount is found", async (path, route, own, other) => {
  const sources = { [path]: `router.get("${route}", (q, r) => { old() })\n` }
  expect([await whyNot(sources, other), await whyNot(sources, own)]).toEqual([["unknown"], []])
})

it("takes Rails' default route as proof, but does not ask for it, as the application may have another", async () => {
  const sources = { "orders_controller.rb": "class OrdersController\n  def show\n    old\n  end\nend\n" }
  expect(await whyNot(sources, "GET /orders/:id(.:format)")).toEqual([])
  expect(await whyNot(sources, "GET /orders(.:format)")).toEqual(["unknown"])
  expect(
    await whyNot(
      sources,
      callOf("GET /cart", {}, [{ className: "Api::OrdersController", methodName: "show" }]),
    ),
  ).toEqual([])
})

it("goes by a router's file where a loop mounts it", async () => {
  const sources = {
    "v1/user.route.js": express(),
    "v1/index.js":
      'const one = require("./user.route")\nconst all = [{ path: "/users", route: one }]\nall.forEach((route) => router.use(route.path, route.route))\n',
    "app.js": 'app.use("/v1", require("./v1"))\n',
  }
  expect(await whyNot(sources, "GET /v1/users/export")).toEqual([])
})

it("credits neither of two handlers with an equal claim", async () => {
  expect(await whyNot({ "a.js": express(), "b.js": express("x()") }, "GET /users/export")).toEqual([
    "unknown",
  ])
})

it("takes a prefix that no code shows for a context path only if all routes have it", async () => {
  const sources = { "A.java": spring("A", "/health", "old()") }
  expect(await whyNot(sources, "GET /shop/health", "GET /shop/b")).toEqual([])
  expect(await whyNot(sources, "GET /actuator/health", "GET /b")).toEqual(["unknown"])
})

it("does not take the prefix of another mount for a context path", async () => {
  const sources = { "app.js": 'app.get("/a", (q, r) => { old() })\napp.use("/api", library())\n' }
  expect([await whyNot(sources, "GET /api/a"), await whyNot(sources, "GET /a")]).toEqual([["unknown"], []])
})

it.each([
  ["was refused", { status: 401 }],
  ["was sent on to sign in", { status: 302 }],
  ["failed", { error: "Boom" }],
  ["posted a form, and was sent on to sign in", { type: "WEB_POST", status: 302 }],
  ["is a browser's question", { type: "WEB_OPTIONS" }],
])("takes no call as proof that %s", async (_, root) => {
  const sources = { "a.py": '@app.route("/a")\ndef a():\n    return old()\n' }
  expect(await whyNot(sources, callOf("GET /a", root))).toEqual(["too few calls"])
})

it("takes a redirect as proof once the call wrote something", async () => {
  const sources = { "a.py": '@app.post("/a")\ndef a():\n    return old()\n' }
  const after = (text) => whyNot(sources, callOf("POST /a", { status: 302 }, [{ kind: "sql", text }]))
  expect([await after("select * from users"), await after("insert into a values (?)")]).toEqual([
    ["too few calls"],
    [],
  ])
})

it.each(["app.use((err, q, r, next) => { old() })", "app.use(errorHandler(old))"])(
  "does not know that %s ran",
  async (use) => {
    expect(await whyNot({ "app.js": `${use}\napp.get("/a", (q, r) => { x() })\n` }, "GET /a")).toEqual([
      "unknown",
    ])
  },
)

it("knows that middleware ran before the routes that follow it, and no others", async () => {
  const app = (use) => ({
    "app.js": `app.get("/before", (q, r) => { x() })\n${use}\napp.get("/a/after", (q, r) => { x() })\napp.get("/b", (q, r) => { x() })\n`,
  })
  const [all, some] = [app("app.use((q, r, next) => { old() })"), app('app.use("/a", old)')]
  expect([await whyNot(all, "GET /before"), await whyNot(all, "GET /b")]).toEqual([["unknown"], []])
  expect([await whyNot(some, "GET /b"), await whyNot(some, "GET /a/after")]).toEqual([["unknown"], []])
})

it.each([
  ["a request that is sent", "a.js", 'const a = () => axios.get("/a", { q: old() }).then((r) => r)\n'],
  ["a cache", "a.py", '@cache.get("key")\ndef a():\n    return old()\n'],
])("takes %s for no route", async (_, path, source) => {
  expect(await whyNot({ [path]: source }, "GET /a", "GET /key")).toEqual(["unknown"])
})

it.each([
  ["a comment", "a.py", '@app.get("/a")\ndef a():\n    # old\n    return 1\n'],
  ["a docstring", "a.py", '@app.get("/a")\ndef a():\n    """The old way"""\n    return 1\n'],
  ["a client's interface", "A.java", 'interface A { @GetMapping("/a") A old(); }'],
])("asks for no call of %s", async (_, path, source) => {
  expect(await whyNot({ [path]: source })).toEqual([])
})

it.each([
  [
    "A.java",
    '@Secured("old") class A {\n @GetMapping("/a") A a() { x(); }\n @DeleteMapping("/a/{id}") A b() { x(); } }',
    "not called",
  ],
  [
    "a_controller.rb",
    "class AController\n  before_action :old, only: :destroy\n  def index\n    x\n  end\n  def destroy\n    x\n  end\nend\n",
    "unknown",
  ],
])("asks for a call of each handler when their class's guard changes in %s", async (path, source, why) => {
  expect(await whyNot({ [path]: source }, "GET /a")).toEqual([why])
  expect(await whyNot({ [path]: source }, "GET /a", "DELETE /a/:id")).toEqual([])
})
