import { readdirSync } from "node:fs";
import type { AnyNode } from "acorn";
import { ifPossible } from "../../platform/disk.js";
import { type Candidates, isKnown, ObjectLiteral, UNKNOWN, unknown } from "./candidates.js";
import type { Code } from "./code.js";
import { absolutePathOf, accessBy, type DiskAccess, type FileAspect } from "./disk-calls.js";
import { type ForeseenCall, type ForesightState, foresee } from "./foresight.js";
import type { Callable } from "./inspector.js";
import { moduleAt } from "./modules.js";
import { NATIVE } from "./origin.js";
import type { ValuePlace } from "./places.js";
import type { Values } from "./values.js";
import type { Walk } from "./walk.js";

/** A path that a step reads, and what it learns of it. */
export interface FileRead {
  readonly path: string;
  readonly aspect: FileAspect;
}

/** What a step's code says of the files that it would touch. A cache is known by the holder of its place. */
export interface ForeseenFiles {
  /** `label` is such as `readFileSync(…)`, and `caches` may keep what is read for later steps. */
  readonly reads: (FileRead & { readonly label: string; readonly caches: readonly unknown[] })[];
  readonly written: Set<string | undefined>;
  /** Those that may keep a file whose path shows only as the step runs. */
  readonly caches: Set<unknown>;
  /** The digests of the modules whose names it works out. */
  readonly modules: (string | undefined)[];
  /** Every path and every module's name was worked out. */
  readonly isWhole: boolean;
}

export const accessOf = (fn: Callable, values: Values, options?: unknown): DiskAccess =>
  values.originOf(fn).from === NATIVE ? accessBy(fn.name, options) : {};

/** The flags or the options of a call, as far as they are known. */
function optionsIn([given]: readonly unknown[]): unknown {
  const isSet = (name: string): boolean =>
    given instanceof ObjectLiteral && given.get(name)?.().includes(true) === true;
  return given instanceof ObjectLiteral
    ? { recursive: isSet("recursive"), withFileTypes: isSet("withFileTypes") }
    : given;
}

export function foreseeFiles(walk: Walk): ForeseenFiles {
  const files: Omit<ForeseenFiles, "isWhole"> = { reads: [], written: new Set(), caches: new Set(), modules: [] };

  function onCall({ fn, given, callers }: ForeseenCall, node: AnyNode, { logs, fallbacks }: Code): Candidates {
    const { reads, writes } = accessOf(fn, walk.values);
    if (!reads && !writes) return unknown;
    const options = reads && optionsIn(given(1)());
    const { reads: aspect, writes: written = [] } = accessOf(fn, walk.values, options);
    // A missing file that is given a text which took no work is a default for someone to edit, and no output.
    const isDefault = fallbacks.has(node) && /^(write|copy)File/.test(fn.name) && given(1)().every(isKnown);
    for (const at of isDefault ? [] : written) for (const path of given(at)()) files.written.add(absolutePathOf(path));
    if (!aspect || logs.has(node)) return unknown;
    const paths = given(0)().map(absolutePathOf);
    const caches = callers.flatMap((caller) => [...(walk.cachesOf.get(caller) ?? [])]);
    for (const path of paths) if (path) files.reads.push({ path, aspect, label: `${fn.name}(…)`, caches });
    // A list that is empty now is one that the step fills.
    if (paths.includes(undefined) || paths.length === 0) {
      state.isPartial = true;
      for (const cache of caches) files.caches.add(cache);
    }
    const list = (path?: string): unknown =>
      path ? (ifPossible(() => readdirSync(path, Object(options))) ?? []) : UNKNOWN;
    return aspect === "names" || aspect === "tree" ? () => paths.map(list) : unknown;
  }

  function onImport(name: unknown, importer: Callable): void {
    if (typeof name === "string") files.modules.push(moduleAt(name, walk.values.fileOf(importer))?.digest);
    else state.isPartial = true;
  }

  const state: ForesightState = { walk, onCall, onImport, entered: [], isPartial: false };
  const known = (place: ValuePlace | undefined): Candidates => (place ? () => [place.value] : unknown);
  for (const { fn, code, receiver, values } of walk.calls) {
    // A function that is handed on, as to a limiter, may be called with anything.
    const isHandedOn = values.length === 0 && code.usesParameter.length > 0;
    if (isHandedOn || !state.entered.includes(fn))
      foresee(state, { fn, receiver: known(receiver), given: (at) => known(values[at]), callers: [] });
  }
  return { ...files, isWhole: !state.isPartial };
}
