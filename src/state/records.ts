import { freeze } from "immer";
import { Lineage } from "./lineage.js";
import { type Blocks, PackedLines } from "./packed.js";
import type { ItemRecord, Version } from "./record.js";

/** In a packed version, these stand for the same value as in the version after it. */
type PackedVersion = Partial<Version> & { sameData?: true };

/** Every item's record and earlier versions, by node. Those from a snapshot are parsed on first use. */
export class Records {
  readonly #records: (ItemRecord | undefined)[];
  readonly #lineages = new Map<number, Lineage>();
  readonly #packed: PackedLines;

  constructor(blocks?: Blocks) {
    this.#packed = new PackedLines(blocks);
    this.#records = new Array(this.#packed.size);
  }

  get(node: number): ItemRecord {
    return this.#records[node] ?? this.#unpack(node);
  }

  set(node: number, record: ItemRecord): void {
    this.#records[node] = record;
  }

  lineage(node: number): Lineage | undefined {
    this.get(node);
    return this.#lineages.get(node);
  }

  setLineage(node: number, lineage: Lineage | undefined): void {
    if (lineage) this.#lineages.set(node, lineage);
    else this.#lineages.delete(node);
  }

  /** One version of an item, if this ledger ever had it. */
  version(node: number, version: number): Version | undefined {
    const present = this.get(node);
    const found = present.version === version ? present : this.#lineages.get(node)?.last((v) => v.version <= version);
    return found?.version === version ? found : undefined;
  }

  /** The version that an item had at a position of history, if it was there yet. */
  versionAt(node: number, seq: number): Version | undefined {
    const present = this.get(node);
    return present.stamp.seq <= seq ? present : this.#lineages.get(node)?.last((v) => v.stamp.seq <= seq);
  }

  truncate(size: number): void {
    this.#records.length = size;
  }

  pack(): Blocks {
    const lineAt = (node: number): string => (this.#records[node] ? this.#line(node) : this.#packed.line(node));
    return this.#packed.repack(this.#records.length, lineAt);
  }

  #line(node: number): string {
    const record = this.get(node);
    const earlier = this.#lineages.get(node)?.versions.map((old, at, versions): PackedVersion => {
      const next = versions[at + 1] ?? record;
      const { version, meaning, force, fingerprint, scope, stamp, source, reason } = old;
      const text = old.text === next.text ? undefined : old.text;
      const data = old.data === next.data ? { sameData: true as const } : { data: old.data };
      return { version, meaning, force, fingerprint, scope, stamp, source, reason, text, ...data };
    });
    return JSON.stringify(earlier ? [record, earlier] : [record]);
  }

  #unpack(node: number): ItemRecord {
    const [record, earlier]: [ItemRecord, PackedVersion[]?] = JSON.parse(this.#packed.line(node));
    this.#records[node] = freeze(record, true);
    if (!earlier) return record;
    let next: Version = record;
    const versions = earlier.reverse().map(({ sameData, ...old }) => {
      next = freeze({ text: next.text, ...old, data: sameData ? next.data : old.data } as Version, true);
      return next;
    });
    this.#lineages.set(node, new Lineage(versions.reverse()));
    return record;
  }
}
