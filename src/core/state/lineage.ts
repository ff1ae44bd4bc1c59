import { freeze } from "immer";
import { appendTo } from "../model/collections.js";
import { digest, sameJson } from "../model/json.js";
import { Block } from "../platform/block.js";
import type { Content, Version } from "./record.js";
import { weighBeside } from "./weight.js";

/** In a packed version, these stand for the same value as in the version before it. */
type PackedVersion = Partial<Version> & { sameData?: true };

/** What is known of a block of versions without reading it: how the first is found, and a key for each. */
type Summary = readonly [version: number, seq: number, keys: readonly number[]];

export type PackedLineage = readonly [recent: PackedVersion[], summaries?: Summary[]];

const RUN_WEIGHT = 64 << 10;

/** Equal contents have equal keys. Others seldom do. */
function keyOf({ text, data, force, fingerprint }: Content): number {
  return Number.parseInt(digest({ text, data, force, fingerprint }).slice(0, 7), 16);
}

function saysTheSame(a: Content, b: Content): boolean {
  return a.text === b.text && a.force === b.force && a.fingerprint === b.fingerprint && sameJson(a.data, b.data);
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

function unpackVersions(packed: readonly PackedVersion[], base?: Version): Version[] {
  let before = base;
  return packed.map(({ sameData, ...old }) => {
    before = freeze({ text: before?.text, ...old, data: sameData ? before?.data : old.data } as Version, true);
    return before;
  });
}

export function versionsIn(text: string): Version[] {
  return unpackVersions(JSON.parse(text));
}

/** How many of `count` things fit, where those that fit come first. */
function countFitting(count: number, fits: (at: number) => boolean): number {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (fits(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The older versions, in runs of one block each. */
interface Runs {
  readonly blocks: readonly Block[];
  readonly summaries: readonly Summary[];
  read(block: Block): readonly Version[];
}

const NO_RUNS: Runs = { blocks: [], summaries: [], read: () => [] };

/** The earlier versions of one item, oldest first. The recent ones are at hand, and the rest are read when asked for. */
export class Lineage {
  #recent: Version[];
  #runs: Runs;
  // Built when first needed, so that an item revised many times is not searched from end to end each time.
  #recentByKey?: Map<number, Version[]>;
  #indexed = 0;

  constructor(recent: Version[] = [], runs = NO_RUNS) {
    this.#recent = recent;
    this.#runs = runs;
  }

  static unpack(packed: PackedLineage, present: Version, blocks: readonly Block[], read: Runs["read"]): Lineage {
    const [recent, summaries = []] = packed;
    return new Lineage(unpackVersions(recent, present), { blocks, summaries, read });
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

  copy(read: Runs["read"]): Lineage {
    return new Lineage([...this.#recent], { ...this.#runs, read });
  }

  push(version: Version): void {
    this.#recent.push(version);
  }

  pop(): void {
    if (this.#recent.length === 0) {
      const { blocks, summaries, read } = this.#runs;
      this.#recent = [...this.#run(blocks.length - 1)];
      this.#runs = { blocks: blocks.slice(0, -1), summaries: summaries.slice(0, -1), read };
    }
    const last = this.#recent.pop();
    if (!last || this.#indexed <= this.#recent.length) return;
    this.#recentByKey?.get(keyOf(last))?.pop();
    this.#indexed--;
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

  lastWith(content: Content): Version | undefined {
    this.#recentByKey ??= new Map();
    for (; this.#indexed < this.#recent.length; this.#indexed++) {
      const version = this.#recent[this.#indexed];
      appendTo(this.#recentByKey, keyOf(version), version);
    }
    const key = keyOf(content);
    const isSame = (version: Version): boolean => saysTheSame(version, content);
    let found = this.#recentByKey.get(key)?.findLast(isSame);
    const { summaries } = this.#runs;
    for (let run = summaries.length - 1; run >= 0 && !found; run--) {
      if (summaries[run][2].includes(key)) found = this.#run(run).findLast(isSame);
    }
    return found;
  }

  /** Moves each full run of recent versions into a block. What is left goes beside the present version. */
  pack(present: Version, read: Runs["read"]): PackedLineage {
    const recent = this.#recent;
    const [blocks, summaries] = [[...this.#runs.blocks], [...this.#runs.summaries]];
    let start = 0;
    for (let end = 1, weight = 0; end <= recent.length; end++) {
      weight += weighBeside(recent[end - 1], recent[end - 2] ?? present);
      if (weight < RUN_WEIGHT) continue;
      const run = recent.slice(start, end);
      blocks.push(Block.of(JSON.stringify(packVersions(run))));
      summaries.push([run[0].version, run[0].stamp.seq, run.map(keyOf)]);
      [start, weight] = [end, 0];
    }
    if (start > 0) {
      this.#runs = { blocks, summaries, read };
      this.#recent = recent.slice(start);
      this.#recentByKey = undefined;
      this.#indexed = 0;
    }
    const rest = packVersions(this.#recent, present);
    return summaries.length > 0 ? [rest, summaries] : [rest];
  }

  /** The recent versions count as the last run. */
  #run(run: number): readonly Version[] {
    const { blocks, read } = this.#runs;
    if (run < 0) return [];
    return run < blocks.length ? read(blocks[run]) : this.#recent;
  }
}
