import { DefaultSerializer, Deserializer } from "node:v8";
import type { Fill } from "./block.js";

// V8's own encoding, except that typed arrays are kept apart and aligned, so that they can be used where they lie.
// The bytes are: where the arrays begin, as a double; the head; the arrays.

const TYPES = [Uint8Array, Int32Array, Float64Array];

const padded = (length: number): number => Math.ceil(length / 8) * 8;

export function encode(value: unknown): Buffer {
  const arrays = new Map<number, Uint8Array>();
  let end = 0;
  const serializer = Object.assign(new DefaultSerializer(), {
    _writeHostObject(array: Uint8Array | Int32Array | Float64Array): void {
      const type = TYPES.findIndex((type) => array instanceof type);
      for (const number of [type, end, array.length]) serializer.writeDouble(number);
      arrays.set(end, new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
      end += padded(array.byteLength);
    },
  });
  serializer.writeHeader();
  serializer.writeValue(value);
  const head = serializer.releaseBuffer();
  const begin = 8 + padded(head.length);
  const bytes = Buffer.alloc(begin + end);
  bytes.set(head, bytes.writeDoubleLE(begin));
  for (const [start, array] of arrays) bytes.set(array, begin + start);
  return bytes;
}

/** The value's arrays share `bytes`, so nobody else may keep it. `fill` is asked only for the head. */
export function decode(bytes: Buffer, fill?: Fill): unknown {
  fill?.(0, 8);
  const begin = bytes.readDoubleLE();
  fill?.(8, begin);
  const deserializer = Object.assign(new Deserializer(bytes.subarray(8, begin)), {
    _readHostObject(): ArrayBufferView {
      const [type, start, length] = [0, 1, 2].map(() => deserializer.readDouble());
      return new TYPES[type](bytes.buffer as ArrayBuffer, bytes.byteOffset + begin + start, length);
    },
  });
  deserializer.readHeader();
  return deserializer.readValue();
}
