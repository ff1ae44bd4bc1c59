import { crc32, deflateRawSync, inflateRawSync } from "node:zlib";

/** Somewhere outside memory that holds blocks. What it holds never changes, whatever becomes of the ledger. */
export interface BlockSource {
  /** Throws `storage` unless the bytes have this checksum. */
  read(start: number, length: number, checksum: number): Uint8Array;
}

export interface BlockAddress {
  readonly source: BlockSource;
  readonly start: number;
  readonly checksum: number;
}

/** A deflated text. It can move from memory to a file, or between files, under all the views that share it. */
export class Block {
  readonly length: number;
  #at: Uint8Array | BlockAddress;

  constructor(at: Uint8Array | BlockAddress, length: number) {
    this.#at = at;
    this.length = length;
  }

  static of(text: string): Block {
    // A copy, or each would keep the whole of zlib's buffer.
    const bytes = new Uint8Array(deflateRawSync(text, { level: 1 }));
    return new Block(bytes, bytes.length);
  }

  /** Absent while it is in memory. */
  get address(): BlockAddress | undefined {
    return "source" in this.#at ? this.#at : undefined;
  }

  bytes(): Uint8Array {
    const at = this.#at;
    return "source" in at ? at.source.read(at.start, this.length, at.checksum) : at;
  }

  text(): string {
    return inflateRawSync(this.bytes()).toString();
  }

  /** Its bytes must be there already. */
  moveTo(source: BlockSource, start: number): void {
    this.#at = { source, start, checksum: this.address?.checksum ?? crc32(this.bytes()) };
  }
}

/** Makes sure that a range of a snapshot's bytes has been read. */
export type Fill = (start: number, end: number) => void;

/** A view's structure, and its content, which is read a block at a time. */
export interface PackedView {
  readonly bytes: Buffer;
  readonly blocks: readonly Block[];
  /** Present if `bytes` is blank until its ranges are asked for. */
  readonly fill?: Fill;
}

export function lengthOf(blocks: readonly Block[]): number {
  return blocks.reduce((sum, { length }) => sum + length, 0);
}
