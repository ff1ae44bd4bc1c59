import { crc32 } from "node:zlib";
import { countFitting } from "../model/collections.js";
import { canonical, frozen } from "../model/json.js";
import { sameContent } from "../model/rivalry.js";
import { Block } from "../platform/block.js";
import type { ItemRecord, Version, VersionContent } from "./record.js";
import { weighBeside } from "./weight.js";

/** A missing `text`, and `sameData`, stand for the same value as in the version before. */
type PackedVersion = Partial<Version> & { sameData?: true };

/** What is known of a run without reading its block: its first version's number and position, and each `contentKey`. */
type RunSummary = readonly [version: number, seq: number, keys: readonly number[]];

export type PackedLineage = readonly [recent: PackedVersion[], turns: number[], summaries: readonly RunSummary[]];

/** The older versions, in runs of one block each. */
interface VersionRuns {
  readonly blocks: readonly Block[];
  readonly summaries: readonly RunSummary[];
  read(block: Block): readonly Version[];
}

const NO_RUNS: VersionRuns = { blocks: [], summaries: [], read: () => [] };
const RUN_WEIGHT = 64 << 10;

/** Equal contents have equal keys. Others seldom do. */
function contentKey({ text, data, force, fingerprint }: VersionContent): number {
  return crc32(canonical([data, force, fingerprint]), crc32(text)) >> 4;
}

function packVersions(versions: readonly Version[], base?: Version): PackedVersion[] {
  return versions.map((old, at) => {
    const before = versions[at - 1] ?? base;
    const { version, meaning, force, fingerprint, scope, stamp, source, reason } = old;
    const text = old.text === before?.text ? undefined : old.text;
    const data = old.data !== undefined && old.data === before?.data ? { sameData: true as const } : { data: old.data };
    return { version, meaning, force, fingerprint, scope, stamp, source, reason, text, ...data };
  });
}

export function unpackVersions(packed: readonly PackedVersion[], base?: Version): Version[] {
  let before = base;
  return packed.map(({ sameData, ...old }) => {
    before = frozen({ text: before?.text, ...old, data: sameData ? before?.data : old.data } as Version);
    return before;
  });
}

/** One item's past: its earlier versions, oldest first. The recent ones are at hand, and the rest are read when asked for. */
export class Lineage {
  /** The positions at which the item ceased to be present, or came back. */
  readonly turns: number[];
  #recent: Version[];
  #runs: VersionRuns;
  /** The `contentKey`s of the first `#keyed` recent versions, so that new content needs no search through them all. */
  #keys?: Set<number>;
  #keyed = 0;

  constructor(recent: Version[] = [], turns: number[] = [], runs = NO_RUNS) {
    this.turns = turns;
    this.#recent = recent;
    this.#runs = runs;
  }

  /** All of them, which reads every block. */
  get versions(): readonly Version[] {
    const { blocks, read } = this.#runs;
    return blocks.length === 0 ? this.#recent : blocks.flatMap((block) => read(block)).concat(this.#recent);
  }

  get first(): Version | undefined {
    return this.#run(0)[0];
  }

  get blocks(): readonly Block[] {
    return this.#runs.blocks;
  }

  copy(read: VersionRuns["read"]): Lineage {
    return new Lineage([...this.#recent], [...this.turns], { ...this.#runs, read });
  }

  push(version: Version): void {
    this.#recent.push(version);
  }

  /** Two turns in one transaction cancel out. */
  turn(seq: number): void {
    if (this.turns.at(-1) === seq) this.turns.pop();
    else this.turns.push(seq);
  }

  /** Forgets all that came after the item had this record. */
  cutBack({ version, seq }: ItemRecord): void {
    while ((this.turns.at(-1) ?? 0) > seq) this.turns.pop();
    while ((this.findLast(() => true)?.version ?? 0) >= version) {
      if (this.#recent.length === 0) {
        const { blocks, summaries, read } = this.#runs;
        this.#recent = [...this.#run(blocks.length - 1)];
        this.#runs = { blocks: blocks.slice(0, -1), summaries: summaries.slice(0, -1), read };
      }
      this.#recent.pop();
      this.#keyed = Math.min(this.#keyed, this.#recent.length);
    }
  }

  /** The last version whose number, or whose position in history, is at most `most`. */
  lastUpTo(measure: "version" | "seq", most: number): Version | undefined {
    const fits = ({ version, stamp }: Version): boolean => (measure === "seq" ? stamp.seq : version) <= most;
    const { summaries } = this.#runs;
    const run =
      this.#recent.length > 0 && fits(this.#recent[0])
        ? summaries.length
        : countFitting(summaries.length, (at) => summaries[at][measure === "seq" ? 1 : 0] <= most) - 1;
    const versions = this.#run(run);
    return versions[countFitting(versions.length, (at) => fits(versions[at])) - 1];
  }

  /** Reads from the newest, and no further than it must. */
  findLast(fits: (version: Version) => boolean): Version | undefined {
    for (let run = this.blocks.length; run >= 0; run--) {
      const found = this.#run(run).findLast(fits);
      if (found) return found;
    }
    return undefined;
  }

  /** The last version that said just this. */
  lastWith(content: VersionContent): Version | undefined {
    this.#keys ??= new Set();
    while (this.#keyed < this.#recent.length) this.#keys.add(contentKey(this.#recent[this.#keyed++]));
    const key = contentKey(content);
    const { summaries } = this.#runs;
    for (let run = summaries.length; run >= 0; run--) {
      const mayHave = summaries[run]?.[2].includes(key) ?? this.#keys.has(key);
      const found = mayHave && this.#run(run).findLast((version) => sameContent(version, content));
      if (found) return found;
    }
    return undefined;
  }

  /** Moves each full run of recent versions into a block. What is left goes beside the present version. */
  pack(present: Version, read: VersionRuns["read"]): PackedLineage {
    const recent = this.#recent;
    const [blocks, summaries] = [[...this.#runs.blocks], [...this.#runs.summaries]];
    let start = 0;
    for (let end = 1, weight = 0; end <= recent.length; end++) {
      weight += weighBeside(recent[end - 1], recent[end - 2] ?? present);
      if (weight < RUN_WEIGHT) continue;
      const run = recent.slice(start, end);
      blocks.push(Block.of(JSON.stringify(packVersions(run))));
      summaries.push([run[0].version, run[0].stamp.seq, run.map(contentKey)]);
      [start, weight] = [end, 0];
    }
    this.#runs = { blocks, summaries, read };
    this.#recent = recent.slice(start);
    if (start > 0) [this.#keys, this.#keyed] = [undefined, 0];
    return [packVersions(this.#recent, present), this.turns, summaries];
  }

  /** The recent versions count as the last run. */
  #run(run: number): readonly Version[] {
    const { blocks, read } = this.#runs;
    if (run < 0) return [];
    return run < blocks.length ? read(blocks[run]) : this.#recent;
  }
}
