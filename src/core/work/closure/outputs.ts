import { getOrMake } from "../../model/collections.js";
import type { Item } from "../../model/item.js";
import { isCredential } from "../../platform/credential-names.js";
import { digestFor } from "./code.js";
import type { ValuePlace } from "./places.js";
import { type Seed, SIZE, seedOf, seedOfWhole } from "./seeds.js";
import { isBareData, isCollection } from "./values.js";
import type { PlaceRole } from "./write-kinds.js";
import type { StepWrites } from "./writes.js";

// A step may leave a result in a place, as well as return one: `row.country ??= await ask(row)`. What the place held
// before and after the run is kept as two digests. They tell a value that someone edited from one that the step left
// and the script saved, and they tell whether a step that is reused has left a gap that a later step would fall into.

/** A place in which a step's code may leave something for later steps. */
export interface Outlet {
  readonly place: ValuePlace;
  /** Whether it is the one value there, or all the entries of the collection there. */
  readonly extent: "one" | "whole";
  /** Absent if the step does not read it. */
  role?: PlaceRole;
}

/** One outlet, in one call of `derive`. */
export class StepOutput {
  readonly label: string;
  /** The digest of what the script put there, if that counts and the closure's digest leaves it out. */
  readonly given?: string;
  /** Stands for the step that this one goes on from, and what that left. A chain that loses a link is another chain. */
  readonly follows?: string;
  /** That step's item, if what it left was awaited, and so may differ when nothing else does. */
  readonly maker?: Item;
  readonly seed: Seed;
  readonly #id: string;
  readonly #outlet: Outlet;
  readonly #digestOf: (value: unknown) => string;
  /** A run leaves a value of its own there, and does not add to that of the steps before it. */
  readonly #isReplaced: boolean;
  #before = "";

  /** `left` is what `end` gave when the step last ran. */
  constructor(
    id: string,
    label: string,
    outlet: Outlet,
    writes: StepWrites,
    digestOf: (value: unknown) => string,
    left?: string,
  ) {
    const { place, extent, role } = outlet;
    const { holder, key, value, seenBy } = place;
    const seed = extent === "whole" ? seedOfWhole(value as object) : seedOf(place);
    this.label = label;
    this.#id = id;
    this.seed = seed;
    if (role !== undefined && role !== "own") seed.isInput = true;
    this.#outlet = outlet;
    this.#digestOf = digestOf;
    const kinds = extent === "whole" || key === SIZE ? writes.storedIn(value) : writes.storedAt(holder, key);
    const isAddedTo = role === "carried" || key === SIZE || kinds?.has("tally") || kinds?.has("extended");
    this.#isReplaced = extent === "one" && !isAddedTo;
    // The fields of a client are its own.
    const isData = extent === "whole" || seenBy || isBareData(holder as object) || isCollection(holder);
    if (role === "cache" && isData && !isCredential(seenBy ? place.label : key, value)) {
      this.given = this.#digestOfSeed();
      // A cache that was saved begins with what this step left, and goes on with what later ones did.
      const [before, after] = left?.split(" ") ?? [];
      if (left && before !== this.given && this.#holds(seed.cells, left)) this.given = after;
    }
    if (role !== "carried") return;
    this.follows = getOrMake(seed.follows, id, () => seed.trail);
    if (kinds?.has("awaited")) this.maker = seed.maker;
  }

  /** A reused step whose result this one would go on from, and will not find. */
  get missed(): string | undefined {
    return this.#outlet.role === "carried" ? this.seed.missed : undefined;
  }

  begin(): void {
    const [{ extent, role }, seed] = [this.#outlet, this.seed];
    const isAddedTo = extent === "whole" ? role !== "cache" : !this.#isReplaced;
    this.#before = isAddedTo ? this.#digestOfCells(seed.atEdge) : this.#digestOfSeed();
  }

  /** What to keep of a run that has just returned. */
  end(): string {
    const now = this.seed.atEdge;
    this.seed.runs.add(this.#id);
    if (this.#isReplaced) this.seed.missed = undefined;
    return `${this.#before} ${this.#digestOfCells(now)} ${now.length}`;
  }

  /** The step has its result, whether it ran or not. */
  settle(item: Item, left = ""): void {
    const seed = this.seed;
    const [before, after = before] = left.split(" ");
    if (before === after) return;
    seed.maker = item;
    seed.trail = `${item.id} ${after}`;
    if (!seed.runs.has(item.id) && !this.#holds(seed.look(), left)) seed.missed ??= item.id;
  }

  #holds(cells: readonly unknown[], left: string): boolean {
    const [, after, count] = left.split(" ");
    const isGrown = this.#outlet.role !== "carried" && cells.length > Number(count);
    return (isGrown || cells.length === Number(count)) && this.#digestOfCells(cells.slice(0, Number(count))) === after;
  }

  #digestOfSeed(): string {
    const seed = this.seed;
    const digest = this.#digestOf(this.#outlet.extent === "one" ? seed.cells[0] : seed.cells);
    // The script may have edited a cell in place.
    if (seed.digests.get(seed) !== digest) seed.digests = new Map([[seed, digest]]);
    return this.#forStep([digest]);
  }

  #digestOfCells(cells: readonly unknown[]): string {
    if (this.#outlet.extent === "one") return this.#forStep([this.#digestOf(cells[0])]);
    return this.#forStep(cells.map((cell) => getOrMake(this.seed.digests, cell, () => this.#digestOf(cell))));
  }

  #forStep(digests: readonly string[]): string {
    return digestFor(this.#id, digests).slice(0, 8);
  }
}
