import { parseArgs } from "node:util"
import * as Arr from "effect/Array"
import type * as ConfigError from "effect/ConfigError"
import * as Either from "effect/Either"
import { didYouMean } from "../../domain/common/text.ts"
import { boolean } from "../../layers/config/parsers.ts"
import { badSetting } from "../../layers/config/setting.ts"
import { allSettings } from "../../settings.ts"

export interface CommandLine {
  readonly help: boolean
  readonly version: boolean
  readonly envFile?: string
  /** By variable name. */
  readonly flags: Readonly<Record<string, string>>
  readonly words: ReadonlyArray<string>
  /** The flags that only this command takes. */
  readonly own: Readonly<Record<string, string | undefined>>
  /** Those of them that may be given several times. */
  readonly lists: Readonly<Record<string, ReadonlyArray<string> | undefined>>
  /** The other flags after `call`, in order. `true` stands for no value. */
  readonly operationFlags: ReadonlyArray<readonly [name: string, value: string | true]>
}

type Options = Record<string, { type: "string" | "boolean"; short?: string; multiple?: boolean }>

const common: Options = {
  help: { type: "boolean", short: "h" },
  version: { type: "boolean", short: "V" },
  "env-file": { type: "string" },
  ...Object.fromEntries(
    allSettings.flatMap((row) =>
      row.flag ? [[row.flag, { type: row.parser === boolean ? "boolean" : "string" }] as const] : [],
    ),
  ),
}

const ofCommand = new Map<string | undefined, Options>([
  ["doctor", { verify: { type: "boolean" } }],
  ["call", { json: { type: "boolean" } }],
  [
    "compare",
    {
      before: { type: "string" },
      after: { type: "string" },
      requests: { type: "string" },
      environment: { type: "string" },
      "otlp-port": { type: "string" },
      seconds: { type: "string" },
      "repeat-writes": { type: "boolean" },
      pr: { type: "string" },
      publish: { type: "boolean" },
      accept: { type: "string", multiple: true },
      json: { type: "boolean" },
    },
  ],
  [
    "setup",
    {
      link: { type: "string" },
      token: { type: "string" },
      email: { type: "string" },
      client: { type: "string" },
      "show-token": { type: "boolean" },
    },
  ],
])

export const commonFlags = Object.keys(common)

const flagIn = (word = "") => /^--([a-z][\w-]*)(?:=(.*))?$/is.exec(word)

/** parseArgs must know whether a flag takes a value, which for an operation's argument is not known yet. */
const takeOperationFlags = (args: ReadonlyArray<string>, start: number, options: Options) => {
  const rest = args.slice(0, start)
  const operationFlags: Array<CommandLine["operationFlags"][number]> = []
  for (let at = start; at < args.length; at++) {
    const [, name, attached] = flagIn(args[at]) ?? []
    const next = flagIn(args[at + 1]) ? undefined : args[at + 1]
    // Some tools of the compatibility profiles have an argument called version.
    const isVersion = name === "version" && (attached ?? next) !== undefined
    if (name === undefined || (Object.hasOwn(options, name) && !isVersion)) {
      rest.push(args[at] ?? "")
      continue
    }
    operationFlags.push([name, attached ?? next ?? true])
    if (attached === undefined && next !== undefined) at++
  }
  return { rest, operationFlags }
}

/** A client's id is random, and one in 64 begins with a dash. After `--`, it is not read as a flag. */
const guardClientId = (args: ReadonlyArray<string>) => {
  const [rest, ids] = Arr.partition(args, (word) => /^-[\w-]{42}$/.test(word))
  return args.includes("--") ? args : [...rest, "--", ...ids]
}

// Not strict, so that an error can name the nearest flag and never repeats a value.
export const commandIn = (args: ReadonlyArray<string>) =>
  parseArgs({ args: [...args], options: common, strict: false, tokens: true }).tokens.find(
    (token) => token.kind === "positional",
  )

