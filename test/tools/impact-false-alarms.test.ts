import { describe, expect, it } from "vitest"
import { impactOf, placesIn } from "../support/impact.ts"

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
