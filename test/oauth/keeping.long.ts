// Grants in the store: across restarts and replicas, as time passes, and when the store or Bitbucket fails.
import { copyFileSync } from "node:fs"
import { join } from "node:path"
import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import {
  eventually,
  httpClient,
  initialize,
  send,
  spawnCommand,
  stall,
  startDaemon,
} from "../support/daemon.ts"
import { bearer, newBrowser, redirectUri, startBuilt, startSignIn } from "../support/oauth.ts"
import { newestFormat, newFile, openStore, postgresUrl } from "../support/queue.ts"

const pr = "PAY/orders#1"
const list = ["list_pull_requests", { repo: "PAY/orders" }]
const day = 86_400_000

const replicaOf = (t, more = {}) => startDaemon({ ...t.env, MCP_PORT: "0", ...more })

/** As if that many days had passed. */
const age = async (t, days) => {
  for (const table of ["grants", "clients", "oauth_records"])
    await t.sql(`UPDATE bucketdive_${table} SET expires_at = expires_at - ${days * day}`)
}

describe.each(["SQLite", ...(postgresUrl ? ["PostgreSQL"] : [])])("in %s", (database) => {
  it("any replica takes any step of a sign-in, and all of them cause one refresh", async () => {
    const t = await startSignIn("datacenter", { database, env: { MCP_STATELESS: "true" } })
    const replicas = [t, await replicaOf(t), await replicaOf(t)]
    let turn = 0
    const anyReplica = (url) =>
      url.origin === t.origin ? new URL(url.pathname + url.search, replicas[++turn % 3].url) : url
    const oauth = await t.register()
    const { back } = await newBrowser(anyReplica).signIn(oauth.authorizeUrl(), { as: "bob" })
    const tokens = await oauth.redeem(back.searchParams.get("code"))
    const clients = await Promise.all(replicas.map(({ url }) => httpClient(url, { headers: bearer(tokens) })))

    for (const round of [1, 2, 3]) {
      t.bitbucket.grants[0].access.clear()
      t.sandbox.inject({ match: /token$/, delay: 150 })
      await Promise.all(
        clients.flatMap(({ ok }, index) => [
          ...[ok(...list), ok(...list)],
          ok("add_comment", { pr, text: `Round ${round} at ${index}` }),
        ]),
      )
      expect(t.refreshes()).toHaveLength(round)
    }
    const comments = t.world.repo().pull(1).comments
    expect(comments.filter(({ text }) => text.startsWith("Round")).map(({ author }) => author.name)).toEqual(
      Array(9).fill("bob"),
    )

    await oauth.post({ token: tokens.refresh_token }, "/oauth/revoke")
    for (const { url } of replicas) expect(await t.statusWith(tokens, url)).toBe(401)
  })

  it("a grant lasts while it is used, and unused grants and clients expire", async () => {
    const t = await startSignIn("cloud", { database })
    const [busy, idle, unused] = [await t.person(), await t.person("bob"), await t.register()]
    const known = async (oauth) => (await newBrowser().go(oauth.authorizeUrl())).status === 200
    expect(await known(unused)).toBe(true)

    await age(t, 29)
    expect([await t.statusWith(busy.tokens), await known(unused)]).toEqual([401, true])
    const renewed = await busy.oauth.refresh(busy.tokens.refresh_token)
    await age(t, 2)
    expect(await t.statusWith(await busy.oauth.refresh(renewed.refresh_token))).toBe(200)
    expect(await idle.oauth.refresh(idle.tokens.refresh_token)).toMatchObject({ error: "invalid_grant" })
    expect(await known(idle.oauth)).toBe(true)

    await age(t, 91)
    expect([await known(busy.oauth), await known(unused)]).toEqual([false, false])
    expect((await newBrowser().go(unused.authorizeUrl())).text).toContain("remove this server")
    // A daemon sweeps when it starts.
    await replicaOf(t)
    for (const table of ["grants", "clients", "oauth_records"])
      expect(await t.sql(`SELECT * FROM bucketdive_${table}`)).toEqual([])
  })

  it("the built daemon survives a kill, and the operator lists and revokes from the command line", async () => {
    const t = await startSignIn("datacenter", { database, start: startBuilt })
    const { BUCKETDIVE_DATABASE_URL } = t.env
    const run = (...args) => spawnCommand(args, { BUCKETDIVE_DATABASE_URL }).exited
    const oauth = await t.register({ client_name: "Red\u001b[31m\nEditor" })
    const [alice, bob, bobAgain, carol] = [
      await oauth.tokens({ as: "alice", access: "read" }),
      await oauth.tokens({ as: "bob" }),
      await oauth.tokens({ as: "bob" }),
      await oauth.tokens({ as: "carol" }),
    ]
    t.child.kill("SIGKILL")
    await t.exited
    const restarted = await startBuilt(t.env)
    await (await httpClient(t.url, { headers: bearer(bob) })).ok(...list)
    const statuses = () => Promise.all([alice, bob, bobAgain, carol].map((each) => t.statusWith(each)))

    const lines = (await run("grants")).stdout.trim().split("\n")
    expect(lines.map((line) => line.split(/ {2,}/).slice(1, 3))).toEqual([
      ["ACCOUNT", "ACCESS"],
      ["alice", "read"],
      ["bob", "merge"],
      ["bob", "merge"],
      ["carol@acme.example", "merge"],
    ])
    expect(lines[1]).toContain(`Red [31m Editor  ${oauth.client_id}`)
    expect((await run("grants", "revoke", lines[1].split(" ")[0])).stdout).toContain("Revoked 1 grant:")
    expect(await statuses()).toEqual([401, 200, 200, 200])
    expect((await run("grants", "revoke", "Bob")).stdout).toContain("Revoked 2 grants:")
    expect(await statuses()).toEqual([401, 401, 401, 200])
    expect(await oauth.refresh(bob.refresh_token)).toMatchObject({ error: "invalid_grant" })
    expect(await run("grants", "revoke", "bob")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('No grant has the id or the account "bob"'),
    })

    expect((await run("clients")).stdout).toMatch(new RegExp(`${oauth.client_id} +1 `))
    expect((await run("clients", "revoke", oauth.client_id)).stdout).toContain("and 1 grant.")
    expect(await statuses()).toEqual([401, 401, 401, 401])
    // Reading the log also shows that each of its lines is JSON.
    expect(restarted.logs().filter(({ logLevel }) => logLevel !== "INFO")).toEqual([])
    expect(restarted.output.stdout).toBe("")
  })
})

