import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { ifPossible } from "../../platform/disk.js";
import { type Candidates, ObjectLiteral, UNKNOWN, unknown } from "./candidates.js";
import { type ArgumentAt, type ForesightState, foresee } from "./foresight.js";
import type { Callable } from "./inspector.js";
import { NATIVE } from "./origin.js";
import type { Values } from "./values.js";
import type { Walk } from "./walk.js";

/** A path that a step would read, and what it would learn of it. */
export interface FileRead {
  /** Such as `readFileSync(…)`. A path may say whose file it is, so it is not stored. */
  readonly label: string;
  readonly path: string;
  readonly aspect: "content" | "presence" | "names";
  /** Those of a folder that is listed. */
  readonly names?: readonly string[];
}

/** By the name of a function of `node:fs`, less its `Sync`. */
const READERS = new Map<string, FileRead["aspect"]>([
  ["readFile", "content"],
  ["createReadStream", "content"],
  ["open", "content"],
  ["stat", "content"],
  ["exists", "presence"],
  ["access", "presence"],
  ["readdir", "names"],
]);
/** With the positions of the paths that each changes. */
const WRITERS = new Map<string, number[]>([
  ...["writeFile", "appendFile", "createWriteStream", "mkdir", "rm", "unlink"].map((name): [string, number[]] => [
    name,
    [0],
  ]),
  ["rename", [0, 1]],
  ["copyFile", [1]],
]);

const verbOf = (fn: Callable, values: Values): string =>
  values.originOf(fn).from === NATIVE ? fn.name.replace(/Sync$/, "") : "";

export const readsFiles = (fn: Callable, values: Values): boolean => READERS.has(verbOf(fn, values));

function absolute(path: unknown): string | typeof UNKNOWN {
  if (path instanceof URL && path.protocol === "file:") return fileURLToPath(path);
  return typeof path === "string" && !path.includes("\0") ? resolve(path) : UNKNOWN;
}

/** The files that a step's code names. `isWhole` is false if it may read one whose path shows only as it runs. */
export function filesOf(walk: Walk): { reads: FileRead[]; isWhole: boolean } {
  const [reads, written] = [[] as FileRead[], new Set<unknown>()];

  function list(read: FileRead, options: unknown): unknown {
    const isSet = (name: string): boolean =>
      options instanceof ObjectLiteral && options.get(name)?.().includes(true) === true;
    const recursive = isSet("recursive");
    const names = ifPossible(() => readdirSync(read.path, { recursive, encoding: "utf8" }).sort());
    reads.push({ ...read, names });
    if (!isSet("withFileTypes")) return names ?? [];
    return ifPossible(() => readdirSync(read.path, { recursive, withFileTypes: true })) ?? [];
  }

  function onCall(fn: Callable, given: ArgumentAt, isLogged: boolean): Candidates {
    const verb = verbOf(fn, walk.values);
    const opensToWrite = verb === "open" && given(1)().some((flags) => flags !== undefined && flags !== "r");
    for (const at of opensToWrite ? [0] : (WRITERS.get(verb) ?? []))
      for (const path of given(at)()) written.add(absolute(path));
    const aspect = READERS.get(verb);
    if (!aspect || isLogged || opensToWrite) return unknown;
    const all = given(0)().map(absolute);
    const named = all.filter((path) => path !== UNKNOWN).map((path) => ({ label: `${fn.name}(…)`, path, aspect }));
    // A list that is empty now is one that the step fills.
    if (named.length < all.length || all.length === 0) state.isPartial = true;
    if (aspect !== "names") {
      for (const read of named) reads.push(read);
      return unknown;
    }
    const listings = named.map((read) => list(read, given(1)()[0]));
    return () => (named.length < all.length ? [...listings, UNKNOWN] : listings);
  }

  const state: ForesightState = { walk, onCall, entered: [], isPartial: false };
  for (const [at, { fn, code, receiver, values }] of walk.calls.entries()) {
    // A function that is handed on, as to a limiter, may be called with anything.
    const isHandedOn = values.length === 0 && code.usesParameter.length > 0;
    if (at > 0 && state.entered.includes(fn) && !isHandedOn) continue;
    const known = (place: typeof receiver): Candidates => (place ? () => [place.value] : unknown);
    foresee(state, { fn, receiver: known(receiver), given: (position) => known(values[position]), callers: [] });
  }
  // A file that the step writes to is a log, a cache or its output, and so is its place in a folder.
  const isInput = (path: string): boolean => !written.has(path);
  const inputs = reads
    .filter(({ path }) => isInput(path))
    .map((read) => ({ ...read, names: read.names?.filter((name) => isInput(resolve(read.path, name))) }));
  return { reads: inputs, isWhole: !state.isPartial && inputs.length === reads.length };
}
