import { withRoom } from "../engine/arrays.js";

/** One small number for each item, so that questions about all items read no records. */
export class Column {
  /** Change them only through `set`. */
  values = new Uint8Array(0);
  size = 0;
  /** By value, how many items have it. */
  counts: Int32Array;

  constructor(valueCount = 16) {
    this.counts = new Int32Array(valueCount);
  }

  /** New items have 0. */
  resize(size: number): void {
    for (let node = size; node < this.size; node++) this.set(node, 0);
    this.values = withRoom(this.values, size);
    this.counts[0] += size - this.size;
    this.size = size;
  }

  set(node: number, value: number): void {
    if (this.values[node] === value) return;
    this.counts[this.values[node]]--;
    this.counts[value]++;
    this.values[node] = value;
  }

  /** The nodes with this value, in creation order. */
  where(value: number): number[] {
    const nodes: number[] = [];
    for (let from = 0; nodes.length < this.counts[value]; from = nodes[nodes.length - 1] + 1) {
      nodes.push(this.next(value, from, 1));
    }
    return nodes;
  }

  /** The nearest node with this value, from `from` up or down, or -1. A `Buffer` searches a million in microseconds. */
  next(value: number, from: number, step: 1 | -1): number {
    if (from < 0 || from >= this.size || this.counts[value] === 0) return -1;
    if (this.values[from] === value) return from;
    const { indexOf, lastIndexOf } = Buffer.prototype;
    const found = (step > 0 ? indexOf : lastIndexOf).call(this.values, value, from);
    return found < this.size ? found : -1;
  }

  /** Like `where`, from the newest, and only as far as the caller reads. */
  *newestWhere(value: number): Generator<number> {
    for (let node = this.next(value, this.size - 1, -1); node >= 0; node = this.next(value, node - 1, -1)) yield node;
  }
}

/** One position of history for each item. */
export class SeqColumn {
  values = new Float64Array(0);
  size = 0;

  resize(size: number): void {
    this.values = withRoom(this.values, size);
    this.size = size;
  }

  /** The nodes whose position is later than `seq`, earliest position first. */
  after(seq: number): number[] {
    const { values, size } = this;
    const nodes: number[] = [];
    for (let node = 0; node < size; node++) if (values[node] > seq) nodes.push(node);
    return nodes.sort((a, b) => values[a] - values[b]);
  }
}
