import { withRoom } from "../engine/arrays.js";
import { countFitting } from "../model/collections.js";
import { frozen } from "../model/json.js";
import { Block } from "../platform/block.js";
import { Lineage, type PackedLineage, unpackVersions } from "./lineage.js";
import { type ItemRecord, isPresent, type Version } from "./record.js";
import { CacheBudget, weighBeside } from "./weight.js";

const PAGE_BITS = 6;
const PAGE_SIZE = 1 << PAGE_BITS;
const SLOT = PAGE_SIZE - 1;
/** A longer line has a block to itself, so that its neighbours are read and written without it. */
const LONGEST_LINE = 2000;

/** How much content stays at hand: this much, and room for a short record of each of the first million items. */
export const CACHE = { weight: 8 << 20, weightPerItem: 640, items: 1 << 20 };

/** Users' code is given these parts as they are. The rest leaves the library only through reads, which freeze it. */
function freezeContent(record: ItemRecord): ItemRecord {
  for (const part of [record.data, record.scope, record.effect, record.probe]) frozen(part);
  return record;
}

/** What is at hand of 64 neighbouring items. */
class RecordPage {
  records: (ItemRecord | undefined)[] = new Array(PAGE_SIZE);
  lineages: (Lineage | undefined)[] = [];
  /** Its block, inflated. An empty line stands for a long one. */
  lines?: string[];
  /** Which slots no block has yet, and what they weigh. */
  changes?: { readonly slots: boolean[]; weight: number };
}

/** All that the records need beside their blocks, which are the pages, then the long lines, then the runs of versions. */
export interface Catalogue {
  readonly size: number;
  readonly versions: Int32Array<ArrayBuffer>;
  readonly longNodes: Int32Array;
  readonly runCounts: Map<number, number>;
}

/**
 * Every item's record and earlier versions, by node. They are packed into blocks, and read back through a bounded
 * cache. One that has changed stays in memory until it is packed, so a transaction can always be undone.
 */
export class Records {
  /** The weight of all that was ever set, which is about what a replay would have to read. */
  written = 0;
  /** A block could not be read, perhaps in the middle of a change. Nothing may be decided on this view any more. */
  damage?: unknown;
  /** The blocks that were made since someone last emptied this list. */
  readonly fresh: Block[] = [];
  #size = 0;
  /** Each item's present version, so that judging a pin reads no record. */
  versions = new Int32Array(0);
  #pageBlocks: Block[] = [];
  #longLines = new Map<number, Block>();
  #runs = new Map<number, readonly Block[]>();

