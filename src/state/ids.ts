const EMPTY = 0;

function hash(id: string): number {
  let sum = 0x811c9dc5;
  for (let at = 0; at < id.length; at++) sum = Math.imul(sum ^ id.charCodeAt(at), 0x01000193);
  return sum ^ (sum >>> 15);
}

/** Numbers ids in creation order. Not a `Map`: this table can be loaded from a snapshot without being rebuilt. */
export class IdIndex {
  names: string[] = [];
  /** Open addressing. An entry is a node plus one. */
  table = new Int32Array(16);

  find(id: string): number | undefined {
    const entry = this.table[this.#slot(id)];
    return entry === EMPTY ? undefined : entry - 1;
  }

  add(id: string): number {
    if (this.names.length * 2 >= this.table.length) {
      this.table = new Int32Array(this.table.length * 2);
      this.names.forEach((name, node) => {
        this.table[this.#slot(name)] = node + 1;
      });
    }
    this.table[this.#slot(id)] = this.names.push(id);
    return this.names.length - 1;
  }

  /** Removing the newest first leaves the table as it was before they came. */
  truncate(size: number): void {
    while (this.names.length > size) {
      this.table[this.#slot(this.names[this.names.length - 1])] = EMPTY;
      this.names.pop();
    }
  }

  #slot(id: string): number {
    const { table, names } = this;
    const mask = table.length - 1;
    let slot = hash(id) & mask;
    while (table[slot] !== EMPTY && names[table[slot] - 1] !== id) slot = (slot + 1) & mask;
    return slot;
  }
}
