/** Works out each argument's answer once, and keeps it for as long as the function lives. */
export const memoized = <K, A extends object | number>(compute: (key: K) => A): ((key: K) => A) => {
  const answers = new Map<K, A>()
  return (key) => {
    const answer = answers.get(key) ?? compute(key)
    answers.set(key, answer)
    return answer
  }
}
