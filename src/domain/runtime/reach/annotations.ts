// The routes that a function has by its annotations, or by its name.
import type { Declaration, Syntax } from "../../code/source/declarations.ts"
import { pathsFrom, type Route, verbsIn } from "./paths.ts"

const routeAnnotation =
  /(?:@(?:\w+\.)*?(?:(\w+)\.)?|[[,] ?)((?:Get|Post|Put|Patch|Delete|Request)Mapping|(?:Http)?(?:Get|Post|Put|Patch|Delete)|Route|Path|Controller|api_route|(?:Kafka|Rabbit|Jms|Sqs)Listener)\b(?:\(((?:[^()"']|"[^"]*"|'[^']*'|\((?:[^()]|\([^()]*\))*\)){0,2000})\))?/gi

const pathsIn = (given = ""): ReadonlyArray<string> => {
  const isNamed = /^[\s{]*\w+ ?[=:]/.test(given)
  const value = isNamed ? /\b(?:value|path|topics|queues|destination) ?[=:]([^]*)/.exec(given)?.[1] : given
  return pathsFrom(value ?? "")
}

/** What the annotations before a declaration say of its routes, if they say anything. */
const annotated = (head: string) => {
  const found = [...head.matchAll(routeAnnotation)].filter(([whole, router, name = "", given = ""]) => {
    // With a receiver, as in `@cache.get("key")`, only a path or a router counts. In a list, only C#'s names do.
    if (router !== undefined)
      return /^\s*(?:\w+=)?["'](?:\/|["'])/.test(given) || /(?:app|router|bp)$/i.test(router)
    return whole.startsWith("@") || /^(?:Http|Route)/.test(name) || /^\s*"\//.test(given)
  })
  if (found.length === 0) return undefined
  const verbs = found.flatMap(([, , name = "", given = ""]) =>
    name.endsWith("Listener")
      ? ["CONSUMER"]
      : verbsIn(name + (/\bmethods? ?[=:]\s*([[{(][^\]})]*|[\w."']+)/.exec(given)?.[1] ?? "")),
  )
  const paths = found.flatMap(([, , , given]) => pathsIn(given))
  return {
    isListener: verbs.includes("CONSUMER"),
    verbs: verbs.length > 0 ? verbs : [undefined],
    paths: paths.length > 0 ? [...new Set(paths)] : [""],
    routers: found.flatMap(([, router]) => router ?? []),
  }
}

/** `head` and `ownerHead` are the text before its name, and before its type's. */
export const annotatedRoutes = (
  { name, owners, from }: Declaration,
  head: string,
  ownerHead = "",
): ReadonlyArray<Route> => {
  const own = annotated(head)
  if (!own) return []
  const prefixes = (own.isListener ? undefined : annotated(ownerHead)?.paths) ?? [""]
  const join = (prefix: string, path: string) => {
    // In ASP.NET, a path from the root replaces its class's.
    const isRooted = /^~?\//.test(path) && /(?<!#)\[\s*(?:Http|Route)/.test(head)
    return (isRooted ? path.replace("~", "") : `${prefix}/${path}`)
      .replace("[controller]", owners.at(-1)?.replace(/Controller$/, "") ?? "")
      .replace("[action]", name.replace(/Async$/, ""))
  }
  const site = own.routers.length > 0 ? { at: from, routers: own.routers } : undefined
  return own.verbs.flatMap((verb) =>
    prefixes.flatMap((prefix) => own.paths.map((path) => ({ verb, path: join(prefix, path), site }))),
  )
}

/** The methods that Rails, Laravel, Django and Flask's views call for a resource. */
const actions = [
  { verb: "GET", path: "", names: ["get", "index", "list"] },
  { verb: "POST", path: "", names: ["post", "create", "store"] },
  { verb: "PUT", path: "", names: ["put"] },
  { verb: "PATCH", path: "", names: ["patch"] },
  { verb: "DELETE", path: "", names: ["delete"] },
  { verb: "GET", path: "/:id", names: ["show", "retrieve"] },
  { verb: "PUT", path: "/:id", names: ["update"] },
  { verb: "PATCH", path: "/:id", names: ["update", "partial_update"] },
  { verb: "DELETE", path: "/:id", names: ["destroy"] },
]

export const actionRoutes = (
  { path: file, language }: Syntax,
  { name, owners, from }: Declaration,
  supertypes: ReadonlyArray<string> = [],
): ReadonlyArray<Route> => {
  // Laravel's `create` shows the form.
  if (language.name === "PHP" && name === "create") return []
  const routes = actions.filter(({ names }) => names.includes(name))
  const resource = /(\w+)_controller\.rb$/.exec(file)?.[1]
  if (resource !== undefined)
    return routes.map(({ verb, path }) => ({ verb, path: `/${resource}${path}`, isAssumed: true }))
  const isView =
    ["Python", "PHP"].includes(language.name) &&
    /View|Resource|Controller/.test([...owners, ...supertypes].join())
  const site = { at: from, routers: [] }
  return isView ? routes.map(({ verb, path }) => ({ verb, path, site, needsMount: true })) : []
}
