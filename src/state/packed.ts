import { deflateRawSync, inflateRawSync } from "node:zlib";

/** Block `n` is `bytes[ends[n - 1]..ends[n]]`, and holds the lines from `counts[n - 1]` up to `counts[n]`. */
export interface Blocks {
  readonly bytes: Uint8Array;
  readonly ends: Float64Array;
  readonly counts: Int32Array;
}

const BLOCK_LENGTH = 16_000;

/** Lines of JSON, deflated in small blocks. A snapshot is then small, and its reader pays only for what it reads. */
export class PackedLines {
  readonly size: number;
  readonly #blocks: Blocks;
  readonly #inflated = new Map<number, string[]>();

  constructor(blocks: Blocks = { bytes: new Uint8Array(0), ends: new Float64Array(0), counts: new Int32Array(0) }) {
    this.#blocks = blocks;
    this.size = blocks.counts.at(-1) ?? 0;
  }

  line(number: number): string {
    const block = this.#blockOf(number);
    const lines = this.#inflated.get(block) ?? inflateRawSync(this.#bytesOf(block)).toString().split("\n");
    this.#inflated.set(block, lines);
    return lines[number - (this.#blocks.counts[block - 1] ?? 0)];
  }

  /** Packs `size` lines. A line that was never read cannot have changed, so an unread block is copied as it is. */
  repack(size: number, lineAt: (number: number) => string): Blocks {
    const packed: Uint8Array[] = [];
    const counts: number[] = [];
    let number = 0;
    const packUpTo = (end: number): void => {
      while (number < end) {
        let text = lineAt(number++);
        while (number < end && text.length < BLOCK_LENGTH) text += `\n${lineAt(number++)}`;
        // A copy, or each would keep the whole of zlib's buffer.
        packed.push(Buffer.from(deflateRawSync(text, { level: 1 })));
        counts.push(number);
      }
    };
    this.#blocks.counts.forEach((end, block, all) => {
      if (this.#inflated.has(block)) return;
      packUpTo(all[block - 1] ?? 0);
      packed.push(this.#bytesOf(block));
      counts.push(end);
      number = end;
    });
    packUpTo(size);
    let end = 0;
    const ends = Float64Array.from(packed, ({ length }) => {
      end += length;
      return end;
    });
    return { bytes: Buffer.concat(packed), ends, counts: Int32Array.from(counts) };
  }

  #bytesOf(block: number): Uint8Array {
    const { bytes, ends } = this.#blocks;
    return bytes.subarray(ends[block - 1] ?? 0, ends[block]);
  }

  #blockOf(number: number): number {
    const { counts } = this.#blocks;
    let [low, high] = [0, counts.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (counts[middle] > number) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
