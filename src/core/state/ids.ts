import { withRoom } from "../engine/arrays.js";
import { quickHash } from "../model/quick-hash.js";
import { Block } from "../platform/block.js";

const EMPTY = 0;
const ROLL_BITS = 12;
const ROLL_SIZE = 1 << ROLL_BITS;

/** Numbers ids in creation order. Not a `Map`: this table can be loaded from a snapshot without being rebuilt. */
export class IdIndex {
  /** Those from a snapshot are cut from their rolls on first use. */
  #names: string[] = [];
  #isAllCut = true;
  /** A roll is some thousands of ids end to end. Each has a block, which is read when one of its ids is needed. */
  #rolls: string[] = [];
  #blocks: Block[] = [];
  #read = (block: Block): Uint8Array => block.bytes();
  /** Where each id ends in its roll. */
  ends = new Int32Array(0);
  /** How many ids the rolls hold. */
  rolled = 0;
  /** Open addressing. An entry is a node plus one. */
  table = new Int32Array(16);

  get size(): number {
    return this.#names.length;
  }

  /** Every id. Prefer `name` for a few. */
  get names(): readonly string[] {
    if (!this.#isAllCut) for (let node = 0; node < this.rolled; node++) this.name(node);
    this.#isAllCut = true;
    return this.#names;
  }

  name(node: number): string {
    return this.#names[node] ?? this.#cut(node);
  }

  find(id: string): number | undefined {
    const entry = this.table[this.#slot(id)];
    return entry === EMPTY ? undefined : entry - 1;
  }

  add(id: string): number {
    if (this.size * 2 >= this.table.length) {
      this.table = new Int32Array(this.table.length * 2);
      this.names.forEach((name, node) => {
        this.table[this.#slot(name)] = node + 1;
      });
    }
    this.table[this.#slot(id)] = this.#names.push(id);
    return this.size - 1;
  }

  /** Removing the newest first leaves the table as it was before they came. */
  truncate(size: number): void {
    while (this.size > size) {
      this.table[this.#slot(this.name(this.size - 1))] = EMPTY;
      this.#names.pop();
    }
    this.rolled = Math.min(this.rolled, size);
  }

  /** Adds the newer ids to the rolls, and gives their blocks. Those and the public fields are all that a copy needs. */
  pack(): Block[] {
    const { size } = this;
    this.ends = withRoom(this.ends, size);
    for (let from = this.rolled; from < size; from = this.rolled) {
      const roll = from >> ROLL_BITS;
      let end = this.#startOf(from);
      const pieces = [end > 0 ? this.#roll(roll).slice(0, end) : ""];
      this.rolled = Math.min(size, (roll + 1) * ROLL_SIZE);
      for (let node = from; node < this.rolled; node++) {
        pieces.push(this.#names[node]);
        end += this.#names[node].length;
        this.ends[node] = end;
      }
      this.#rolls[roll] = pieces.join("");
      // JSON, since an id may hold half of a surrogate pair, which UTF-8 cannot.
      const bytes = Buffer.from(JSON.stringify(this.#rolls[roll]));
      this.#blocks[roll] = new Block(bytes, bytes.length);
    }
    return this.#blocks.slice(0, Math.ceil(size / ROLL_SIZE));
  }

  /** For a copy that has the public fields. It takes its blocks from the start of the list. */
  unpack(blocks: Block[], read = this.#read): void {
    this.#blocks = blocks.splice(0, Math.ceil(this.rolled / ROLL_SIZE));
    this.#read = read;
    this.#names = new Array(this.rolled);
    this.#isAllCut = false;
  }

  #roll(roll: number): string {
    this.#rolls[roll] ??= JSON.parse(new TextDecoder().decode(this.#read(this.#blocks[roll])));
    return this.#rolls[roll];
  }

  #startOf(node: number): number {
    return node % ROLL_SIZE === 0 ? 0 : this.ends[node - 1];
  }

  #cut(node: number): string {
    this.#names[node] = this.#roll(node >> ROLL_BITS).slice(this.#startOf(node), this.ends[node]);
    return this.#names[node];
  }

  #slot(id: string): number {
    const { table } = this;
    const mask = table.length - 1;
    let slot = quickHash(id) & mask;
    while (table[slot] !== EMPTY && this.name(table[slot] - 1) !== id) slot = (slot + 1) & mask;
    return slot;
  }
}
