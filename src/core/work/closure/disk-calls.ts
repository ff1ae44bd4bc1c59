import { AsyncLocalStorage } from "node:async_hooks";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type Callable, pathOfScript } from "./inspector.js";

/** What a read learns of a path. `tree` is the names at every depth, and `all` is every file there. */
export type FileAspect = "content" | "presence" | "names" | "tree" | "all";

/** What a call of `node:fs` does. `writes` has the positions of the paths that it changes. */
export interface DiskAccess {
  readonly reads?: FileAspect;
  readonly writes?: readonly number[];
}

/** By the name of the function, less its `Sync`. */
const ACCESSES: Readonly<Record<string, DiskAccess>> = {
  readFile: { reads: "content" },
  createReadStream: { reads: "content" },
  open: { reads: "content" },
  stat: { reads: "content" },
  exists: { reads: "presence" },
  access: { reads: "presence" },
  readdir: { reads: "names" },
  writeFile: { writes: [0] },
  appendFile: { writes: [0] },
  createWriteStream: { writes: [0] },
  mkdir: { writes: [0] },
  rm: { writes: [0] },
  unlink: { writes: [0] },
  rename: { writes: [0, 1] },
  copyFile: { reads: "content", writes: [1] },
  cp: { reads: "all", writes: [1] },
};

/** Of a function of `node:fs`, given its second argument. */
export function accessBy(name: string, options?: unknown): DiskAccess {
  const verb = name.replace(/Sync$/, "");
  if (verb === "open" && typeof options === "string" && options !== "r") return { writes: [0] };
  if (verb === "readdir" && Object(options).recursive === true) return { reads: "tree" };
  return Object.hasOwn(ACCESSES, verb) ? ACCESSES[verb] : {};
}

/** Nothing, for a descriptor or anything else that names no file. */
export function absolutePathOf(path: unknown): string | undefined {
  if (path instanceof URL) return path.protocol === "file:" ? fileURLToPath(path) : undefined;
  return typeof path === "string" && !path.includes("\0") ? resolve(path) : undefined;
}

/** Is told of a call before it is made, and of the path of the script that makes it. */
export type DiskListener = (access: DiskAccess, given: readonly unknown[], script: string) => void;

export const diskListener = new AsyncLocalStorage<DiskListener | undefined>();

/** For each function that was put in the place of one of `node:fs`, that one. */
export const unwrapped = new Map<unknown, Callable>();

function callingScript(): string {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const trace: { stack?: NodeJS.CallSite[] } = {};
  Object.assign(Error, { prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites, stackTraceLimit: 2 });
  Error.captureStackTrace(trace, apply);
  // The nearest caller may be built in, as in `paths.find(existsSync)`.
  const script = trace.stack?.map((site) => site.getFileName()).find(Boolean);
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return pathOfScript(script ?? "");
}

function apply(original: Callable, receiver: unknown, given: unknown[]): unknown {
  const listener = diskListener.getStore();
  // The listener looks at the disk too, and in a bundle its script is the user's.
  if (listener) diskListener.run(undefined, listener, accessBy(original.name, given[1]), given, callingScript());
  return Reflect.apply(original, receiver, given);
}

/** Node has no hook for reads, so its functions are wrapped. They do just what they did. Says whether that is new. */
export function listenToDisk(): boolean {
  if (unwrapped.size > 0) return false;
  for (const module of [fs, fs.promises] as unknown as Record<string, Callable>[]) {
    for (const name of Object.keys(ACCESSES).flatMap((verb) => [verb, `${verb}Sync`])) {
      const original = module[name];
      if (!original) continue;
      module[name] = new Proxy(original, { apply });
      unwrapped.set(module[name], original);
    }
  }
  syncBuiltinESMExports();
  return true;
}
