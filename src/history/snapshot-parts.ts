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

export function toParts({ seq, bytes }: Snapshot): SnapshotPart[] {
  const checksum = crc32(bytes);
  return Array.from({ length: Math.ceil(bytes.length / PART_BYTES) }, (_, part) => ({
    ...{ seq, part, checksum },
    bytes: bytes.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
  }));
}

export function fromParts(parts: readonly SnapshotPart[]): Snapshot | undefined {
  if (parts.length === 0) return undefined;
  const bytes = parts.length === 1 ? parts[0].bytes : Buffer.concat(parts.map((part) => part.bytes));
  if (crc32(bytes) !== parts[0].checksum)
    throw new RelianceError("storage", "The snapshot does not match its checksum.");
  return { seq: parts[0].seq, bytes };
}
