// A branch that is only written in another way, such as a `map` that becomes a `for`, holds no new code.
import { tokensOf } from "../../code/source/text.ts"
import type { Branch } from "./branches.ts"
import type { Located } from "./units.ts"

interface Part extends Located {
  readonly branch: Branch
}

/** Code in a form that no formatter changes: with no braces around it, semicolons, last commas or kinds of quotes. */
export const withoutStyle = (code: string): string =>
  tokensOf(code)
    .replace(/^(else )?\{ ?(.*?) ?\}$/s, "$1$2")
    .replace(/ ?;| ,(?= [)\]}])/g, "")
    .replace(/'([^'"$#\\]*)'/g, '"$1"')
    .trim()

const variablesOf = ({ file, unit }: Located) => {
  const uses = file.uses.filter(
    ({ at, qualifier }) => qualifier === undefined && unit.from <= at && at < unit.to,
  )
  // A key is bound too, but never read.
  const read = new Set(uses.filter(({ binds }) => !binds).map(({ name }) => name))
  return new Set(uses.filter(({ name, binds }) => binds && read.has(name)).map(({ name }) => name))
}

/** Where a loop's items come from, and what it does with each. A variable that the other side does not have is `#`. */
const shapeOf = ({ condition, loop }: Branch, own: ReadonlySet<string>, others: ReadonlySet<string>) => {
  const { header = "", body = "" } = loop ?? {}
  const unnamed = (word: string) => (own.has(word) && !others.has(word) ? "#" : word)
  // `({ id }) => id` is `(one) => one.id`.
  const members: ReadonlyArray<string> =
    /\(\s*(?:const |let )?\{([\w\s,]*)\}/.exec(header)?.[1]?.match(/\w+/g) ?? []
  return {
    items: withoutStyle(condition)
      .replace(/\w+/g, unnamed)
      .replace(/[ ():]/g, ""),
    work: withoutStyle(body)
      .replace(/(?<!\. )\b\w+\b(?! :)/g, (word) => (members.includes(word) ? `# . ${word}` : unnamed(word)))
      .replace(/^return |^# \. (?:add|Add|push|append) \( (.*) \)$/, "$1"),
  }
}

/** These mean one thing in a loop, and another in a callback. */
const dependsOnForm = /\b(?:await|yield|break|continue|return)\b/

/** `=> id` is `{ return id }`, but not `{ id }`. */
const givesValue = (body: string, isCallback = false) =>
  /^\{?\s*return\b/.test(body) || (isCallback && !body.startsWith("{"))

export const isRewritten = (old: Part, now: Part): boolean => {
  const [before, after] = [old.branch.loop, now.branch.loop]
  if (!before || !after) return false
  const [had, has] = [variablesOf(old), variablesOf(now)]
  const [was, is] = [shapeOf(old.branch, had, has), shapeOf(now.branch, has, had)]
  if (was.work !== is.work) return false
  if (before.isCallback !== after.isCallback)
    return !dependsOnForm.test((before.isCallback ? after : before).body)
  return (
    was.items === is.items &&
    givesValue(before.body, before.isCallback) === givesValue(after.body, after.isCallback)
  )
}
