import { withRoom } from "../engine/arrays.js";

/** One small number for each item, so that questions about all items read no records. */
export class Column {
  values = new Uint8Array(0);
  size = 0;

  resize(size: number): void {
    if (size < this.size) this.values.fill(0, size, this.size);
    else this.values = withRoom(this.values, size);
    this.size = size;
  }

  /** The nodes with this value, in creation order. A `Buffer` searches a million in microseconds. */
  where(value: number): number[] {
    const bytes = Buffer.from(this.values.buffer, this.values.byteOffset, this.size);
    const nodes: number[] = [];
    for (let node = bytes.indexOf(value); node >= 0; node = bytes.indexOf(value, node + 1)) {
      nodes.push(node);
      while (bytes[node + 1] === value) nodes.push(++node);
    }
    return nodes;
  }

  /** The nearest node with this value, from `from` up or down, or -1. */
  next(value: number, from: number, step: 1 | -1): number {
    if (from < 0 || from >= this.size) return -1;
    if (this.values[from] === value) return from;
    const bytes = Buffer.from(this.values.buffer, this.values.byteOffset, this.size);
    return step > 0 ? bytes.indexOf(value, from) : bytes.lastIndexOf(value, from);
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

/** When items expire, roughly: for each stretch of nodes, a time before which none of them does. */
export class Expiries {
  static readonly STRETCH = 64;
  earliest = new Map<number, number>();
  soonest = Number.POSITIVE_INFINITY;

  note(node: number, atMs: number): void {
    const stretch = Math.floor(node / Expiries.STRETCH);
    this.earliest.set(stretch, Math.min(atMs, this.earliest.get(stretch) ?? atMs));
    this.soonest = Math.min(this.soonest, atMs);
  }

  /** The nodes that are due, in order. They stay due until `expiryOf` no longer gives them a time. */
  due(nowMs: number, expiryOf: (node: number) => number | undefined): number[] {
    if (nowMs < this.soonest) return [];
    const stretches = [...this.earliest].filter(([, atMs]) => atMs <= nowMs).map(([stretch]) => stretch);
    const nodes: number[] = [];
    for (const stretch of stretches.sort((a, b) => a - b)) {
      this.earliest.delete(stretch);
      for (let node = stretch * Expiries.STRETCH; node < (stretch + 1) * Expiries.STRETCH; node++) {
        const atMs = expiryOf(node);
        if (atMs === undefined) continue;
        this.note(node, atMs);
        if (atMs <= nowMs) nodes.push(node);
      }
    }
    this.soonest = [...this.earliest.values()].reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
    return nodes;
  }
}
