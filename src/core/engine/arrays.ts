export type Numbers = Uint8Array | Int32Array | Float64Array;

/** `array` if it has room for `length` entries, else a longer copy. */
export function withRoom<T extends Numbers>(array: T, length: number): T {
  if (length <= array.length) return array;
  const longer = new (array.constructor as new (length: number) => T)(Math.ceil(length * 1.25) + 64);
  longer.set(array.subarray());
  return longer;
}

/** A list that keeps its memory when it is cleared, so that a repair allocates nothing. */
export class IntList {
  values = new Int32Array(64);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) this.values = withRoom(this.values, this.length * 2);
    this.values[this.length++] = value;
  }

  each(visit: (value: number) => void): void {
    for (let at = 0; at < this.length; at++) visit(this.values[at]);
  }

  retain(isKept: (value: number) => boolean): void {
    let kept = 0;
    for (let at = 0; at < this.length; at++) if (isKept(this.values[at])) this.values[kept++] = this.values[at];
    this.length = kept;
  }

  /** The entries, until the list next changes. */
  view(): Int32Array {
    return this.values.subarray(0, this.length);
  }
}
