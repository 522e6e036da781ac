// Which files hold code that a service runs.
import { isTestFile } from "../../review/review-order.ts"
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

/** A template, with the name by which code asks for it. */
export interface Template {
  readonly path: string
  readonly name: string
  readonly source: string
}

const template =
  /\.(?:jsp|ftlh?|mustache|hbs|handlebars|ejs|pug|njk|jinja2?|j2|twig|erb|haml|jbuilder|cshtml|gohtml|tmpl|blade\.php)$/i

export const templateNameOf = (path: string): string | undefined => {
  const inFolder = /(?:templates?|views)\/(.+)/i.exec(path)?.[1]
  const isTemplate = template.test(path) || (inFolder !== undefined && path.endsWith(".html"))
  return isTemplate ? (inFolder ?? path.replace(/^.*\//, "")).replace(/\.[^/]*$/, "") : undefined
}

export const renderersOf = ({ name }: Template, files: ReadonlyArray<CodeFile>): ReadonlyArray<Located> => {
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