  #pages: (RecordPage | undefined)[] = [];
  readonly #readRuns = new Map<Block, readonly Version[]>();
  readonly #cache = new CacheBudget<number | Block>((key) =>
    typeof key === "number" ? this.#dropPage(key) : this.#readRuns.delete(key),
  );
  /** The pages with changes, oldest first. */
  readonly #changed = new Set<number>();
  #changedWeight = 0;
  #newlyChanged = 0;

  /** Takes the content of a snapshot. The caller has set `versions`. */
  unpack({ size, longNodes, runCounts }: Catalogue, blocks: readonly Block[]): void {
    let at = Math.ceil(size / PAGE_SIZE);
    this.#size = size;
    this.#pages = new Array(at);
    this.#pageBlocks = blocks.slice(0, at);
    for (const node of longNodes) this.#longLines.set(node, blocks[at++]);
    for (const [node, count] of runCounts) {
      this.#runs.set(node, blocks.slice(at, at + count));
      at += count;
    }
  }

  get(node: number): ItemRecord {
    return this.#pages[node >> PAGE_BITS]?.records[node & SLOT] ?? this.#read(node);
  }

  set(node: number, record: ItemRecord): void {
    freezeContent(record);
    const old = node < this.#size ? this.get(node) : undefined;
    const number = node >> PAGE_BITS;
    const page = this.#page(number);
    if (!page.changes) {
      page.changes = { slots: new Array(PAGE_SIZE), weight: 0 };
      this.#changed.add(number);
      this.#newlyChanged++;
    }
    const weight = weighBeside(record, page.changes.slots[node & SLOT] ? old : undefined);
    page.changes.slots[node & SLOT] = true;
    page.changes.weight += weight;
    this.#changedWeight += weight;
    this.written += weight;
    page.records[node & SLOT] = record;
    if (!old) {
      this.#size = node + 1;
      this.versions = withRoom(this.versions, this.#size);
    }
    this.versions[node] = record.version;
  }

  /** The number of an item's present version. */
  versionNumber(node: number): number {
    return this.versions[node];
  }

  /** Change it only after setting the item's record. */
  lineage(node: number): Lineage | undefined {
    this.get(node);
    return this.#page(node >> PAGE_BITS).lineages[node & SLOT];
  }

  setLineage(node: number, lineage: Lineage | undefined): void {
    this.set(node, this.get(node));
    this.#page(node >> PAGE_BITS).lineages[node & SLOT] = lineage;
  }

  /** The item's lineage, which is begun if it has none. */
  ownLineage(node: number): Lineage {
    if (!this.lineage(node)) this.setLineage(node, new Lineage());
    return this.lineage(node) as Lineage;
  }

  /** The position at which an item last ceased to be present, or came back. It is 0 if it never has. */
  lastTurn(node: number): number {
    return this.lineage(node)?.turns.at(-1) ?? 0;
  }

  /** Whether an item that existed at a position was present then. */
  wasPresent(node: number, seq: number): boolean {
    const turns = this.lineage(node)?.turns ?? [];
    const turnsSince = turns.length - countFitting(turns.length, (at) => turns[at] <= seq);
    return isPresent(this.get(node)) === (turnsSince % 2 === 0);
  }

  /** One version of an item, if this ledger ever had it. */
  version(node: number, version: number): Version | undefined {
    const found = this.versions[node] === version ? this.get(node) : this.lineage(node)?.lastUpTo("version", version);
    return found?.version === version ? found : undefined;
  }

  hasVersion(node: number, version: number): boolean {
    return this.versions[node] === version || this.version(node, version) !== undefined;
  }

  /** The version that an item had at a position of history, if it was there yet. */
  versionAt(node: number, seq: number): Version | undefined {
    const present = this.get(node);
    return present.stamp.seq <= seq ? present : this.lineage(node)?.lastUpTo("seq", seq);
  }

  /** The earliest version that this ledger has. An item from a slice need not have had a version 1 here. */
  firstVersion(node: number): Version {
    return this.lineage(node)?.first ?? this.get(node);
  }

  truncate(size: number): void {
    for (let node = size; node < this.#size; node++) {
      const page = this.#pages[node >> PAGE_BITS];
      if (!page) continue;
      page.records[node & SLOT] = undefined;
      if (page.lineages[node & SLOT]) page.lineages[node & SLOT] = undefined;
    }
    this.#size = size;
  }

  /** Records that go their own way from here. They share the blocks. */
  copy(): Records {
    const copy = new Records();
    copy.#size = this.#size;
    copy.versions = this.versions.slice();
    copy.#pageBlocks = [...this.#pageBlocks];
    copy.#longLines = new Map(this.#longLines);
    copy.#runs = new Map(this.#runs);
    copy.#pages = new Array(this.#pages.length);
    for (const number of this.#changed) {
      const { records, lineages, changes } = this.#page(number);
      const page = copy.#page(number);
      page.records = [...records];
      page.lineages = lineages.map((lineage) => lineage?.copy(copy.#readRun));
      page.changes = changes && { slots: [...changes.slots], weight: 0 };
      copy.#changed.add(number);
    }
    return copy;
  }

  /** Runs a read of the snapshot, and remembers its failure as `damage`. */
  reading<Value>(read: () => Value): Value {
    try {
      return read();
    } catch (error) {
      this.damage = error;
      throw error;
    }
  }

  // Packing is for the time between transactions.

  /** Packs the oldest changes, if they have come to weigh too much. */
  packExcess(): void {
    const most = this.#cacheWeight / 4;
    if (this.#changedWeight <= most) return;
    // It packs a megabyte extra. Otherwise an item that is revised again and again would be packed on each write.
    for (const number of this.#changed) {
      if (this.#changedWeight < most - (1 << 20)) return;
      this.#packPage(number);
    }
  }

  /**
   * Packs four pages for each that has changed since the last call, so that it catches up. It says whether none is
   * left.
   */
  packSome(isBehind: boolean): boolean {
    let left = isBehind ? 64 + 4 * this.#newlyChanged : 0;
    this.#newlyChanged = 0;
    if (left > 0) for (const number of this.#changed) if (left-- > 0) this.#packPage(number);
    return this.#changed.size === 0;
  }

  pack(): { catalogue: Catalogue; blocks: Block[] } {
    for (const number of this.#changed) this.#packPage(number);
    const catalogue = {
      size: this.#size,
      versions: this.versions,
      longNodes: Int32Array.from(this.#longLines.keys()),
      runCounts: new Map([...this.#runs].map(([node, { length }]) => [node, length])),
    };
    return {
      catalogue,
      blocks: this.#pageBlocks.concat([...this.#longLines.values()], [...this.#runs.values()].flat()),
    };
  }

  get #cacheWeight(): number {
    return CACHE.weight + CACHE.weightPerItem * Math.min(this.#size, CACHE.items);
  }

  #page(number: number): RecordPage {
    this.#pages[number] ??= new RecordPage();
    return this.#pages[number];
  }

  #inflate(key: number | Block, block: Block): string {
    const text = this.reading(() => block.text());
    this.#cache.charge(key, text.length);
    return text;
  }

  #lines(number: number): string[] {
    const page = this.#page(number);
    page.lines ??= this.#inflate(number, this.#pageBlocks[number]).split("\n");
    return page.lines;
  }

  #read(node: number): ItemRecord {
    this.#cache.fit(this.#cacheWeight);
    const number = node >> PAGE_BITS;
    const short = this.#lines(number)[node & SLOT];
    this.#cache.charge(number, short.length);
    const line = short || this.#inflate(number, this.#longLines.get(node) as Block);
    const [record, earlier]: [ItemRecord, PackedLineage?] = JSON.parse(line);
    const page = this.#page(number);
    page.records[node & SLOT] = freezeContent(record);
    if (earlier) {
      const [recent, turns, summaries] = earlier;
      const runs = { blocks: this.#runs.get(node) ?? [], summaries, read: this.#readRun };
      page.lineages[node & SLOT] = new Lineage(unpackVersions(recent, record), turns, runs);
    }
    return record;
  }

  readonly #readRun = (block: Block): readonly Version[] => {
    let versions = this.#readRuns.get(block);
    if (!versions) {
      this.#cache.fit(this.#cacheWeight);
      versions = unpackVersions(JSON.parse(this.#inflate(block, block)));
      this.#readRuns.set(block, versions);
    }
    return versions;
  };

  #dropPage(number: number): void {
    const page = this.#page(number);
    const { changes } = page;
    if (!changes) {
      this.#pages[number] = undefined;
      return;
    }
    page.lines = undefined;
    page.records = page.records.map((record, slot) => (changes.slots[slot] ? record : undefined));
    page.lineages = page.lineages.map((lineage, slot) => (changes.slots[slot] ? lineage : undefined));
  }

  #packPage(number: number): void {
    const page = this.#page(number);
    const { slots, weight } = page.changes as NonNullable<RecordPage["changes"]>;
    const first = number << PAGE_BITS;
    const lines = Array.from({ length: Math.max(0, Math.min(PAGE_SIZE, this.#size - first)) }, (_, slot) =>
      slots[slot] ? this.#packItem(first + slot) : this.#lines(number)[slot],
    );
    // There are none if all its items were undone.
    if (lines.length > 0) this.#pageBlocks[number] = this.#newBlock(lines.join("\n"));
    page.lines = page.changes = undefined;
    this.#changed.delete(number);
    this.#changedWeight -= weight;
    this.#cache.charge(number, weight);
    this.#cache.fit(this.#cacheWeight);
  }

  #packItem(node: number): string {
    const [record, lineage] = [this.get(node), this.lineage(node)];
    const known = lineage?.blocks.length ?? 0;
    const line = JSON.stringify(lineage ? [record, lineage.pack(record, this.#readRun)] : [record]);
    if (lineage?.blocks.length) {
      for (const block of lineage.blocks.slice(known)) this.fresh.push(block);
      this.#runs.set(node, lineage.blocks);
    } else this.#runs.delete(node);
    if (line.length <= LONGEST_LINE) {
      this.#longLines.delete(node);
      return line;
    }
    this.#longLines.set(node, this.#newBlock(line));
    return "";
  }

  #newBlock(text: string): Block {
    const block = Block.of(text);
    this.fresh.push(block);
    return block;
  }
}
