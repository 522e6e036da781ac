// Which files hold code that a service runs.
import * as Either from "effect/Either"
import { foldersOf, sharedFolders } from "../../code/languages/modules.ts"
import type { Line } from "../../code/source/changes.ts"
import { stemOf } from "../../code/source/outline.ts"
import { isTestFile } from "../../review/review-order.ts"
import type { FileEdit } from "../frames.ts"
import { bestOf } from "./naming.ts"
import type { WholeRoute } from "./table.ts"
import type { CodeFile, Located } from "./units.ts"

const notShipped =
  /^vendor\/|(?:^|\/)(?:[\w.]*\.)?(?:[Tt]ests?|__tests__|spec|e2e|testdata|node_modules|src\/(?:it|testFixtures|[a-z]+Test))\/|\.(?:test|spec|e2e-spec|min)\.\w+$|_test\.go$|_spec\.rb$|(?:^|\/)(?:tests|conftest)\.py$/

/** `LabTest.java` and `ab_test.py` may well be a part of the service. */
export const mayBeShipped = (path: string): boolean =>
  /(?:^|\/)src\/main\//.test(path) || !notShipped.test(path)

export const isTest = (path: string, source: string): boolean =>
  isTestFile(path) && /\b(?:pytest|unittest|TestCase|junit|[XN]unit|def test_\w*)\b/i.test(source)

/** Statements that run when code asks for them. A migration runs when the service starts. */
export const holdsQueries = (path: string): boolean =>
  /(?:\.sql|(?:Mapper|Dao)\.xml)$/.test(path) &&
  !/migrat|changelog|schema|seed|(?:^|\/)(?:data|init)[^/]*$/i.test(path)

/** A template, or else a file of settings or the like. */
export interface OtherFile {
  readonly path: string
  /** What the pull request does to it, which its id is made from. */
  readonly edit: string
  /** The name by which code asks for it. */
  readonly template?: string
  /** The edit may be in a branch or a loop of that template. */
  readonly hasBranch?: boolean
}

const template =
  /\.(?:jsp|ftlh?|mustache|hbs|handlebars|ejs|pug|njk|jinja2?|j2|twig|erb|haml|jbuilder|cshtml|gohtml|tmpl|blade\.php)$/i

export const templateNameOf = (path: string): string | undefined => {
  const inFolder = /(?:templates?|views)\/(.+)/i.exec(path)?.[1]
  const isTemplate = template.test(path) || (inFolder !== undefined && path.endsWith(".html"))
  return isTemplate ? (inFolder ?? path.replace(/^.*\//, "")).replace(/\.[^/]*$/, "") : undefined
}

const directive =
  /(?:\{%|<%|\{\{|<\?(?:php)?)[-~=]?\s*(?:[#^]|(?:if|unless|for|foreach|range|with|case|macro)\b)|<%.*(?:\bdo\b|=>|\{\s*-?%>)|(?:\bth[:-]|<c:|<#|@)(?:if|unless|each|for|forEach|forelse|list|switch|choose|while|auth|guest|can|isset|error)\b|^\s*(?:- ?)?(?:if|unless|each|for|case)\b|\bdo \|/i

/** Templates are not parsed, so all that comes after a condition or a loop may be inside it. */
export const editsBranch = ({ lines, added, sides }: FileEdit): boolean => {
  const last = added.at(-1)?.line ?? 0
  const isDirective = ({ line, text }: Line) => line <= last && directive.test(text.slice(0, 2_000))
  return Either.isLeft(sides) || lines.some(isDirective)
}

export const renderersOf = (
  { template: name = "" }: OtherFile,
  files: ReadonlyArray<CodeFile>,
): ReadonlyArray<Located> => {
  const written = name.replace(/\W/g, (sign) => (sign === "/" ? "[/.]" : `\\${sign}`))
  const renders = new RegExp(
    `(?:render|view|template|html|return|=)[^"']{0,40}["']/?${written}(?:\\.\\w+)*["']`,
    "i",
  )
  // Rails finds it by the names of the controller and the action.
  const implied = (path: string, action = "") =>
    `${path.replace(/_controller\.rb$/, "")}/${action}`.endsWith(`/controllers/${name}`)
  return files.flatMap((file) =>
    file.units
      .filter(({ code, declaration }) => renders.test(code) || implied(file.path, declaration?.name))
      .map((unit) => ({ file, unit })),
  )
}

/** The handlers of the service or module that a file of settings is in, or is named after. None if it is for all. */
export const handlersBeside = (
  { path }: OtherFile,
  table: ReadonlyArray<WholeRoute>,
): ReadonlyArray<Located> => {
  const nearness = ({ file }: Located) => sharedFolders(path, file.path)
  const isNear = (one: Located) => nearness(one) > 0 || foldersOf(one.file.path)[0] === stemOf(path)
  return bestOf(table.map(({ handler }) => handler).filter(isNear), [nearness])
}
