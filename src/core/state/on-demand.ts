// A command that revises one item among a million uses a few entries of arrays that take 200 MB. Each array gets a
// stand-in that reads from the snapshot just what is asked for, so the code that uses the arrays need not know.
import type { Numbers } from "../engine/arrays.js";
import type { Fill } from "../platform/block.js";

/** A stand-in is hundreds of times slower than its array, so the array takes its place after this many uses. */
export const STAND_IN = { uses: 4096 };

/** Replaces one field's array with a stand-in, and returns the function that reads the array whole and puts it back. */
function standIn(part: Record<string, unknown>, name: string, array: Numbers, fill: Fill): () => void {
  const { byteOffset, byteLength, BYTES_PER_ELEMENT: width } = array;
  let uses = 0;
  function putBack(): void {
    fill(byteOffset, byteOffset + byteLength);
    if (part[name] === proxy) part[name] = array;
  }
  function prepare(key: string | symbol): void {
    const index = typeof key === "string" ? Number(key) : Number.NaN;
    if (index >= 0 && ++uses < STAND_IN.uses) fill(byteOffset + index * width, byteOffset + (index + 1) * width);
    else if (key !== "length") putBack();
  }
  const proxy = new Proxy(array, {
    get(_, key) {
      prepare(key);
      const value = Reflect.get(array, key);
      return typeof value === "function" ? value.bind(array) : value;
    },
    set(_, key, value) {
      prepare(key);
      return Reflect.set(array, key, value);
    },
  });
  part[name] = proxy;
  return putBack;
}

/** Reads all of a snapshot but for the arrays of these parts. It returns the function that reads those too. */
export function readOnDemand(parts: readonly object[], fill: Fill): () => void {
  const fields = parts.flatMap((part) =>
    Object.entries(part).flatMap(([name, array]) => (ArrayBuffer.isView(array) ? { part, name, array } : [])),
  );
  let end = 0;
  const putBacks = fields
    .sort((a, b) => a.array.byteOffset - b.array.byteOffset)
    .map(({ part, name, array }) => {
      // Arrays are padded to eight bytes, and a gap of that size holds nothing.
      if (array.byteOffset - end >= 8) fill(end, array.byteOffset);
      end = array.byteOffset + array.byteLength;
      return standIn(Object(part), name, array as Numbers, fill);
    });
  fill(end, Number.POSITIVE_INFINITY);
  return () => {
    for (const putBack of putBacks) putBack();
  };
}
