import { createHash } from "node:crypto"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { InvalidInput } from "../../domain/common/errors.ts"
import type { CursorScope, Position } from "../../services/squeeze.ts"

const digestLength = 8
const maxLength = 2_000

export const digest = (text: string): string =>
  createHash("sha256").update(text).digest("base64url").slice(0, digestLength)

/** These may differ between the pages of one result. */
const free = new Set(["limit", "all", "mcp_token"])

const canonical = (key: string, value: unknown): unknown => {
  if (key === "repo" && typeof value === "string") return value.toLowerCase()
  return Predicate.isRecord(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value
}

/** It notices a mistyped cursor and one from another call. It is no secret: a cursor grants nothing. */
const seal = (payload: string, scope: CursorScope) => {
  const args = Object.fromEntries(Object.entries(scope.arguments).filter(([name]) => !free.has(name)))
  // On a command line, a value that begins with a dash may be taken for a flag.
  return digest(JSON.stringify([payload, scope.operation, args], canonical)).replace(/^-/, "_")
}

const Count = Schema.Number.pipe(Schema.int(), Schema.between(0, 1e9))
const Payload = Schema.parseJson(
  Schema.Union(
    Schema.String,
    Schema.Tuple(Schema.NullOr(Schema.String), Count, Schema.String, Count.pipe(Schema.between(1, 1_000))),
  ),
)

export const writeCursor = ({ token, part }: Position, scope: CursorScope): string => {
  const payload = Buffer.from(
    JSON.stringify(part ? [token, part.offset, part.digest, part.limit] : token),
  ).toString("base64url")
  return seal(payload, scope) + payload
}

export const readCursor = (cursor: string, scope: CursorScope): Either.Either<Position, InvalidInput> => {
  const payload = cursor.slice(digestLength)
  const refusal = () =>
    new InvalidInput({
      message: `This cursor is not from ${scope.operation} with these arguments`,
      remedy:
        "Give it unchanged, with the arguments of the call that returned it, or start again without it.",
    })
  if (cursor.length > maxLength || cursor.slice(0, digestLength) !== seal(payload, scope))
    return Either.left(refusal())
  return Either.mapBoth(Schema.decodeUnknownEither(Payload)(Buffer.from(payload, "base64url").toString()), {
    onLeft: refusal,
    onRight: (read) =>
      typeof read === "string"
        ? { token: read }
        : { token: read[0] ?? undefined, part: { offset: read[1], digest: read[2], limit: read[3] } },
  })
}
