// A file as pieces of code, of which each either ran or did not.
import type { DeclarationKind } from "../../code/languages/language.ts"
import type { Declaration, Syntax } from "../../code/source/declarations.ts"
import { contains, ownText, type SourceRange, tokensOf } from "../../code/source/text.ts"
import { type SourceFile, sourceFileOf, type Use } from "../../code/source/uses.ts"
import { memoized } from "../../common/memoized.ts"
import { joined } from "../../common/text.ts"
import { typesWrittenFor } from "../../review/impact/receivers.ts"
import { actionRoutes, annotatedRoutes } from "./annotations.ts"
import { type Branch, branchesIn } from "./branches.ts"
import { callbacksIn, calleeAt, isRunAt, referencesIn } from "./callbacks.ts"
import { type Routing, routingIn } from "./routing.ts"

/** A declaration, a callback, or a call that sets up routes. A function with no body is a `value`. */
export interface Unit extends Routing {
  readonly kind: DeclarationKind | "routing"
  readonly declaration?: Declaration
  /** What its owner extends or implements. */
  readonly supertypes?: ReadonlyArray<string>
  /** Without comments, layout and the units inside it. */
  readonly code: string
  /** It has more to run than its loading. */
  readonly runs: boolean
  /** It registers or mounts routes. That it ran says nothing of the functions that it only passes on. */
  readonly setsUp: boolean
  /** Only the function around it can use its name. */
  readonly isLocal?: boolean
  /** The pull request removes it. */
  readonly isGone?: boolean
}

export interface CodeFile extends SourceFile {
  /** Each comes before those inside it. */
  readonly units: ReadonlyArray<Unit>
  /** In the same order. */
  readonly branches: ReadonlyArray<Branch>
  readonly callbacks: ReadonlyArray<SourceRange>
  /** The types that it writes for a variable. */
  readonly typesOf: (variable: string) => ReadonlyArray<string>
}

export interface Located {
  readonly file: CodeFile
  readonly unit: Unit
}

type Draft = Omit<Unit, "code" | "runs" | "setsUp">

/** Innermost first. */
export const unitsAround = <A extends SourceRange>(units: ReadonlyArray<A>, at: number): ReadonlyArray<A> =>
  units.filter(({ from, to }) => from <= at && at < to).reverse()

/** The text of one of these ranges, less those inside it. Each must come before those inside it. */
export const ownTextOf = (code: string, ranges: ReadonlyArray<SourceRange>, at: number): string => {
  const { from = 0, to = 0 } = ranges[at] ?? {}
  const inner: Array<SourceRange> = []
  for (const one of ranges.slice(at + 1)) {
    if (one.from >= to) break
    if (one.from > from && one.from >= (inner.at(-1)?.to ?? 0)) inner.push(one)
  }
  return ownText(code, { from, to }, inner)
}

/** The innermost branch of a unit that holds this place. */
export const branchAt = ({ file, unit }: Located, at: number): Branch | undefined =>
  unitsAround(file.branches, at).find((branch) => branch.from > unit.from)

/** Whether a place is in a unit's body. That of a route or a value is the outermost function that is written in it. */
export const isInFunction = (
  unit: Pick<Unit, "kind" | "from">,
  callbacks: ReadonlyArray<SourceRange>,
  at: number,
): boolean =>
  unit.kind === "function" ||
  unit.kind === "constructor" ||
  callbacks.some(({ from, to }) => unit.from <= from && from < at && at < to)

export const nameOfUnit = ({ declaration }: Unit): string =>
  joined([declaration?.owners.at(-1), declaration?.name], ".")

