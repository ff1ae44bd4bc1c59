import { existsSync, rmSync } from "node:fs";
import { type Block, lengthOf } from "../../platform/block.js";
import { SNAPSHOTS_ENDING } from "../../platform/location.js";
import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Snapshot, Snapshots } from "../store.js";
import type { BlockFile } from "./block-file.js";
import type { Connection } from "./connection.js";
import { isCacheable, type NamedRow } from "./schema.js";
import { isManifest, readFiles, writeFiles } from "./snapshot-files.js";
import { newSnapshotFile, removeSnapshotFiles } from "./snapshot-folder.js";

/** Up to this size a snapshot is kept in the database. Of a larger one it keeps a manifest, and the rest is in files. */
export const SMALL = { bytes: 4 << 20 };

const PARTS = "SELECT seq, part, checksum, bytes FROM snapshots WHERE ledger = ? ORDER BY part";
const DROP = "DELETE FROM snapshots WHERE ledger = ?";

export function dropSnapshot(connection: Connection, ledger: number): void {
  connection.sql(DROP).run(ledger);
  if (connection.realPath) removeSnapshotFiles(connection.realPath, `${ledger}-`);
}

export function sqliteSnapshots(connection: Connection, row: NamedRow, database: string): Snapshots {
  const { ledger } = row;
  const newFile = (kind: string): BlockFile => newSnapshotFile(database, ledger, kind);
  /** The blocks that were set aside since the last snapshot, of which the latest wait until they are worth a write. */
  let aside: { scratch?: BlockFile; waiting: Block[]; bytes: number } = { waiting: [], bytes: 0 };

  function replace(snapshot: Snapshot, paths: readonly string[] = []): Promise<boolean> {
    return connection.exclusively(() => {
      if (!isCacheable(connection, row, snapshot) || !paths.every(existsSync)) return false;
      connection.sql(DROP).run(ledger);
      const insert = connection.sql("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)");
      for (const { part, seq, checksum, bytes } of toParts(snapshot)) insert.run(ledger, part, seq, checksum, bytes);
      removeSnapshotFiles(database, `${ledger}-`, paths);
      return true;
    });
  }

  async function saveInFiles(snapshot: Snapshot): Promise<void> {
    // The files are made under the lock and filled outside it. A redaction removes files under it, so it misses none.
    const [structure, content] = await connection.exclusively((): BlockFile[] =>
      isCacheable(connection, row, snapshot) ? [newFile("structure"), newFile("content")] : [],
    );
    if (!structure) return;
    let isSaved = false;
    try {
      const { bytes, paths } = await writeFiles(snapshot, structure, content);
      isSaved = await replace({ ...snapshot, bytes, blocks: [] }, paths);
    } finally {
      if (!isSaved) for (const { path } of [structure, content]) rmSync(path, { force: true });
    }
  }

  return {
    async load(onDemand) {
      // A newer snapshot may take its place between the reading of its row and the opening of its files.
      for (let tries = 0; tries < 3; tries++) {
        const saved = await connection.patiently(() => fromParts(connection.sql<SnapshotPart>(PARTS).all(ledger)));
        if (!saved || !isManifest(saved.bytes)) return saved;
        try {
          return { ...saved, ...(await readFiles(database + SNAPSHOTS_ENDING, saved.bytes, onDemand)) };
        } catch (error) {
          if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
        }
      }
      return undefined;
    },
    async save(snapshot) {
      aside = { waiting: [], bytes: 0 };
      await (snapshot.bytes.length + lengthOf(snapshot.blocks) <= SMALL.bytes ? replace : saveInFiles)(snapshot);
    },
    setAside(blocks) {
      for (const block of blocks) aside.waiting.push(block);
      aside.bytes += lengthOf(blocks);
      if (aside.bytes <= SMALL.bytes) return;
      const waiting = aside.waiting.splice(0);
      aside.bytes = 0;
      aside.scratch ??= newFile("scratch");
      // With no name, it goes with its process.
      rmSync(aside.scratch.path, { force: true });
      aside.scratch.take(waiting);
    },
  };
}
