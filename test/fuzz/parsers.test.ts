import { setImmediate } from "node:timers/promises"
import fc from "fast-check"
import picomatch from "picomatch"
import { afterEach, describe, expect, it } from "vitest"
import { globMatcher } from "../../src/domain/common/glob.ts"
import { parseExact } from "../../src/domain/common/json.ts"
import { place } from "../../src/domain/review/anchor.ts"
import { readCursor, writeCursor } from "../../src/layers/squeeze/cursor.ts"
import { parseDiff, parsers } from "./parsers.ts"

const options = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) }

// Vitest gives up on a worker that computes for a minute without reading its messages.
afterEach(() => setImmediate())

const check = (...args) => fc.assert(fc.property(...args), options)

const mixOf = (words, most = 40) =>
  fc.array(fc.constantFrom(...words), { maxLength: most, size: "max" }).map((parts) => parts.join(""))

const textOf = ({ words, starts = [] }) =>
  fc
    .tuple(
      fc.constantFrom("", ...starts),
      mixOf(words),
      fc.oneof(fc.constant(""), fc.string({ unit: "binary" }), fc.constantFrom("\ud800", "\0")),
      mixOf(words, 10),
    )
    .map((parts) => parts.join(""))

describe.each(Object.entries(parsers))("%s", (_, parser) => {
  it("never throws on a mix of its words", () => check(textOf(parser), (text) => void parser.run(text)))

  it("never throws on a word repeated deeper than the stack", () => {
    for (const word of parser.words)
      expect(() => parser.run(word.repeat(12_000).slice(0, parser.longest ?? 24_000)), word).not.toThrow()
  })
})

it("reads a diff the same wherever the stream breaks", () =>
  check(textOf(parsers.diffs), fc.nat(400), (text, at) => {
    expect(parseDiff(text.slice(0, at), text.slice(at))).toEqual(parseDiff(text))
  }))

it("takes as JSON exactly what JSON.parse does", () =>
  check(
    mixOf(["{", "}", "[", "]", ":", ",", "1.0", "0", "-", '"', '"a"', "\\", "{1.0:", "0}"], 6),
    (text) => {
      if (parseExact(text) === undefined) expect(() => JSON.parse(text)).toThrow()
      else JSON.parse(text)
    },
  ))

it("reads a cursor back, and refuses it with any character changed", () =>
  check(fc.string({ unit: "binary" }), fc.nat(), fc.constantFrom(..."Az0_-= "), (token, at, char) => {
    const scope = { operation: "get_diff", arguments: { pr: 1 } }
    const cursor = writeCursor({ token }, scope)
    expect(readCursor(cursor, scope).right).toEqual({ token })
    const changed = [...cursor].with(at % cursor.length, char).join("")
    expect(readCursor(changed, scope)._tag).toBe(changed === cursor ? "Right" : "Left")
  }))

it("writes no cursor that looks like a flag", () => {
  const cursorOf = (_, page) => writeCursor({ token: `${page}` }, { operation: "get_diff", arguments: {} })
  expect(Array.from({ length: 1_000 }, cursorOf).filter((cursor) => cursor.startsWith("-"))).toEqual([])
})

it("refuses a quote of more than 200 lines", () => {
  const rows = Array.from({ length: 200 }, (_, index) => ({ kind: "added", new: index + 1, text: "}" }))
  const quoting = (lines) => place({ path: "x", status: "added", rows }, { quote: "}\n".repeat(lines) })
  expect(quoting(200).right).toMatchObject({ startLine: 1, line: 200 })
  expect(quoting(201).left).toMatch(/at most 200 lines/)
})

describe("globs", () => {
  const matches = (glob, path) => globMatcher([glob]).right(path)
  const joined = (name) => fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"))

  it("agree with picomatch", () => {
    const name = mixOf(["a", "b", "*", "?", "[ab]", "[^a]", "[a-c]", "{a,bb}", ".a"], 3)
    const globs = joined(
      fc.oneof(
        fc.constant("**"),
        name.filter((it) => it !== "" && !it.includes("**")),
      ),
    )
    const paths = joined(mixOf(["a", "b", "c", ".a"], 3).filter(Boolean))
    check(globs, fc.array(paths, { minLength: 20, maxLength: 20 }), (glob, all) => {
      const theirs = picomatch([glob, `${glob}/**`, ...(glob.includes("/") ? [] : [`**/${glob}`])], {
        dot: true,
      })
      // Whether `folder/**` is also that folder does not matter for files, and picomatch goes both ways.
      fc.pre(!glob.endsWith("/**"))
      expect(all.filter((path) => matches(glob, path))).toEqual(all.filter((path) => theirs(path)))
    })
  })

  it.each([
    ["app/(shop)/**", "app/(shop)/page.tsx"],
    ["app/[id]/*.tsx", "app/[id]/page.tsx"],
    ["{src/{a,b},docs}/*.md", "src/b/x.md"],
    ["a\\*b", "a*b"],
    ["?.md", "🙂.md"],
    ["[!a].md", "b.md"],
    ["c++", "lib/c++"],
    ["./docs/", "docs/a/b.md"],
  ])("%s fits %s", (glob, path) => {
    expect([matches(glob, path), matches(glob, "other.txt")]).toEqual([true, false])
  })

  it("answers where a regular expression would never return", () => {
    expect(matches(`${"*a".repeat(40)}b`, "a".repeat(255))).toBe(false)
    expect(matches("(a+)+b", "a".repeat(255))).toBe(false)
  })

  it("refuses braces that multiply", () => {
    expect(globMatcher(["{a,b}".repeat(200)]).left).toMatch(/at most 200 globs/)
  })
})