/** `between` runs from a type's name to its body. Kotlin has its constructor's parameters there too. */
const supertypesIn = (between: string) =>
  between
    .slice(0, 1_000)
    .replace(/\{[^]*|<[^<>]*>|\([^()]*:[^()]*\)/g, "")
    .match(/\b[A-Z]\w*/g) ?? []

const declaredIn = (syntax: Syntax, { code, declarations }: SourceFile): ReadonlyArray<Draft> => {
  const types = new Map<string, { readonly head: string; readonly supertypes: ReadonlyArray<string> }>()
  return declarations.map((one, at) => {
    // Some grammars put annotations beside their declaration, so all since the one before is read.
    const last = declarations[at - 1]
    const since = last ? Math.min(one.from, last.to <= one.from ? last.to : last.bodyAt) : 0
    const head = code.slice(Math.max(since, one.nameAt.from - 5_000), one.nameAt.from)
    const beforeAnnotations = /^[\s;{,]*(?=@|#\[)/.exec(code.slice(since, one.from))?.[0]
    const from = beforeAnnotations === undefined ? one.from : since + beforeAnnotations.length
    const draft = { from, to: one.to, line: one.line, declaration: one, routes: [] }
    if (one.kind === "type") {
      const supertypes = supertypesIn(code.slice(one.nameAt.to, one.bodyAt))
      types.set([...one.owners, one.name].join(), { head, supertypes })
      return { ...draft, kind: "type" }
    }
    const owner = types.get(one.owners.join())
    const supertypes = one.implements ? [one.implements] : owner?.supertypes
    // Ruby has empty methods, but no abstract ones.
    const kind = one.bodyAt < one.to || syntax.language.name === "Ruby" ? one.kind : "value"
    const routes = () => {
      const annotated = annotatedRoutes({ ...one, from }, head, owner?.head)
      return annotated.length > 0 ? annotated : actionRoutes(syntax, one, supertypes)
    }
    return { ...draft, kind, supertypes, routes: kind === "function" ? routes() : [] }
  })
}

const inOrder = <A extends SourceRange>(ranges: ReadonlyArray<A>) =>
  ranges.toSorted((a, b) => a.from - b.from || b.to - a.to)

/** Laravel names a route's method in a text: `[Orders::class, 'index']` or `'Orders@index'`. */
const namedInTexts = ({ code, language }: SourceFile): ReadonlyArray<Use> =>
  Array.from(
    language.name === "PHP" ? code.matchAll(/(\w+)(?:::class,\s*["']|@)(\w+)["']/g) : [],
    ({ 1: qualifier, 2: name = "", index }) => ({
      name,
      qualifier,
      at: index,
      line: 0,
      end: 0,
      binds: false,
      within: [],
    }),
  )

/** A getter or setter that only stands for a field. */
const isAccessor = ({ declaration, routes }: Draft, text: string) =>
  routes.length === 0 &&
  /^(?:get|set|is)[A-Z]/.test(declaration?.name ?? "") &&
  /^[^{]*\{\s*(?:return (?:this\.)?\w+|this\.\w+ = \w+);\s*\}$/.test(text)

export const codeFileOf = (syntax: Syntax): CodeFile => {
  const file = sourceFileOf(syntax, [...new Set(syntax.source.match(/[\p{ID_Start}_][\p{ID_Continue}]*/gu))])
  const { code, language } = file
  const routing = routingIn(syntax, code).map((one): Draft => ({ ...one, kind: "routing" }))
  const callbacks = callbacksIn(syntax, file)
  const routed = [...routing, ...callbacks.filter(({ routes }) => routes.length > 0)]
  const setsUp = (draft: Draft) => routed.some((one) => one.from > draft.from && contains(draft, one))

  // A lambda is a part of the function around it. But one that is handed to a framework may never be called.
  let drafts = inOrder([...declaredIn(syntax, file), ...routing])
  const branchOf = ({ from, to }: SourceRange, bodyAt: number): Branch => ({
    from,
    to,
    condition: calleeAt(code, from),
    loop: { header: code.slice(from, bodyAt), body: code.slice(bodyAt, to), isCallback: true },
  })
  const deferred = referencesIn(syntax, code).map((range) => branchOf(range, range.from))
  for (const { hasOwnName, bodyAt, ...callback } of callbacks) {
    const [parent] = unitsAround(drafts, callback.from)
    const isLocal = parent?.kind === "function" && callback.declaration.owners.length === 0
    const isHandedOn =
      !parent || parent.kind === "type" || (parent.mount ? !parent.mount.isMiddleware : setsUp(parent))
    if (isHandedOn || (isLocal && hasOwnName)) {
      drafts = inOrder([...drafts, { ...callback, kind: "function", isLocal }])
      continue
    }
    if (isInFunction(parent, callbacks, callback.from) && !isRunAt(code, callback.from))
      deferred.push(branchOf(callback, bodyAt))
  }

  const units = drafts.map((draft, at): Unit => {
    const text = ownTextOf(code, drafts, at)
    const keepsLayout = language.indentationMatters && draft.kind !== "type"
    return {
      ...draft,
      code: keepsLayout ? text.replace(/[^\S\n]*\n(?:[^\S\n]*\n)*/g, "\n") : tokensOf(text),
      runs:
        draft.kind === "value"
          ? callbacks.some((one) => contains(draft, one))
          : draft.kind !== "type" && !isAccessor(draft, text),
      setsUp: setsUp(draft),
    }
  })
  return {
    ...file,
    uses: [...file.uses, ...namedInTexts(file)],
    units,
    callbacks,
    typesOf: memoized((variable) => typesWrittenFor(file, variable)),
    branches: inOrder([...branchesIn(syntax, code), ...deferred]),
  }
}
