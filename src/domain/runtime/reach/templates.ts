// Templates, which run when code renders them.
import * as Either from "effect/Either"
import type { FileEdit } from "../frames.ts"
import type { OtherFile } from "./files.ts"
import type { CodeFile, Located } from "./units.ts"

const template =
  /\.(?:jsp|ftlh?|mustache|hbs|handlebars|ejs|pug|njk|jinja2?|j2|twig|erb|haml|jbuilder|cshtml|gohtml|tmpl|blade\.php)$/i

export const templateNameOf = (path: string): string | undefined => {
  const inFolder = /(?:templates?|views)\/(.+)/i.exec(path)?.[1]
  const isTemplate = template.test(path) || (inFolder !== undefined && path.endsWith(".html"))
  return isTemplate ? (inFolder ?? path.replace(/^.*\//, "")).replace(/\.[^/]*$/, "") : undefined
}

const keyword =
  "(?:if|unless|for|foreach|forelse|each|list|range|while|with|case|switch|choose|macro|auth|guest|can|isset|error)"

const directives = [
  // In a tag, as in `{% for %}` and `{{ a if b }}`.
  `(?:\\{%|<%|\\{\\{|<\\?)[^%}]*\\b${keyword}\\b`,
  // A block of Handlebars, Ruby or JavaScript, and a choice in an expression.
  "\\{\\{[#^]|\\bdo \\||<%.*(?:=>|\\{\\s*-?%>)|(?:<%|\\{\\{|\\$\\{).* \\? ",
  // Thymeleaf, JSP, FreeMarker, Blade and Razor.
  `(?:\\bth[:-]|<c:|<#|@)${keyword}\\b`,
  // Pug and Haml.
  "^\\s*(?:- ?)?(?:if|unless|each|for|case)\\b",
]
const directive = new RegExp(directives.join("|"), "i")

/** Templates are not parsed, so all that comes after a condition or a loop, or is in its tag, may be inside it. */
export const editsBranch = ({ lines, added, sides }: FileEdit): boolean => {
  if (Either.isLeft(sides)) return true
  const last = added.at(-1)?.line
  if (last === undefined) return false
  const tagEnd = lines.find(({ line, text }) => line >= last && /[>}]\s*$/.test(text))?.line ?? last
  return lines.some(({ line, text }) => line <= tagEnd && directive.test(text.slice(0, 2_000)))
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
