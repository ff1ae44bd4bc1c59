import { randomUUID } from "node:crypto";
import { closeSync, existsSync, fdatasync, mkdirSync, openSync, read, readdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { groupBy } from "../../model/collections.js";
import { messageOf, NOTHING_WRITTEN, RelianceError } from "../../model/errors.js";
import { literal } from "../../model/wording.js";
import { Block, type BlockAddress, type BlockSource, lengthOf, type PackedView } from "../../platform/block.js";
import { decode, encode } from "../../platform/encoding.js";
import { SNAPSHOTS_ENDING } from "../../platform/location.js";
import { damagedSnapshot } from "../snapshot-parts.js";
import { BlockFile, writeAll } from "./block-file.js";

/** What the database keeps of a snapshot that is in files. */
interface Manifest {
  readonly structure: string;
  readonly length: number;
  /** For each stretch of the structure its checksum, or `BLANK`. */
  readonly checksums: Float64Array;
  readonly files: readonly (readonly [name: string, length: number])[];
  /** Four numbers for each block: its file, start, length and checksum. */
  readonly addresses: Float64Array;
}

/**
 * A view's bytes begin with a length, so never with this. Its eight bytes keep the manifest's arrays aligned.
 * Change it when a field of `Manifest` changes: a snapshot with another mark is passed over, and is no damage.
 */
const MARK = Buffer.from("manifest");
const STRETCH = 512 << 10;
/** Arrays have room to grow, and many columns are empty. Such stretches take no disk, and no memory until they are used. */
const BLANK = -1;
/** So much is written before others get a turn. */
const TURN_BYTES = 4 << 20;

export function isManifest(bytes: Buffer): boolean {
  return MARK.equals(bytes.subarray(0, MARK.length));
}

const FILE_NAME = /^\d+-[\da-f-]{36}\.(scratch|structure|content)$/;

/** A file that stays must fail the transaction: it may hold what is being redacted or deleted. */
export function removeSnapshotFiles(database: string, prefix = "", kept: readonly string[] = []): void {
  const folder = database + SNAPSHOTS_ENDING;
  try {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return;
    for (const name of readdirSync(folder)) {
      const path = join(folder, name);
      if (FILE_NAME.test(name) && name.startsWith(prefix) && !kept.includes(path)) rmSync(path, { force: true });
    }
  } catch (cause) {
    const problem = `The copies of content in ${literal(folder)} cannot be removed (${messageOf(cause)}).`;
    const advice = "Remove that folder, or make it writable, and try again.";
    throw new RelianceError("storage", problem, { advice, outcome: NOTHING_WRITTEN, cause });
  }
}

/** The two new files of a snapshot that is being saved. */
interface NewFiles {
  readonly structure: string;
  readonly content: BlockFile;
}

/** One ledger's files in the folder beside a database. None is changed once a snapshot names it. */
export class SnapshotFiles {
  readonly #database: string;
  readonly #folder: string;
  readonly #prefix: string;

  constructor(database: string, ledger: number) {
    this.#database = database;
    this.#folder = database + SNAPSHOTS_ENDING;
    this.#prefix = `${ledger}-`;
  }

  /** A file with no name, which goes with its process. */
  scratch(): BlockFile {
    const file = BlockFile.create(this.#newPath("scratch"), 0o600);
    rmSync(file.path, { force: true });
    return file;
  }

  /** The files are made before they are filled, so that whoever removes the ledger's files meanwhile gets these too. */
  begin(): NewFiles {
    const mode = statSync(this.#database).mode & 0o666;
    const structure = this.#newPath("structure");
    closeSync(openSync(structure, "wx", mode));
    return { structure, content: BlockFile.create(this.#newPath("content"), mode) };
  }

  /** Returns the manifest, and the paths that it needs. */
  async fill({ structure, content }: NewFiles, view: PackedView): Promise<{ manifest: Buffer; paths: string[] }> {
    const checksums = await writeStructure(structure, view.bytes);
    let batch: Block[] = [];
    let length = 0;
    for (const block of blocksToMove(view.blocks)) {
      batch.push(block);
      length += block.length;
      if (length < TURN_BYTES) continue;
      content.take(batch);
      [batch, length] = [[], 0];
      await yieldTurn();
    }
    content.take(batch);
    // The structure is checked whole when it is loaded. Content that a power cut lost would be missed only later.
    await promisify(fdatasync)(content.fd);

    const numbers = new Map<BlockSource, number>();
    const addresses = new Float64Array(4 * view.blocks.length);
    for (const [at, block] of view.blocks.entries()) {
      const { source: file, start, checksum } = block.address as BlockAddress;
      if (!numbers.has(file)) numbers.set(file, numbers.size);
      addresses.set([numbers.get(file) as number, start, block.length, checksum], 4 * at);
    }
    const used = [...numbers.keys()] as BlockFile[];
    const manifest: Manifest = {
      structure: basename(structure),
      length: view.bytes.length,
      checksums,
      files: used.map(({ path, length }) => [basename(path), length]),
      addresses,
    };
    return { manifest: Buffer.concat([MARK, encode(manifest)]), paths: [structure, ...used.map(({ path }) => path)] };
  }

  /** Nothing, if one of its files is missing. */
  async load(bytes: Buffer): Promise<PackedView | undefined> {
    const manifest = decode(Buffer.from(new Uint8Array(bytes.subarray(MARK.length)).buffer)) as Manifest;
    const pathOf = (name: string): string => join(this.#folder, basename(name));
    try {
      const files = manifest.files.map(([name]) => BlockFile.open(pathOf(name)));
      if (files.some(({ length }, at) => length !== manifest.files[at][1])) throw damagedSnapshot();
      const { addresses } = manifest;
      const blocks: Block[] = [];
      for (let at = 0; at < addresses.length; at += 4) {
        const address = { source: files[addresses[at]], start: addresses[at + 1], checksum: addresses[at + 3] };
        blocks.push(new Block(address, addresses[at + 2]));
      }
      return { bytes: await readStructure(pathOf(manifest.structure), manifest), blocks };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw error;
    }
  }

  #newPath(kind: string): string {
    mkdirSync(this.#folder, { recursive: true, mode: statSync(this.#database).mode & 0o077 ? 0o777 : 0o700 });
    return join(this.#folder, `${this.#prefix}${randomUUID()}.${kind}`);
  }
}

/**
 * A file is kept while half of it is in use, and it is over twice as large as what moves. So there are few files,
 * and a block is copied a few times in its life.
 */
function blocksToMove(blocks: readonly Block[]): Block[] {
  const groups = Array.from(
    groupBy(blocks, (block) => block.address?.source),
    ([file, held]) => {
      const length = lengthOf(held);
      const canStay = file instanceof BlockFile && 2 * length >= file.length && existsSync(file.path);
      return { held, length, canStay };
    },
  );
  groups.sort((a, b) => Number(a.canStay) - Number(b.canStay) || a.length - b.length);
  let moving = 0;
  return groups.flatMap(({ held, length, canStay }) => {
    if (canStay && length > 2 * moving) return [];
    moving += length;
    return held;
  });
}

async function writeStructure(path: string, bytes: Buffer): Promise<Float64Array> {
  const checksums = new Float64Array(Math.ceil(bytes.length / STRETCH));
  const blank = Buffer.alloc(STRETCH);
  const fd = openSync(path, "r+");
  try {
    for (let start = 0; start < bytes.length; start += STRETCH) {
      const stretch = bytes.subarray(start, start + STRETCH);
      const isBlank = stretch.equals(blank);
      checksums[start / STRETCH] = isBlank ? BLANK : crc32(stretch);
      if (!isBlank) writeAll(fd, stretch, start);
      if (start % TURN_BYTES === 0) await yieldTurn();
    }
  } finally {
    closeSync(fd);
  }
  return checksums;
}

/** Other threads do the reading, while this one checks what they have read. */
async function readStructure(path: string, { length, checksums }: Manifest): Promise<Buffer> {
  const bytes = Buffer.alloc(length);
  const fd = openSync(path, "r");
  const reads = Array.from(checksums, async (checksum, at) => {
    if (checksum === BLANK) return;
    const stretch = bytes.subarray(at * STRETCH, (at + 1) * STRETCH);
    await promisify(read)(fd, stretch, 0, stretch.length, at * STRETCH);
    if (crc32(stretch) !== checksum) throw damagedSnapshot();
  });
  await Promise.allSettled(reads);
  closeSync(fd);
  await Promise.all(reads);
  return bytes;
}
