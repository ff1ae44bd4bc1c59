import { freeze } from "immer";
import { Lineage } from "./lineage.js";
import type { ItemRecord, Version } from "./record.js";

/** Records as JSON, end to end: node `n` is `bytes[ends[n - 1]..ends[n]]`. */
export interface PackedRecords {
  readonly bytes: Buffer;
  readonly ends: Float64Array;
}

/** In a packed version, these stand for the same value as in the version after it. */
type PackedVersion = Partial<Version> & { sameData?: true };

/** Every item's record and earlier versions, by node. Those from a snapshot are parsed on first use. */
export class Records {
  readonly #records: (ItemRecord | undefined)[];
  readonly #lineages = new Map<number, Lineage>();
  readonly #packed: PackedRecords;

  constructor(packed: PackedRecords = { bytes: Buffer.alloc(0), ends: new Float64Array(0) }) {
    this.#packed = packed;
    this.#records = new Array(packed.ends.length);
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

  pack(): PackedRecords {
    const ends = new Float64Array(this.#records.length);
    let bytes = Buffer.allocUnsafe(this.#packed.bytes.length + 4096);
    let end = 0;
    for (let node = 0; node < ends.length; node++) {
      const line = this.#records[node] ? this.#line(node) : this.#bytesOf(node);
      const most = end + line.length * 3;
      if (most > bytes.length) bytes = Buffer.concat([bytes.subarray(0, end)], Math.ceil(most * 1.5));
      end += typeof line === "string" ? bytes.write(line, end) : line.copy(bytes, end);
      ends[node] = end;
    }
    return { bytes: bytes.subarray(0, end), ends };
  }

  #bytesOf(node: number): Buffer {
    return this.#packed.bytes.subarray(this.#packed.ends[node - 1] ?? 0, this.#packed.ends[node]);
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
    const [record, earlier]: [ItemRecord, PackedVersion[]?] = JSON.parse(this.#bytesOf(node).toString());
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
