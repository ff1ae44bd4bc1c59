/** Integers, smallest out first. */
export class MinHeap {
  readonly #values: number[] = [];

  push(value: number): void {
    const values = this.#values;
    let at = values.length;
    for (; at > 0 && values[(at - 1) >> 1] > value; at = (at - 1) >> 1) values[at] = values[(at - 1) >> 1];
    values[at] = value;
  }

  pop(): number | undefined {
    const values = this.#values;
    const least = values[0];
    const last = values.pop();
    if (last === undefined || values.length === 0) return last;
    let at = 0;
    for (let child = 1; child < values.length; child = at * 2 + 1) {
      if (child + 1 < values.length && values[child + 1] < values[child]) child++;
      if (values[child] >= last) break;
      values[at] = values[child];
      at = child;
    }
    values[at] = last;
    return least;
  }
}
