import { crc32 } from "node:zlib";
import { RelianceError } from "../model/errors.js";
import type { Snapshot } from "./store.js";

/** A piece of a snapshot, small enough for one value in a database. */
export interface SnapshotPart {
  readonly seq: number;
  readonly part: number;
  /** Of the whole snapshot. */
  readonly checksum: number;
  readonly bytes: Buffer;
}

const PART_BYTES = 64 << 20;

// The bytes end with this, and the id of the transaction that they follow, as JSON. At the end it moves no array
// out of alignment, and the tables need no new column.
const FOLLOWS = "\0follows\0";

export function toParts({ seq, id, bytes }: Snapshot): SnapshotPart[] {
  const trailer = Buffer.from(FOLLOWS + JSON.stringify(id));
  const checksum = crc32(trailer, crc32(bytes));
  const pieces = Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, part) =>
    bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
  );
  pieces.push(Buffer.concat([...pieces.splice(-1), trailer]));
  return pieces.map((piece, part) => ({ seq, part, checksum, bytes: piece }));
}

/** An earlier release did not say what its snapshot follows. That one gets the empty id, which no transaction has. */
export function fromParts(parts: readonly SnapshotPart[]): Snapshot | undefined {
  if (parts.length === 0) return undefined;
  const [{ seq, checksum }] = parts;
  const bytes = parts.length === 1 ? parts[0].bytes : Buffer.concat(parts.map((part) => part.bytes));
  if (crc32(bytes) !== checksum) throw new RelianceError("storage", "The snapshot does not match its checksum.");
  const end = bytes.lastIndexOf(FOLLOWS);
  if (end < 0) return { seq, id: "", bytes };
  return { seq, id: JSON.parse(bytes.toString("utf8", end + FOLLOWS.length)), bytes: bytes.subarray(0, end) };
}
