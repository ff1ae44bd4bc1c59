import { crc32 } from "node:zlib";
import { RelianceError } from "../model/errors.js";
import { Block } from "../platform/block.js";
import { inBatches } from "./batches.js";
import type { Snapshot } from "./store.js";

/** A piece of a snapshot, small enough for one value in a database. */
export interface SnapshotPart {
  readonly seq: number;
  readonly part: number;
  /** Of this part and all before it. */
  readonly checksum: number;
  readonly bytes: Uint8Array;
}

const PART_BYTES = 8 << 20;

// A snapshot's bytes come first, so that its arrays stay aligned. Then come its blocks, this mark and a `Trailer`.
const FOLLOWS = "\0follows\0";

interface Trailer {
  /** Of the transaction that the snapshot follows. */
  readonly id: string;
  readonly blockLengths: number[];
}

export function damagedSnapshot(): RelianceError {
  return new RelianceError("storage", "The snapshot does not match its checksum.");
}

function* piecesOf({ id, bytes, blocks }: Snapshot): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += PART_BYTES) yield bytes.subarray(start, start + PART_BYTES);
  for (const block of blocks) yield block.bytes();
  const trailer: Trailer = { id, blockLengths: blocks.map(({ length }) => length) };
  yield Buffer.from(FOLLOWS + JSON.stringify(trailer));
}

/** Each is made when it is asked for, so a large snapshot is never copied in one go. */
export function* toParts(snapshot: Snapshot): Generator<SnapshotPart> {
  let [part, checksum] = [0, 0];
  for (const pieces of inBatches(piecesOf(snapshot), PART_BYTES, ({ length }) => length)) {
    const bytes = Buffer.concat(pieces);
    checksum = crc32(bytes, checksum);
    yield { seq: snapshot.seq, part: part++, checksum, bytes };
  }
}

/** Nothing, if there are none, or if they do not say what they follow. */
export function fromParts(parts: readonly SnapshotPart[]): Snapshot | undefined {
  if (parts.length === 0) return undefined;
  const { seq, checksum, bytes } = parts[parts.length - 1];
  const last = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const whole = parts.length === 1 ? last : Buffer.concat(parts.map((part) => part.bytes));
  if (crc32(whole) !== checksum) throw damagedSnapshot();
  const mark = last.lastIndexOf(FOLLOWS);
  if (mark < 0) return undefined;
  const { id, blockLengths = [] }: Trailer = JSON.parse(last.toString("utf8", mark + FOLLOWS.length));
  let end = whole.length - last.length + mark;
  const blocks = blockLengths.toReversed().map((length) => {
    end -= length;
    return new Block(whole.subarray(end, end + length), length);
  });
  return { seq, id, bytes: whole.subarray(0, end), blocks: blocks.reverse() };
}
