import { types } from "node:util";
import type { Item } from "../../model/item.js";
import { type Callable, inspector, type Variables } from "./inspector.js";
import type { ValuePlace } from "./places.js";
import { isObject } from "./values.js";
import type { StepWrites } from "./writes.js";

// A list of messages that steps add to holds more after a step has run than after it was reused. What counts is its
// seed: what the script put there. So a place is looked at before and after each run, and a change in between is left out.

export class Seed {
  /** What the place would hold if no step had run. */
  cells: readonly unknown[];
  /** How many of those were there before any step could add one. */
  firstLength: number;
  readonly look: () => unknown[];
  /** The steps that have run on it. */
  readonly runs = new Set<string>();
  /** The last step whose result belongs here. */
  maker?: Item;
  /** Stands for that step and what it left here. */
  trail?: string;
  /** For each step that goes on from what is here, the trail when it was first asked for. */
  readonly follows = new Map<string, string | undefined>();
  /** A step whose result belongs here, and is not here because the step was reused. */
  missed?: string;
  /** Of each cell that has been here, and of the seed itself, so that a cache is not described anew for each entry. */
  digests = new Map<unknown, string>();
  /** What it held when a run last began or ended. To look at a variable takes a tenth of a millisecond. */
  atEdge: readonly unknown[] = [];
  /** False for a counter, say. How that stood when a step was asked for is then good enough for the start of its run. */
  isInput = true;
  #lastSeen: readonly unknown[];
  #running = 0;

  constructor(look: () => unknown[]) {
    this.look = look;
    this.cells = this.#lastSeen = look();
    this.firstLength = this.cells.length;
  }

