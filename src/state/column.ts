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

  /** Like `where`, from the newest, and only as far as the caller reads. */
  *newestWhere(value: number): Generator<number> {
    const bytes = Buffer.from(this.values.buffer, this.values.byteOffset, this.size);
    for (let node = bytes.lastIndexOf(value); node >= 0; node = node > 0 ? bytes.lastIndexOf(value, node - 1) : -1) {
      yield node;
    }
  }
}
