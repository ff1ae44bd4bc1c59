import { existsSync, rmSync } from "node:fs";
import { type Block, lengthOf } from "../../platform/block.js";
import type { Position } from "../position.js";
import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Snapshot, Snapshots } from "../store.js";
import { filesOf, progressOf } from "./caches.js";
import type { Connection } from "./connection.js";
import { has, type LedgerRow } from "./schema.js";
import type { FileShelf } from "./shelf.js";
import { isManifest, type SnapshotFiles } from "./snapshot-files.js";

/** Up to this size a snapshot is kept in the database, and read whole. */
export const SMALL = { bytes: 4 << 20 };

const PARTS = "SELECT seq, part, checksum, bytes FROM snapshots WHERE ledger = ? ORDER BY part";

export class SqliteSnapshots implements Snapshots {
  readonly #connection: Connection;
  readonly #row: LedgerRow;
  readonly #files: SnapshotFiles;
  #scratch?: FileShelf;
  #waiting: Block[] = [];
  #waitingBytes = 0;

  constructor(connection: Connection, row: LedgerRow) {
    this.#connection = connection;
    this.#row = row;
    this.#files = filesOf(connection, row.ledger);
  }

  async load(): Promise<Snapshot | undefined> {
    const connection = this.#connection;
    // A newer snapshot may take its place between the reading of its row and the opening of its files.
    for (let tries = 0; tries < 3; tries++) {
      const saved = await connection.patiently(() =>
        fromParts(connection.sql<SnapshotPart>(PARTS).all(this.#row.ledger)),
      );
      if (!saved || !isManifest(saved.bytes)) return saved;
      const view = await this.#files.load(saved.bytes);
      if (view) return { ...saved, ...view };
    }
    return undefined;
  }

  async save(snapshot: Snapshot): Promise<void> {
    const connection = this.#connection;
    [this.#scratch, this.#waiting, this.#waitingBytes] = [undefined, [], 0];
    if (snapshot.bytes.length + lengthOf(snapshot.blocks) <= SMALL.bytes) {
      const parts = [...toParts(snapshot)];
      await connection.exclusively(() => this.#accepts(snapshot) && this.#replace(parts, []));
      return;
    }
    // Only the beginning and the end hold the lock. A redaction removes files under it, so it misses none.
    const begun = await connection.exclusively(() => this.#accepts(snapshot) && this.#files.begin());
    if (!begun) return;
    let isSaved = false;
    try {
      const { manifest, paths } = await this.#files.fill(begun, snapshot);
      const parts = [...toParts({ ...snapshot, bytes: manifest, blocks: [] })];
      isSaved = await connection.exclusively(
        () => this.#accepts(snapshot) && paths.every(existsSync) && this.#replace(parts, paths),
      );
    } catch (error) {
      // With its files gone, another snapshot or a redaction has overtaken this one.
      if (existsSync(begun.structure)) throw error;
    } finally {
      if (!isSaved) for (const path of [begun.structure, begun.shelf.path]) rmSync(path, { force: true });
    }
  }

  setAside(blocks: readonly Block[]): void {
    for (const block of blocks) this.#waiting.push(block);
    this.#waitingBytes += lengthOf(blocks);
    if (this.#waitingBytes <= SMALL.bytes) return;
    const waiting = this.#waiting;
    [this.#waiting, this.#waitingBytes] = [[], 0];
    this.#scratch ??= this.#files.scratch();
    this.#scratch.take(waiting);
  }

  #accepts(position: Position): boolean {
    const { scrubbed } = progressOf(this.#connection, this.#row.ledger);
    return has(this.#connection, this.#row, position) && position.seq >= scrubbed;
  }

  #replace(parts: readonly SnapshotPart[], paths: readonly string[]): true {
    const { ledger } = this.#row;
    this.#connection.sql("DELETE FROM snapshots WHERE ledger = ?").run(ledger);
    const insert = this.#connection.sql("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)");
    for (const { part, seq, checksum, bytes } of parts) insert.run(ledger, part, seq, checksum, bytes);
    this.#files.removeAllBut(paths);
    return true;
  }
}
