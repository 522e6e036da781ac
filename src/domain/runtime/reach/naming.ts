// What names say where no type does, and the choice among several claims.

/** `OrderItems`, `order_item` and `order-items` all have the same words. */
export const wordsOf = (name: string): ReadonlyArray<string> =>
  Array.from(name.match(/[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])/g) ?? [], (word) =>
    word.toLowerCase().replace(/(?<=..)(?:ies|y|e?s|e)$/, ""),
  )

export const hasAll = (words: ReadonlyArray<string>, wanted: ReadonlyArray<string>): boolean =>
  wanted.length > 0 && wanted.every((word) => words.includes(word))

/** Those that are highest by the first measure, of them those that are highest by the second, and so on. */
export const bestOf = <A>(
  items: ReadonlyArray<A>,
  measures: ReadonlyArray<(item: A) => number | boolean>,
): ReadonlyArray<A> =>
  measures.reduce((left, measure) => {
    if (left.length < 2) return left
    const values = left.map((item) => Number(measure(item)))
    const top = Math.max(...values)
    return left.filter((_, at) => values[at] === top)
  }, items)
