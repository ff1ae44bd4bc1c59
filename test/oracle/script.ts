import { isDeepStrictEqual as equal } from "node:util";
import { meets } from "./scopes.js";

// What a script of steps means, with no ledger: what each step gives, and which of them a second run must run.

export interface Source {
  kind: string;
  text: string;
  scope?: Record<string, string>;
  pinned?: boolean;
  isOut: boolean;
}

export interface World {
  sources: Map<string, Source>;
  file: string;
  /** By step. */
  inputs: Map<string, number>;
  code: Map<string, number>;
  /** The `map:` steps that the script does not ask for. */
  dropped: Set<string>;
}

export type Read =
  | { how: "use" | "maybe" | "caught" | "nested"; id: string }
  | { how: "all"; selector: { kind?: string; prefix?: string; scope?: Record<string, string> } }
  | { how: "brief"; scope?: Record<string, string> }
  | { how: "file" };

/** A read marked `atTimes` is made or not according to what was read before it. */
export type Program = (Read & { atTimes: boolean })[];

/** Few values, so that a step often runs again and gives what it gave before. */
export const boil = (values: unknown) =>
  [...JSON.stringify(values)].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 1009, 0) % 3;
export const skips = (read: Program[number], values: unknown[]) => read.atTimes && boil(values) === 0;

/** What an inner step takes from outside belongs to the outer's inputs too. */
export function inputsOf(programs: Map<string, Program>, world: World, id: string): unknown {
  const inner = programs.get(id).flatMap((read) => (read.how === "nested" ? [read.id] : []));
  return [world.inputs.get(id) ?? 0, inner.map((one) => [inputsOf(programs, world, one), world.code.get(one) ?? 0])];
}

/** One run of the script: the maps, a sweep, the steps on top, and a sweep of the inner steps. */
export async function runScript(programs: Map<string, Program>, world: World, { derive, sweep }) {
  const results = {};
  const ids = [...programs.keys()];
  for (const id of ids) if (id.startsWith("map:") && !world.dropped.has(id)) results[id] = await derive(id);
  await sweep("map:");
  for (const id of ids) if (id.startsWith("top:")) results[id] = await derive(id);
  await sweep("inner:");
  return results;
}

const BROKEN = Symbol("a step that does not hold");

/** Remembers what each step read, and runs it only if one of those reads would now give something else. */
export class Memory {
  readonly steps = new Map<string, { takes: unknown; trace: [Read, unknown][]; value: number; isSwept: boolean }>();
  ran: string[] = [];
  readonly #asked = new Set<string>();
  readonly #programs: Map<string, Program>;
  readonly #world: World;

  constructor(programs: Map<string, Program>, world: World) {
    this.#programs = programs;
    this.#world = world;
  }

  derive = (id: string): number => {
    const takes = [inputsOf(this.#programs, this.#world, id), this.#world.code.get(id) ?? 0];
    const known = this.steps.get(id);
    this.#asked.add(id);
    if (known) known.isSwept = false;
    if (known && equal(known.takes, takes) && this.#holds(id)) return known.value;
    this.ran.push(id);
    const trace: [Read, unknown][] = [];
    const values = () => trace.map(([, value]) => value);
    for (const read of this.#programs.get(id)) {
      if (!skips(read, values())) trace.push([read, read.how === "nested" ? this.derive(read.id) : this.#look(read)]);
    }
    const value = boil([values(), takes]);
    this.steps.set(id, { takes, trace, value, isSwept: false });
    return value;
  };

  sweep = (prefix: string): void => {
    for (const id of this.#asked)
      for (const [read] of this.steps.get(id).trace) if (read.how === "nested") this.#asked.add(read.id);
    for (const [id, step] of this.steps) if (id.startsWith(prefix) && !this.#asked.has(id)) step.isSwept = true;
    if (prefix === "inner:") this.#asked.clear();
  };

  #holds(id: string): boolean {
    return this.steps.get(id).trace.every(([read, value]) => equal(this.#look(read), value));
  }

  #valueOf(id: string): unknown {
    const source = this.#world.sources.get(id);
    if (source) return source.isOut ? null : source.text;
    const step = this.steps.get(id);
    if (!step || step.isSwept) return null;
    return this.#holds(id) ? step.value : BROKEN;
  }

  #look(read: Read): unknown {
    const { sources, file } = this.#world;
    if (read.how === "file") return file;
    if ("id" in read) return this.#valueOf(read.id);
    const steps = [...this.steps.keys()].map((id) => [id, { kind: "artifact" }] as const);
    const isWanted = ([id, { kind, scope = {}, pinned }]) =>
      read.how === "brief"
        ? (kind === "instruction" || pinned) && meets(scope, read.scope ?? {})
        : (read.selector.kind ?? kind) === kind &&
          id.startsWith(read.selector.prefix ?? "") &&
          meets(scope, read.selector.scope ?? {});
    const ids = [...sources, ...steps].filter(isWanted).map(([id]) => id);
    return ids.sort().flatMap((id) => (this.#valueOf(id) === null ? [] : [[id, this.#valueOf(id)]]));
  }
}
