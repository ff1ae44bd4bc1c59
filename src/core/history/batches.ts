/** Groups values as they come. A batch ends once their sizes add up to `size`. */
export function* inBatches<T>(values: Iterable<T>, size: number, sizeOf: (value: T) => number): Generator<T[]> {
  let [batch, sum]: [T[], number] = [[], 0];
  for (const value of values) {
    batch.push(value);
    sum += sizeOf(value);
    if (sum < size) continue;
    yield batch;
    [batch, sum] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
