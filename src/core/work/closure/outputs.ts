import { types } from "node:util";
import type { Item } from "../../model/item.js";
import { isCredential } from "../../platform/credential-names.js";
import type { ValuePlace } from "./places.js";
import { type Seed, seedOf, seedOfWhole } from "./seeds.js";
import { isBareData, isObject } from "./values.js";
import type { StepWrites } from "./writes.js";

// A step may leave a result in a place, as well as return one: `row.country ??= await ask(row)`. What the place held
// before and after the run is kept as two digests. They tell a value that someone edited from one that the step left
// and the script saved, and they tell whether a step that is reused has left a gap that a later step would fall into.

/** A place in which a step's code may store a result. */
export interface Outlet {
  readonly place: ValuePlace;
  /** The result is added to the list that the place holds. */
  readonly isList: boolean;
  isRead?: boolean;
}

export class StepOutput {
  readonly label: string;
  /** The digest of what the script put there, if that is an input of the step. */
  readonly given?: string;
  /** The id of the step that this one goes on from. It counts, since a chain that loses a link is another chain. */
  readonly follows?: string;
  readonly maker?: Item;
  readonly #id: string;
  readonly #seed: Seed;
  readonly #isList: boolean;
  readonly #digestOf: (value: unknown) => string;
  /** It goes on from what other steps have left there. */
  readonly #isCarried: boolean;
  #lengthBefore = 0;

  constructor(id: string, label: string, outlet: Outlet, writes: StepWrites, digestOf: (value: unknown) => string) {
    const { place, isList, isRead } = outlet;
    const { holder, key, value } = place;
    const stores = isList ? writes.storedIn(value) : writes.storedAt(holder, key);
    const seed = isList ? seedOfWhole(value as object) : seedOf(place);
    this.label = label;
    this.#id = id;
    this.#seed = seed;
    this.#isList = isList;
    this.#digestOf = (value) => digestOf(value).slice(0, 8);
    this.#isCarried = stores?.has("carried") === true && !stores.has("fetched");
    // A field or an entry of plain data that the step reads, and fills in if it is missing. A client's fields are its own.
    const isData = !isList && isObject(holder) && (isBareData(holder) || types.isMap(holder));
    if (isData && isRead && !stores?.has("timed") && !isCredential(key, value))
      this.given = this.#digestOf(seed.cells[0]);
    if (!this.#isCarried) return;
    if (!seed.follows.has(id)) seed.follows.set(id, seed.maker?.id);
    this.maker = seed.maker;
    this.follows = seed.follows.get(id);
  }

  get missed(): string | undefined {
    return this.#isCarried ? this.#seed.missed : undefined;
  }

  begin(): void {
    this.#lengthBefore = this.#seed.look().length;
  }

  /** What to keep of a run that has just returned. */
  end(): string {
    const [seed, now] = [this.#seed, this.#seed.look()];
    seed.runs.add(this.#id);
    if (this.#isList) return `${this.#lengthBefore} ${now.length}`;
    seed.missed = undefined;
    return `${this.#digestOf(seed.cells[0])} ${this.#digestOf(now[0])}`;
  }

  /** The step has its result, whether it ran or not. `left` has what `end` gave when it last did. */
  settle(item: Item, left: Readonly<Record<string, string>> = {}): void {
    const seed = this.#seed;
    const [before, after = before] = Object.hasOwn(left, this.label) ? left[this.label].split(" ") : [];
    if (before === after) return;
    seed.maker = item;
    if (!seed.runs.has(item.id) && (this.#isList || this.#digestOf(seed.look()[0]) !== after)) seed.missed ??= item.id;
  }
}