  /** Takes in what the script has changed since the last look. */
  catchUp(known?: readonly unknown[]): this {
    if (this.#running > 0) return this;
    const [before, now] = [this.#lastSeen, known ?? this.look()];
    const hasGrown = before.length <= now.length && before.every((cell, at) => Object.is(cell, now[at]));
    if (hasGrown && before.length === now.length) return this;
    this.cells = hasGrown ? this.cells.concat(now.slice(before.length)) : now;
    if (!hasGrown) {
      this.firstLength = now.length;
      this.runs.clear();
      this.follows.clear();
      this.maker = this.trail = this.missed = undefined;
    }
    this.#lastSeen = now;
    return this;
  }

  begin(): void {
    this.atEdge = this.isInput ? this.look() : this.#lastSeen;
    this.catchUp(this.atEdge).#running++;
  }

  end(): void {
    this.atEdge = this.look();
    if (--this.#running === 0) this.#lastSeen = this.atEdge;
  }
}

const WHOLE = Symbol("whole");
/** In place of a key: how many entries a collection has. */
export const SIZE = Symbol("size");
const ofObjects = new WeakMap<object, Map<unknown, Seed>>();
/** By where they are declared. A function's variable is that of the call which was last read. */
const ofVariables = new Map<unknown, { readonly place: ValuePlace; readonly seed: Seed }>();

function seedAt(holder: object, key: unknown, look: () => unknown[]): Seed {
  const seeds = ofObjects.get(holder) ?? new Map<unknown, Seed>();
  const seed = seeds.get(key)?.catchUp() ?? new Seed(look);
  ofObjects.set(holder, seeds.set(key, seed));
  return seed;
}

function valueAt(holder: object, key: unknown): unknown {
  if (key === SIZE) return Array.isArray(holder) ? holder.length : (holder as Set<unknown>).size;
  if (types.isMap(holder)) return holder.get(key);
  if (types.isSet(holder)) return holder.has(key);
  const isPrivate = typeof key === "string" && key.startsWith("#") && !(key in holder);
  return isPrivate ? inspector()?.privatesOf(holder).get(key)?.value : Reflect.get(holder, key as PropertyKey);
}

/** The scope of a variable, and those around that. The inspector gives only copies, so each look takes new ones. */
function scopesOf({ seenBy, label }: ValuePlace, known?: readonly Variables[]): readonly Variables[] {
  const scopes = known ?? inspector()?.internalsOf(seenBy as Callable).scopes ?? [];
  return scopes.slice(scopes.findIndex(({ object }) => Object.hasOwn(object, label)));
}

/** Of two with one declaration, where `other` has just been read. That of another call is told by some variable around it that holds something else. */
function isSameVariable(one: ValuePlace, other: ValuePlace): boolean {
  // A module has one of each of its variables.
  if (one.seenBy === other.seenBy || /^\S+ Module /.test(String(one.holder))) return true;
  const theirs = scopesOf(other, other.scopes);
  const isEqual = ({ description, object }: Variables, at: number): boolean =>
    description === "Module" || Object.keys(object).every((name) => Object.is(object[name], theirs[at]?.object[name]));
  return scopesOf(one).every(isEqual);
}

export function seedOf(place: ValuePlace): Seed {
  const { holder, key, label, seenBy } = place;
  if (!seenBy) return seedAt(holder as object, key, () => [valueAt(holder as object, key)]);
  const known = ofVariables.get(holder);
  if (known && isSameVariable(known.place, place)) return known.seed.catchUp([place.value]);
  const seed = new Seed(() => [scopesOf(place)[0]?.object[label]]);
  seed.isInput = false;
  ofVariables.set(holder, { place, seed });
  return seed;
}

export const isList = (holder: object): holder is unknown[] | Set<unknown> =>
  Array.isArray(holder) || types.isSet(holder);

/** Its cells are the elements of a list or a set, or the keys and values in turn of a map or an object. */
export function seedOfWhole(holder: object): Seed {
  return seedAt(holder, WHOLE, () => {
    if (isList(holder)) return [...holder];
    // Each step looks at the whole of a cache, and `flat` takes several times as long.
    const cells: unknown[] = [];
    if (types.isMap(holder)) for (const [key, value] of holder) cells.push(key, value);
    else for (const key of Object.keys(holder)) cells.push(key, (holder as Record<string, unknown>)[key]);
    return cells;
  });
}

/** A reused step whose result is missing from a place that another step reads, and does not write to. */
export function missedAt(place: ValuePlace, writes: StepWrites): string | undefined {
  const { holder, key, value, seenBy } = place;
  if (writes.has(holder, key)) return undefined;
  const known = seenBy && ofVariables.get(holder);
  const inHolder = isObject(holder) && !writes.covers(holder) ? ofObjects.get(holder) : undefined;
  const inValue = isObject(value) && !writes.covers(value) ? ofObjects.get(value) : undefined;
  if (!known && !inHolder && !inValue) return undefined;
  const seeds = [
    known?.seed.missed !== undefined && isSameVariable(known.place, place) ? known.seed : undefined,
    inHolder?.get(key),
    inHolder?.get(WHOLE),
    inHolder?.get(SIZE),
    ...[...(inValue ?? [])].map(([name, seed]) => (writes.has(value, name) ? undefined : seed)),
  ];
  return seeds.find((seed) => seed?.missed !== undefined && seed.catchUp().missed !== undefined)?.missed;
}

/** The seeds that some writes may disturb. A place that no step reads has none. */
function seedsUnder(writes: StepWrites): Seed[] {
  return [...writes.holders].flatMap((holder) => {
    if (!isObject(holder)) return ofVariables.get(holder)?.seed ?? [];
    return [WHOLE, SIZE, ...writes.keysOf(holder)].flatMap((key) => ofObjects.get(holder)?.get(key) ?? []);
  });
}

/** Runs a step, so that what it changes stays out of the seeds. */
export async function whileWriting<T>(writes: StepWrites, own: readonly Seed[], run: () => T): Promise<Awaited<T>> {
  const seeds = new Set([...own, ...seedsUnder(writes)]);
  for (const seed of seeds) seed.begin();
  try {
    return await run();
  } finally {
    for (const seed of seeds) seed.end();
  }
}