export const readCommandLine = (
  args: ReadonlyArray<string>,
): Either.Either<CommandLine, ConfigError.ConfigError> => {
  const command = commandIn(args)
  const own = ofCommand.get(command?.value) ?? {}
  const options = { ...common, ...own }
  const start = command?.value === "call" ? command.index : args.length
  const { rest, operationFlags } = takeOperationFlags(args, start, options)
  const words = command?.value === "clients" ? guardClientId(rest) : rest
  const { values, positionals } = parseArgs({ args: [...words], options, strict: false })
  for (const [flag, value] of Object.entries(values)) {
    if (!Object.hasOwn(options, flag)) {
      const known = Object.keys(options).map((name) => `--${name}`)
      return Either.left(
        badSetting(`Unknown flag --${flag}. ${didYouMean(`--${flag}`, known, "See --help.")}`),
      )
    }
    if (
      options[flag]?.type === "string" &&
      [value].flat().some((one) => one === true || String(one).startsWith("--"))
    ) {
      return Either.left(badSetting(`--${flag} needs a value.`))
    }
    // Or --show-token=false would show it.
    if (own[flag]?.type === "boolean" && value !== true)
      return Either.left(badSetting(`--${flag} takes no value.`))
  }
  return Either.right({
    help: "help" in values,
    version: "version" in values,
    envFile: values["env-file"]?.toString(),
    flags: Object.fromEntries(
      allSettings.flatMap(({ name, flag }) => (flag && flag in values ? [[name, String(values[flag])]] : [])),
    ),
    words: positionals,
    own: Object.fromEntries(Object.keys(own).map((flag) => [flag, values[flag]?.toString()])),
    lists: Object.fromEntries(
      Object.entries(values).flatMap(([flag, value]) =>
        Array.isArray(value) ? [[flag, value.map(String)]] : [],
      ),
    ),
    operationFlags,
  })
}

/** It shows defaults only, never a value that is set. */
export const helpText = (): string =>
  [
    "bucketdive: an MCP server for Bitbucket Cloud, Bitbucket Data Center and BitDive",
    "",
    "Usage:",
    "  bucketdive                            Serve MCP, over stdio or with --transport http",
    "  bucketdive setup [link]               Ask a few questions, and print a client's configuration",
    "      --token, --email, --client, --access <value>  Answer a question beforehand",
    "      --show-token                      Put the token itself in the configuration",
    "  bucketdive doctor [repo]              Check the settings, the token and the connections",
    "      --verify                          Run every read operation on that repository",
    "  bucketdive tools [operation]          List the operations, or show one's arguments",
    "  bucketdive call <operation> ['json']  Run one operation. With -, the JSON is read from stdin",
    "      --<argument> <value>              Give one argument, as in --pr <link>",
    "      --json                            Print the result's data as JSON",
    "  bucketdive compare --before <url> --after <url> --requests <.http or HAR file>",
    "                                        Exit with 0 (no regression), 1 (regression), 2 (error) or 3 (inconclusive)",
    "      --environment <name>              Take variables from this one in http-client.env.json",
    "      --otlp-port <4318>, --seconds <120>  Where to receive spans, and when to stop",
    "      --repeat-writes                   Repeat other requests than GET and HEAD too",
    "      --pr <link> [--publish]           Find the findings' lines, and post the report",
    "      --accept <id>, --json             Let a wanted change pass; print the result as JSON",
    "  bucketdive grants [revoke <which>]    List who has signed in to the daemon, or end a grant or an account's",
    "  bucketdive clients [revoke <id>]      List the clients that people sign in with, or remove one",
    "",
    "  -h, --help         Show this text",
    "  -V, --version      Show the version",
    "  --env-file <path>  Read settings from this file in place of .env",
    "",
    "Settings (a flag beats the environment, which beats the file):",
    ...allSettings.flatMap((row) => [
      `  ${row.name}${row.flag ? `, --${row.flag}` : ""}`,
      `      ${row.about}${row.default ? ` (default ${row.default})` : ""}`,
    ]),
  ].join("\n")
