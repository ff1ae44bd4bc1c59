// A snapshot in files is blocks throughout: the stretches of the view's structure, and then its content.
import { existsSync, fdatasync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { deserialize, serialize } from "node:v8";
import { groupBy } from "../../model/collections.js";
import { Block, type BlockAddress, type Fill, lengthOf, type PackedView } from "../../platform/block.js";
import { inBatches } from "../batches.js";
import { damagedSnapshot } from "../snapshot-parts.js";
import { BlockFile } from "./block-file.js";

/** What the database keeps of a snapshot that is in files. */
interface Manifest {
  readonly structureLength: number;
  readonly files: readonly (readonly [name: string, length: number])[];
  /** Four numbers for each block: its file, start, length and checksum. */
  readonly addresses: Float64Array;
}

/** A view's bytes never begin with this. Change it with `Manifest`: a snapshot with another mark is passed over. */
const MARK = Buffer.from("in files");
/** A structure is stored in stretches. One with few of them is read whole, even where `onDemand` is asked for. */
export const STRETCH = { bytes: 64 << 10, few: 128 };
/** So much is written or read before others get a turn. */
const TURN_BYTES = 4 << 20;

export const isManifest = (bytes: Buffer): boolean => MARK.equals(bytes.subarray(0, MARK.length));

const addressOf = (block: Block) => block.address as BlockAddress & { source: BlockFile };

/** Arrays have room to grow, and many columns are empty. A blank stretch takes no disk, and no memory until it is used. */
function* stretchesOf(bytes: Buffer): Generator<Block> {
  const blank = Buffer.alloc(STRETCH.bytes);
  for (let start = 0; start < bytes.length; start += STRETCH.bytes) {
    const stretch = bytes.subarray(start, start + STRETCH.bytes);
    const kept = stretch.equals(blank) ? Buffer.alloc(0) : stretch;
    yield new Block(kept, kept.length);
  }
}

/**
 * A file is kept while half of it is in use, and it is over twice as large as what moves. So there are few files,
 * and a block is copied a few times in its life.
 */
function blocksToMove(blocks: readonly Block[]): Block[] {
  const groups = [...groupBy(blocks, (block) => block.address?.source)].map(([file, held]) => {
    const length = lengthOf(held);
    return { held, length, canStay: file instanceof BlockFile && 2 * length >= file.length && existsSync(file.path) };
  });
  groups.sort((a, b) => Number(a.canStay) - Number(b.canStay) || a.length - b.length);
  let moving = 0;
  return groups.flatMap(({ held, length, canStay }) => {
    if (canStay && length > 2 * moving) return [];
    moving += length;
    return held;
  });
}

async function moveInto(file: BlockFile, blocks: Iterable<Block>): Promise<Block[]> {
  const moved: Block[][] = [];
  for (const batch of inBatches(blocks, TURN_BYTES, ({ length }) => length)) {
    file.take(batch);
    moved.push(batch);
    await yieldTurn();
  }
  return moved.flat();
}

/** Writes a view into two new files, as far as older ones lack it. Returns the manifest, and the paths that it names. */
export async function writeFiles(view: PackedView, structure: BlockFile, content: BlockFile) {
  const blocks = (await moveInto(structure, stretchesOf(view.bytes))).concat(view.blocks);
  await moveInto(content, blocksToMove(view.blocks));
  // A block that a power cut lost would be missed only when it is read, in the middle of some work.
  await Promise.all([structure, content].map(({ fd }) => promisify(fdatasync)(fd)));
  const used = [...new Set(blocks.map((block) => addressOf(block).source))];
  const addresses = new Float64Array(4 * blocks.length);
  for (const [at, block] of blocks.entries()) {
    const { source, start, checksum } = addressOf(block);
    addresses.set([used.indexOf(source), start, block.length, checksum], 4 * at);
  }
  const files = used.map(({ path, length }) => [basename(path), length] as const);
  const manifest: Manifest = { structureLength: view.bytes.length, files, addresses };
  return { bytes: Buffer.concat([MARK, serialize(manifest)]), paths: used.map(({ path }) => path) };
}

function fillerOf(bytes: Buffer, unread: (Block | undefined)[]): Fill {
  return (start, end) => {
    for (let at = Math.floor(start / STRETCH.bytes); at < unread.length && at * STRETCH.bytes < end; at++) {
      const stretch = unread[at];
      if (!stretch) continue;
      const { source, start: from, checksum } = addressOf(stretch);
      source.read(from, stretch.length, checksum, bytes.subarray(at * STRETCH.bytes).subarray(0, stretch.length));
      unread[at] = undefined;
    }
  };
}

/** The view that a manifest describes. It throws `ENOENT` if one of its files is missing. */
export async function readFiles(folder: string, manifest: Buffer, onDemand = false): Promise<PackedView> {
  const { structureLength, files, addresses }: Manifest = deserialize(manifest.subarray(MARK.length));
  const sources = files.map(([name]) => BlockFile.open(join(folder, basename(name))));
  if (sources.some(({ length }, at) => length !== files[at][1])) throw damagedSnapshot();
  const blocks: Block[] = [];
  for (let at = 0; at < addresses.length; at += 4) {
    const address = { source: sources[addresses[at]], start: addresses[at + 1], checksum: addresses[at + 3] };
    blocks.push(new Block(address, addresses[at + 2]));
  }
  const bytes = Buffer.alloc(structureLength);
  const stretches = blocks.splice(0, Math.ceil(structureLength / STRETCH.bytes));
  const fill = fillerOf(bytes, stretches);
  if (onDemand && stretches.length > STRETCH.few) return { bytes, blocks, fill };
  for (let start = 0; start < structureLength; start += TURN_BYTES) {
    fill(start, start + TURN_BYTES);
    await yieldTurn();
  }
  return { bytes, blocks };
}
