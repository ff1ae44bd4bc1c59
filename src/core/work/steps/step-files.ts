import { relative, resolve } from "node:path";
import { getOrMake, groupBy } from "../../model/collections.js";
import type { StepInputs } from "../../model/events.js";
import { statsOf } from "../../platform/disk.js";
import { isWithin, withoutSideEnding } from "../../platform/location.js";
import { digestFor } from "../closure/code.js";
import { absolutePathOf, type DiskListener, diskListener, type FileAspect } from "../closure/disk-calls.js";
import { type FileRead, type ForeseenFiles, foreseeFiles } from "../closure/files.js";
import { isObject } from "../closure/values.js";
import type { Walk } from "../closure/walk.js";
import type { Surroundings } from "../probes/surroundings.js";
import { type FileSight, foundIn, sightOf } from "./file-digests.js";

// A step's files are found in two ways, since each misses what the other sees. Its code names a file even when a cache
// spares the read. Listening to `node:fs` hears of a path that is worked out in any way at all.

/** A read, with how its path looked at that moment. */
type HeardRead = FileRead & { readonly sight: FileSight };

/** What is known of the files that went into one of the script's caches. */
interface CachedFiles {
  /** What each foreseen read first found. The cache may go on giving that after the file has changed. */
  readonly first: Map<string, string>;
  readonly heard: Map<string, HeardRead>;
}

const inObjects = new WeakMap<object, CachedFiles>();
const inVariables = new Map<unknown, CachedFiles>();

function filesIn(cache: unknown): CachedFiles {
  const all = (isObject(cache) ? inObjects : inVariables) as Map<unknown, CachedFiles>;
  return getOrMake(all, cache, () => ({ first: new Map(), heard: new Map() }));
}

/** The files that one call of `derive` reads through `node:fs`. */
export class StepFiles {
  readonly foreseen: ForeseenFiles;
  readonly #id: string;
  readonly #walk: Walk;
  readonly #surroundings: Surroundings;

  constructor(id: string, walk: Walk, surroundings: Surroundings) {
    this.foreseen = foreseeFiles(walk);
    this.#id = id;
    this.#walk = walk;
    this.#surroundings = surroundings;
  }

  /** A digest for each function by which the code reads the files that it names. */
  async named(): Promise<Record<string, string>> {
    const { modules } = this.foreseen;
    const digests: Record<string, string> = modules.length > 0 ? { "import(…)": digestFor(this.#id, modules) } : {};
    const inputs = this.foreseen.reads.filter(({ path }) => this.#counts(path));
    for (const [label, reads] of groupBy(inputs, ({ label }) => label)) {
      const found = [];
      for (const read of reads) {
        const now = await foundIn(read.path, sightOf(read, this.#counts));
        const firsts = read.caches.map((cache) => getOrMake(filesIn(cache).first, this.#keyOf(read), () => now));
        found.push([...new Set([now, ...firsts])]);
      }
      digests[label] = digestFor(this.#id, found);
    }
    return digests;
  }

  /** What the reads that an earlier run was heard to make would find now. */
  async again(heard: StepInputs["files"] = {}): Promise<StepInputs["files"]> {
    const reads = Object.keys(heard).map((key): FileRead => {
      const aspect = key.split(" ", 1)[0] as FileAspect;
      return { aspect, path: resolve(this.#surroundings.root, key.slice(aspect.length + 1)) };
    });
    return this.#digestsOf(reads.map((read) => ({ ...read, sight: sightOf(read, this.#counts) })));
  }

  /** Runs the step, and gives the digests of what it read that was not foreseen. */
  async during<T>(run: () => T): Promise<{ value: Awaited<T>; files: StepInputs["files"] }> {
    const [{ reads, caches }, written] = [this.foreseen, new Set<string | undefined>()];
    const foreseen = new Set(reads.map((read) => this.#keyOf(read)));
    // What a package reads for itself, such as its credentials, is no input of the step's.
    const scripts = new Set(this.#walk.calls.map(({ fn }) => this.#walk.values.fileOf(fn)));
    const modules = [...this.#walk.modules];
    for (const file of modules.flatMap(({ files }) => files)) scripts.add(file);
    // A module is loaded once, and so is a cache too. A step that takes from a cache relies on what others read into that.
    const lists = [new Map<string, HeardRead>(), ...[...caches, ...modules].map((cache) => filesIn(cache).heard)];
    const listener: DiskListener = ({ reads: aspect, writes = [] }, given, script) => {
      if (!scripts.has(script)) return;
      for (const at of writes) written.add(absolutePathOf(given[at]));
      const path = absolutePathOf(given[0]);
      const key = aspect && path && this.#keyOf({ aspect, path });
      if (!key || foreseen.has(key) || lists[0].has(key)) return;
      const read = { aspect, path, sight: sightOf({ aspect, path }, this.#counts) };
      for (const list of lists) if (!list.has(key)) list.set(key, read);
    };
    const value = await diskListener.run(listener, run);
    // A file that has gone again was a temporary one.
    const isInput = ({ path, sight }: HeardRead): boolean =>
      this.#counts(path) && !written.has(path) && ("found" in sight || statsOf(path) !== undefined);
    const heard = new Map(lists.flatMap((list) => [...list]));
    return { value, files: await this.#digestsOf([...heard.values()].filter(isInput)) };
  }

  /** A file that the step writes to is a log, a cache or its output. A ledger changes with every step. */
  readonly #counts = (path: string): boolean =>
    !this.foreseen.written.has(path) && !this.#surroundings.ignore.includes(withoutSideEnding(path));

  /** From the root, so that a project can be moved. */
  #keyOf({ aspect, path }: FileRead): string {
    const { root } = this.#surroundings;
    return `${aspect} ${isWithin(root, path) ? relative(root, path) : path}`;
  }

  async #digestsOf(reads: readonly HeardRead[]): Promise<Record<string, string> | undefined> {
    const digests: Record<string, string> = {};
    for (const read of reads) digests[this.#keyOf(read)] = digestFor(this.#id, [await foundIn(read.path, read.sight)]);
    return reads.length > 0 ? digests : undefined;
  }
}
