/** Where an import leads: to a file itself, or to a package of this repository that may pass its names on. */
export type Lead = "file" | "package" | undefined

export const foldersOf = (path: string): ReadonlyArray<string> => path.split("/").slice(0, -1)

export const inOneFolder = (one: string, other: string): boolean =>
  one.slice(0, one.lastIndexOf("/") + 1) === other.slice(0, other.lastIndexOf("/") + 1)

/** How many folders, from the root, two files have in common. */
export const sharedFolders = (one: string, other: string): number => {
  const others = foldersOf(other)
  return [...foldersOf(one), undefined].findIndex(
    (folder, at) => folder === undefined || folder !== others[at],
  )
}

/** The parts of the name by which a file is imported. A folder's own file goes by the folder's name. */
export const moduleOf = (path: string): ReadonlyArray<string> =>
  path
    .replace(/(?:\.d)?\.(?:[cm]?[jt]sx?|pyi?|rs)$/, "")
    .replace(/\.pyi?$/.test(path) ? /(?:^|\/)__init__$/ : /(?:^|\/)(?:index|mod|src\/lib)$/, "")
    .split("/")
    .filter((part) => part !== "")

export const endsWith = (parts: ReadonlyArray<string>, end: ReadonlyArray<string>): boolean =>
  end.length > 0 && `/${parts.join("/")}`.endsWith(`/${end.join("/")}`)

/** Follows steps such as `..` from the folder of a file. */
export const stepsFrom = (path: string, steps: ReadonlyArray<string>): ReadonlyArray<string> =>
  steps
    .filter((step) => step !== "." && step !== "")
    .reduce((parts, step) => (step === ".." ? parts.slice(0, -1) : [...parts, step]), foldersOf(path))

/** For a module whose whole path is known. */
export const leadOf = (module: ReadonlyArray<string>, path: string): Lead =>
  module.join("/") === moduleOf(path).join("/") ? "file" : "package"
