import { existsSync, rmSync } from "node:fs";
import { type Block, lengthOf } from "../../platform/block.js";
import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Snapshot, Snapshots } from "../store.js";
import type { BlockFile } from "./block-file.js";
import type { Connection } from "./connection.js";
import { isCacheable, type NamedRow } from "./schema.js";
import { isManifest, removeSnapshotFiles, SnapshotFiles } from "./snapshot-files.js";

/** Up to this size a snapshot is kept in the database, and read whole. */
export const SMALL = { bytes: 4 << 20 };

const PARTS = "SELECT seq, part, checksum, bytes FROM snapshots WHERE ledger = ? ORDER BY part";

export class SqliteSnapshots implements Snapshots {
  readonly #connection: Connection;
  readonly #row: NamedRow;
  readonly #files: SnapshotFiles;
  #scratch?: BlockFile;
  #waiting: Block[] = [];
  #waitingBytes = 0;

  constructor(connection: Connection, row: NamedRow, realPath: string) {
    this.#connection = connection;
    this.#row = row;
    this.#files = new SnapshotFiles(realPath, row.ledger);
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
    const isWanted = () => isCacheable(connection, this.#row, snapshot);
    [this.#scratch, this.#waiting, this.#waitingBytes] = [undefined, [], 0];
    if (snapshot.bytes.length + lengthOf(snapshot.blocks) <= SMALL.bytes) {
      const parts = [...toParts(snapshot)];
      await connection.exclusively(() => isWanted() && this.#replace(parts, []));
      return;
    }
    // Only the beginning and the end hold the lock. A redaction removes files under it, so it misses none.
    const begun = await connection.exclusively(() => isWanted() && this.#files.begin());
    if (!begun) return;
    let isSaved = false;
    try {
      const { manifest, paths } = await this.#files.fill(begun, snapshot);
      const parts = [...toParts({ ...snapshot, bytes: manifest, blocks: [] })];
      isSaved = await connection.exclusively(
        () => isWanted() && paths.every(existsSync) && this.#replace(parts, paths),
      );
    } catch (error) {
      // With its files gone, another snapshot or a redaction has overtaken this one.
      if (existsSync(begun.structure)) throw error;
    } finally {
      if (!isSaved) for (const path of [begun.structure, begun.content.path]) rmSync(path, { force: true });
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

  #replace(parts: readonly SnapshotPart[], paths: readonly string[]): true {
    const { ledger } = this.#row;
    const insert = this.#connection.sql("REPLACE INTO snapshots VALUES (?, ?, ?, ?, ?)");
    for (const { part, seq, checksum, bytes } of parts) insert.run(ledger, part, seq, checksum, bytes);
    dropSnapshot(this.#connection, ledger, parts.length, paths);
    return true;
  }
}

/** Removes a ledger's snapshot, but for its first parts and the files that those name. */
export function dropSnapshot(
  connection: Connection,
  ledger: number,
  keptParts = 0,
  keptPaths?: readonly string[],
): void {
  connection.sql("DELETE FROM snapshots WHERE ledger = ? AND part >= ?").run(ledger, keptParts);
  if (connection.realPath) removeSnapshotFiles(connection.realPath, `${ledger}-`, keptPaths);
}