it("revokes a client whose random id begins with a dash, as it is listed", async () => {
  const t = await startSignIn("datacenter")
  const { BUCKETDIVE_DATABASE_URL } = t.env
  const run = (...args) => spawnCommand(args, { BUCKETDIVE_DATABASE_URL }).exited
  for (const start of ["-hV", "--"]) {
    const { client_id } = await t.register()
    const id = start + client_id.slice(start.length)
    await t.sql(`UPDATE bucketdive_clients SET id = '${id}' WHERE id = '${client_id}'`)
    expect(await run("clients", "revoke", id)).toMatchObject({
      code: 0,
      stdout: "Revoked the client and 0 grants.\n",
    })
  }
  expect((await run("clients")).stdout).toBe("There are none.\n")
  expect((await run("clients", "revoke", "--al")).stderr).toContain("Unknown flag --al")
})

it("migrates a store of the first format, and keeps its queues", async () => {
  const file = newFile()
  copyFileSync(join(import.meta.dirname, "../queue/format-1.db"), file)
  const env = { BUCKETDIVE_DATABASE_URL: `file:${file}` }
  const queue = await openStore(env.BUCKETDIVE_DATABASE_URL)
  const key = { site: "bitbucket.example", repo: "pay/orders" }
  const entries = () => Promise.all([queue.waiting(key), queue.finished(key, 10)])
  expect(await spawnCommand(["grants"], env).exited).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("No daemon has stored sign-ins"),
  })
  expect(await queue.inspect()).toMatchObject({ format: 1 })
  const before = await entries()
  expect(before.map(({ length }) => length)).toEqual([2, 5])

  await (await (await startSignIn("cloud", { env })).person()).ok(...list)
  expect([await queue.inspect(), await entries()]).toEqual([{ where: file, format: newestFormat }, before])
})

it("holds a stored token to its audience, its key, its Bitbucket and the operator's level", async () => {
  const t = await startSignIn("datacenter")
  const { tokens } = await t.person()
  for (const other of [
    { BUCKETDIVE_SECRET_KEY: "another key for tests, of 32 characters" },
    { BITBUCKET_URL: "http://127.0.0.1:9/bitbucket" },
  ])
    expect(await t.statusWith(tokens, (await replicaOf(t, other)).url)).toBe(401)

  // This one also takes its public name as the Host, with no MCP_ALLOWED_HOSTS.
  const elsewhere = await replicaOf(t, { MCP_PUBLIC_URL: "https://mcp.example.test" })
  const headers = { ...bearer(tokens), host: "mcp.example.test" }
  expect((await send(elsewhere.url, { body: initialize, headers })).status).toBe(401)

  const { url } = await replicaOf(t, { BUCKETDIVE_ACCESS: "read" })
  const { error } = await httpClient(url, { headers: bearer(tokens) })
  expect(await error("add_comment", { pr, text: "No" })).toContain("this server allows read")
})

