// The names that imports give to what a module exports.
import type { Use } from "../../code/source/uses.ts"
import { moduleWordOf } from "../../review/impact/exports.ts"
import type { CodeFile, Located } from "./units.ts"

const exportsDefault = /\b(?:export\s+default|module\.exports\s*=)\s*(?:new\s+|\w+\()*(\w*)/

export const isDefault = ({ file: { code, units }, unit: { from, declaration } }: Located) => {
  if (declaration?.owners.length !== 0) return false
  const found = exportsDefault.exec(code)
  if (!found) return false
  const { 0: whole, 1: name, index } = found
  const isNamed = units.some((one) => one.declaration?.name === name && name !== "")
  return isNamed ? declaration.name === name : index <= from && from <= index + whole.length
}

/** A default export goes by its module. */
export const defaultName = (path: string) => `default ${moduleWordOf(path) ?? ""}`

/** A use under the name that its module gives it, where an import gives it another. */
export const unaliased = ({ imports, uses, language }: CodeFile): ReadonlyArray<Use> => {
  const aliases = new Map(
    imports.flatMap((inImport) => {
      const [, local, path] =
        /^(?:import|const|let|var)\s+(\w+)\s*(?:,|=|from\b)[^"']*["']([^"']*)/.exec(inImport) ?? []
      const renamed = Array.from(
        inImport.matchAll(/(\w+)(?:\s+as\s+|: +)(\w+)/g),
        ([, name = "", alias]) => ({ name, alias }),
      )
      const all = path === undefined ? renamed : [...renamed, { name: defaultName(path), alias: local }]
      return language.leadsTo ? all.map(({ name, alias }) => [alias, { name, inImport }] as const) : []
    }),
  )
  return uses
    .filter(({ inImport, binds }) => inImport === undefined && !binds)
    .map((use) => (use.qualifier === undefined ? { ...use, ...aliases.get(use.name) } : use))
}
