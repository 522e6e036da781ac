// The code that spans name themselves, which needs no route to show that it ran.
import type { Use } from "../../code/source/uses.ts"
import { joined } from "../../common/text.ts"
import type { Trace } from "../trace/model.ts"
import type { Caller } from "./callers.ts"
import { type Located, nameOfUnit, type Unit } from "./units.ts"

/** The JVM writes a nested class as `Outer$Inner`, Ruby as `Outer::Inner`, and PHP has backslashes. */
const ownerIn = (className: string) => className.replace(/^.*[.$:\\]/, "")

/** Gives a test of whether a span or a stack trace names a function. */
export const namedIn = (calls: ReadonlyArray<Trace>, recordsMethods: boolean) => {
  const classes = new Map<string, Set<string>>()
  const add = (className: string, name: string) => {
    const key = `${ownerIn(className)} ${name}`
    classes.set(key, (classes.get(key) ?? new Set<string>()).add(className))
  }
  for (const step of calls.flatMap(({ steps }) => steps)) {
    for (const { className, methodName = "" } of step.frames ?? []) if (className) add(className, methodName)
    // A plain function's span has its name at the end, as in `middleware - checkToken`.
    if (step.kind === "method" && !step.methodName.includes("/"))
      add(step.className, step.methodName.replace(/^.*[ .]/, ""))
  }
  return ({ file, unit }: Located): boolean => {
    const { name, owners = [] } = unit.declaration ?? {}
    if (!name || unit.isGone) return false
    const isOverload = ({ declaration }: Unit) =>
      declaration?.name === name && declaration.owners.join() === owners.join()
    // Handlers that share a name are told apart by their routes.
    if (!recordsMethods && unit.routes.length > 0 && file.units.filter(isOverload).length > 1) return false
    const isInPackage = (className: string) =>
      !file.language.overloads ||
      !className.includes(".") ||
      className.startsWith(joined([file.namespace, owners[0]], "."))
    return [...(classes.get(`${owners.at(-1) ?? ""} ${name}`) ?? [])].some(isInPackage)
  }
}

const spanStart = /(?:span|start|activity)\w*\([\w\s,.]*(["'](.+?)["'])/gi

/**
 * Gives a test of whether a branch starts a span that was recorded or, where each method is, calls one that was
 * recorded right below its own. No other place in its file may have that name.
 */
export const takenIn = (calls: ReadonlyArray<Trace>, recordsMethods: boolean) => {
  const [spans, called] = [new Set<string>(), new Set<string>()]
  for (const step of calls.flatMap(({ steps }) => steps)) {
    if (step.kind !== "method" || !step.parent) continue
    spans.add(step.methodName)
    if (recordsMethods && step.parent.kind === "method")
      called.add(`${ownerIn(step.parent.className)}.${step.parent.methodName} ${step.methodName}`)
  }
  return ({ file: { code, uses }, unit, branch }: Caller): boolean => {
    if (!branch) return false
    const isInside = ({ at }: Use) => branch.from <= at && at < branch.to
    const isRecorded = ({ name }: Use) =>
      called.has(`${nameOfUnit(unit)} ${name}`) && uses.filter((use) => use.name === name).every(isInside)
    const started = [...code.slice(branch.from, branch.to).matchAll(spanStart)]
    return (
      started.some(([, text = "", name = ""]) => spans.has(name) && code.split(text).length === 2) ||
      uses.filter(isInside).some(isRecorded)
    )
  }
}
