// Whether a use means a top-level declaration, by its file's imports.
import { moduleOf } from "../../code/languages/modules.ts"
import type { SourceFile, Use } from "../../code/source/uses.ts"
import { homeOf } from "./changed-names.ts"
import { hasDefaultExport, isDefaultExport } from "./exports.ts"
import type { Located } from "./signature.ts"
import {
  type Certainty,
  importBinding,
  importOf,
  isShadowed,
  mentions,
  type Surroundings,
} from "./surroundings.ts"

/** Python's `from shop import views` may import a module. This is that module's own import. */
export const submoduleImport = (statement: string, alias: string): string => {
  const from = /^from (\S+)/.exec(statement)?.[1]
  const name = new RegExp(`(\\w+) as ${alias}\\b`).exec(statement)?.[1] ?? alias
  return from === undefined ? statement : `from ${from.replace(/\w$/, "$&.")}${name}`
}

const seesThroughModule = (file: SourceFile, use: Use, declaring: SourceFile) => {
  const lead = (text: string) => file.language.leadsTo?.(text, file.path, declaring.path)
  const qualifier = use.inImport === undefined ? use.qualifier : undefined
  if (qualifier !== undefined) {
    const imported = qualifier === "" ? undefined : importBinding(file, qualifier)
    const module = moduleOf(declaring.path)
    const isModule =
      qualifier === module.at(-1) || mentions(imported ?? "", `${module.at(-1) ?? "*"} as ${qualifier}`)
    if (isModule && imported?.startsWith("from ")) return lead(submoduleImport(imported, qualifier))
    if (isModule && (imported ? lead(imported) : file.code.includes(`${qualifier}::`))) return "file"
    if (imported && /\*\s+as\s|^import [\w.]+(?: as \w+)?$|^\w+ \w+ = require/.test(imported))
      return lead(imported)
    return /^(?:crate|super)$/.test(qualifier) ? "package" : undefined
  }
  const imported = use.inImport ?? importOf(file, use.name)
  if (imported) return lead(imported)
  if (file.path === declaring.path) return "file"
  return file.imports.some((text) => /\*\W*$/.test(text) && lead(text)) ? "package" : undefined
}

const seesThroughFolder = (file: SourceFile, { qualifier }: Use, declaring: SourceFile) => {
  if (qualifier === undefined)
    return homeOf(file) === homeOf(declaring) && file.namespace === declaring.namespace
  const folder = homeOf(declaring)
  return file.imports.some((text) => {
    const [, alias = declaring.namespace, path = ""] = /^(?:(\w+)\s+)?"(.*)"/.exec(text) ?? []
    return alias === qualifier && (folder === "" ? path.includes(".") : `/${path}`.endsWith(`/${folder}`))
  })
}

const seesThroughNamespace = (file: SourceFile, use: Use, { file: { namespace }, declaration }: Located) => {
  const dotted = (text: string) => text.replaceAll("\\", ".")
  const space = dotted(namespace)
  const imported =
    use.inImport ??
    file.imports.find((text) => new RegExp(`\\b${use.name.replace(/\W/g, "\\$&")}\\s*(?:[;,}]|$)`).test(text))
  // Kotlin's extensions are called like members.
  const isExtension = declaration.kind !== "type" && file.language.family === "JVM"
  if (use.inImport === undefined && use.qualifier !== undefined && !isExtension)
    return use.qualifier === space.split(".").at(-1)
  if (imported)
    return mentions(dotted(imported), `${space}.${use.name}`) || dotted(imported).includes(`${space}.{`)
  const own = dotted(file.namespace)
  if (own === space || (space === "" && file.language.family !== "JVM")) return true
  const opened = (text: string) => text.replace(/^(?:import|(?:global )?using)\s+|(?:\.\*)?;?\s*$/g, "")
  return (
    file.imports.some((text) => opened(text) === space) ||
    (file.language.seesOuterNamespaces === true && own.startsWith(`${space}.`))
  )
}

/** How a use reaches a top-level declaration: directly, or through a package that may pass it on. */
export const sees = (file: SourceFile, use: Use, target: Located) => {
  const { sharedIn } = target.file.language
  if (sharedIn === "file") return seesThroughModule(file, use, target.file)
  const direct = {
    folder: () => seesThroughFolder(file, use, target.file),
    namespace: () => seesThroughNamespace(file, use, target),
    repository: () => !use.qualifier,
  }[sharedIn]()
  return direct ? "file" : undefined
}

/** Whether a module uses the name and neither imports nor declares it, so that the language or a library has it too. */
const isGlobal = (name: string, others: ReadonlyArray<SourceFile>) =>
  others.some((file) => {
    const bare = file.uses.filter((use) => use.name === name && use.qualifier === undefined)
    return (
      bare.length > 0 &&
      bare.every(({ binds }) => !binds) &&
      !file.imports.some((text) => text.includes("*") || mentions(text, name)) &&
      !file.declarations.some((one) => one.name === name)
    )
  })

export const matchTopLevel = (
  { changed, files, rivals, partly, home, aliasedIn }: Surroundings,
  file: SourceFile,
  use: Use,
): Certainty => {
  const isGone = changed.change === "gone"
  const target = isGone ? changed.old : (changed.now ?? changed.old)
  if (use.qualifier === undefined && use.inImport === undefined) {
    if (isShadowed(file, use)) return undefined
    const hides = ({ file: where, declaration: { owners } }: Located) =>
      where.path === file.path && (owners.length === 0 || file.language.bareMembers)
    if (rivals.some(hides)) return undefined
  }
  const lead = sees(file, use, target)
  if (!lead || (changed.withdrawn && file.path === home?.path)) return undefined
  if (changed.withdrawn && (lead === "file" ? aliasedIn.includes(file.path) : aliasedIn.length > 0))
    return undefined
  // A package may well have the name from the module that declares it.
  if (changed.withdrawn === "re-export" && lead !== "file") return undefined
  const others = rivals.filter(({ declaration }) => declaration.owners.length === 0)
  if (others.some((rival) => sees(file, use, rival) === "file")) return undefined
  // A default import may call the export anything, so its name says nothing of what a package passes on.
  const isDefault = new RegExp(
    `^(?:import|const|let|var)\\s+(?:type\\s+)?${use.name.replace(/\W/g, "\\$&")}\\s*(?:,|=|from\\b)`,
  ).test(use.inImport ?? importOf(file, use.name) ?? "")
  if (isGone && isDefault && lead !== "file") return undefined
  if (isGone && home && target.file.language.sharedIn === "file") {
    const elsewhere = files.filter(({ path }) => path !== home.path)
    if (file.path === home.path && isGlobal(use.name, elsewhere)) return undefined
    const passesItOn =
      (!(changed.withdrawn && home.language.exports?.keyword) &&
        importOf(home, changed.name) !== undefined) ||
      home.uses.some((one) => one.name === use.name && one.binds && one.within.length === 0)
    const exportsAll = others.length > 0 && home.imports.some((text) => /\*\W*(?:from\b.*)?$/.test(text))
    const lostDefault = isDefaultExport(target) && !hasDefaultExport(home)
    if ((passesItOn && file.path !== home.path) || exportsAll || (isDefault && !lostDefault)) return undefined
  }
  if (lead === "file") return "sure"
  if (others.length > 0) return isGone || use.arguments === undefined ? undefined : "doubtful"
  return partly ? "doubtful" : "sure"
}