it("replaces Bitbucket's token before it expires, with no refused request", async () => {
  const t = await startSignIn("datacenter")
  const { tokens } = await t.person()
  const inAnHour = (daemon) =>
    Effect.clockWith((clock) =>
      Effect.withClock(
        daemon,
        Object.create(clock, { currentTimeMillis: { value: Effect.sync(() => Date.now() + 3_540_000) } }),
      ),
    )
  const { url } = await startDaemon({ ...t.env, MCP_PORT: "0" }, inAnHour)
  const { ok } = await httpClient(url, { headers: bearer(tokens) })
  await Promise.all([ok(...list), ok(...list)])
  expect([t.refreshes().length, t.sandbox.sent(/pull-requests/).length]).toEqual([1, 2])
})

it("stores a refresh whose caller gave up, and says truly that a write did not happen without one", async () => {
  const t = await startSignIn("datacenter", {
    env: { BITBUCKET_TIMEOUT_MS: "1500", BITBUCKET_MAX_RETRIES: "0" },
  })
  const alice = await t.person()
  t.bitbucket.grants[0].access.clear()
  const { arrived, release } = stall(t.sandbox, /token$/)
  const abort = new AbortController()
  const call = alice.client.callTool({ name: list[0], arguments: list[1] }, undefined, abort)
  await arrived
  abort.abort()
  await expect(call).rejects.toThrow()
  await eventually(() => expect(t.calls().at(-1).outcome).toBe("Cancelled"))
  release()
  await alice.ok(...list)
  expect(t.refreshes()).toHaveLength(1)

  for (const fault of [{ mode: "hang" }, { status: 502 }, { status: 200, body: {} }]) {
    t.sandbox.inject({ match: /^POST .*comments/, status: 401 })
    t.sandbox.inject({ match: /token$/, ...fault })
    const text = await alice.error("add_comment", { pr, text: "Not yet" })
    expect(text).toContain("Bitbucket gave no token")
    expect(text).not.toMatch(/stored|Outcome unknown/)
  }
  await alice.ok("add_comment", { pr, text: "Now" })
})

it("answers 503 while the store is away, so that no client drops its tokens", async () => {
  const t = await startSignIn("cloud")
  const { oauth, tokens } = await t.person()
  await t.sql("ALTER TABLE bucketdive_oauth_records RENAME TO away")
  const { status, headers } = await send(t.url, { body: initialize, headers: bearer(tokens) })
  expect([status, headers["retry-after"]]).toEqual([503, "5"])
  expect(await oauth.refresh(tokens.refresh_token)).toMatchObject({
    status: 503,
    error: "temporarily_unavailable",
  })
  await t.sql("ALTER TABLE away RENAME TO bucketdive_oauth_records")
  expect(await t.statusWith(await oauth.refresh(tokens.refresh_token))).toBe(200)
})

it("counts a person's calls together, whichever of their tokens they use", async () => {
  const t = await startSignIn("datacenter", { env: { MCP_MAX_CALLS_PER_CALLER: "1" } })
  const [first, second, bob] = [await t.person(), await t.person(), await t.person("bob")]
  const { arrived, release } = stall(t.sandbox, /pull-requests/)
  const running = first.ok(...list)
  await arrived
  // Two may wait, so the third is refused.
  const more = [1, 2, 3].map(() => second.call(...list))
  await expect(Promise.race(more)).rejects.toThrow("Too many calls are in progress")
  await bob.ok(...list)
  release()
  const outcomes = await Promise.allSettled([running, ...more])
  expect(outcomes.filter(({ status }) => status === "fulfilled")).toHaveLength(3)
})

it("bounds what anonymous clients send and store, and goes on serving those who have signed in", async () => {
  const t = await startSignIn("datacenter", {
    env: { MCP_REQUESTS_PER_SECOND: "10", MCP_TRUST_PROXY: "true" },
  })
  const alice = await t.person()
  const headers = { "x-forwarded-for": "192.0.2.1" }
  const flood = (url, options) => Array.from({ length: 150 }, () => send(url, { headers, ...options }))
  const registering = flood(`${t.origin}/oauth/register`, { body: { redirect_uris: [redirectUri] } })
  const guessing = flood(t.url, {
    body: initialize,
    headers: { ...headers, authorization: "Bearer made-up" },
  })
  await alice.ok(...list)
  const statuses = async (sent) => new Set((await Promise.all(sent)).map(({ status }) => status))
  expect([await statuses(registering), await statuses(guessing)]).toEqual([
    new Set([201, 429]),
    new Set([401, 429]),
  ])
  expect(await t.statusWith(await alice.oauth.refresh(alice.tokens.refresh_token))).toBe(200)

  await t.sql(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 11000)
    INSERT INTO bucketdive_clients SELECT 'unused-' || i, '', '', 0, NULL, ${Date.now() + day} + i FROM n`)
  await replicaOf(t)
  expect(await t.sql("SELECT COUNT(*) AS stored, COUNT(used_at) AS used FROM bucketdive_clients")).toEqual([
    { stored: 10_001, used: 1 },
  ])
})
