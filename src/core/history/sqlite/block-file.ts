import { closeSync, existsSync, openSync, readSync, rmSync, statSync, writevSync } from "node:fs";
import { crc32 } from "node:zlib";
import { RelianceError } from "../../model/errors.js";
import { literal } from "../../model/wording.js";
import { type Block, type BlockSource, lengthOf } from "../../platform/block.js";
import { ifPossible } from "../../platform/disk.js";

const openFiles = new Map<string, WeakRef<BlockFile>>();
const closer = new FinalizationRegistry<{ path: string; fd: number }>(({ path, fd }) => {
  if (!openFiles.get(path)?.deref()) openFiles.delete(path);
  closeSync(fd);
});

/**
 * A file of blocks. It stays open for as long as any view has one of them, and an open file outlives its name.
 * So a view can still be read after its ledger was closed, redacted, restored or deleted.
 */
export class BlockFile implements BlockSource {
  private constructor(
    readonly path: string,
    readonly fd: number,
    public length: number,
  ) {
    openFiles.set(path, new WeakRef(this));
    closer.register(this, { path, fd });
  }

  static create(path: string, mode: number): BlockFile {
    return new BlockFile(path, openSync(path, "wx+", mode), 0);
  }

  static open(path: string): BlockFile {
    const { size } = statSync(path);
    const known = openFiles.get(path)?.deref();
    return known?.length === size ? known : new BlockFile(path, openSync(path, "r"), size);
  }

  read(start: number, length: number, checksum: number, bytes: Buffer = Buffer.allocUnsafe(length)): Uint8Array {
    let cause: unknown;
    try {
      if (readSync(this.fd, bytes, 0, length, start) === length && crc32(bytes) === checksum) return bytes;
    } catch (error) {
      cause = error;
    }
    // Without the file its snapshot is passed over, and the next opening replays history.
    ifPossible(() => rmSync(this.path));
    const advice = existsSync(this.path)
      ? "It is only a copy, but this process cannot remove it. Remove it, and open the ledger again."
      : "It is only a copy, and has been removed. Open the ledger again.";
    throw new RelianceError("storage", `The snapshot file ${literal(this.path)} is damaged.`, { advice, cause });
  }

  /** Moves blocks here, from memory or from other files. */
  take(blocks: readonly Block[]): void {
    const pieces = blocks.flatMap((block) => (block.length > 0 ? [block.bytes()] : []));
    if (writevSync(this.fd, pieces, this.length) < lengthOf(blocks)) throw new Error("the disk is full");
    for (const block of blocks) {
      block.moveTo(this, this.length);
      this.length += block.length;
    }
  }
}
