// Which files hold code that a service runs.
import { foldersOf, sharedFolders } from "../../code/languages/modules.ts"
import { stemOf } from "../../code/source/outline.ts"
import { isTestFile } from "../../review/review-order.ts"
import { bestOf } from "./naming.ts"
import type { WholeRoute } from "./table.ts"
import type { Located } from "./units.ts"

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

/** A template, or else a file of settings or the like. */
export interface OtherFile {
  readonly path: string
  /** What the pull request does to it, which its id is made from. */
  readonly edit: string
  /** The name by which code asks for it. */
  readonly template?: string
  /** The edit may be in a branch or a loop of that template. */
  readonly hasBranch?: boolean
}

/** The handlers of the service or module that a file of settings is in, or is named after. None if it is for all. */
export const handlersBeside = (
  { path }: OtherFile,
  table: ReadonlyArray<WholeRoute>,
): ReadonlyArray<Located> => {
  const nearness = ({ file }: Located) => sharedFolders(path, file.path)
  const isNear = (one: Located) => nearness(one) > 0 || foldersOf(one.file.path)[0] === stemOf(path)
  return bestOf(table.map(({ handler }) => handler).filter(isNear), [nearness])
}
