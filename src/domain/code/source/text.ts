/** Where a declaration stands. Lines count from 1, and its annotations belong to it. */
export interface Extent {
  readonly start: number
  readonly end: number
  /** The line of its name. */
  readonly line: number
}

/** A stretch of source, by offsets. */
export interface SourceRange {
  readonly from: number
  readonly to: number
}

/** Spaces in place of text, so that offsets and line numbers stay. */
export const blank = (text: string): string => text.replace(/[^\n]+/g, (run) => " ".repeat(run.length))

/** Rewrites ranges, which are in order and do not overlap. */
export const rewrite = (
  source: string,
  ranges: Iterable<SourceRange>,
  change: (text: string) => string,
): string => {
  let result = ""
  let at = 0
  for (const { from, to } of ranges) {
    result += source.slice(at, from) + change(source.slice(from, to))
    at = to
  }
  return result + source.slice(at)
}

// Signs are kept in runs, because `a++ + b` is not `a + ++b`.
const token =
  /"""(?:\\[^]|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|[\p{ID_Continue}$]+|[+-]+|\S/gu

/** Code without comments, in a form that is the same however it was laid out. */
export const tokensOf = (code: string): string => (code.match(token) ?? []).join(" ")

/** The text of a range, less the ranges inside it. */
export const ownText = (source: string, whole: SourceRange, inner: ReadonlyArray<SourceRange>): string =>
  rewrite(
    source.slice(whole.from, whole.to),
    inner.map(({ from, to }) => ({ from: from - whole.from, to: to - whole.from })),
    () => " ",
  )

export const ownCode = (source: string, whole: SourceRange, inner: ReadonlyArray<SourceRange>): string =>
  tokensOf(ownText(source, whole, inner))

export const contains = (outer: SourceRange, inner: SourceRange): boolean =>
  outer.from <= inner.from && inner.to <= outer.to
