import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { messageOf, RelianceError } from "../../model/errors.js";
import { literal } from "../../model/wording.js";
import { MEMORY } from "../../platform/location.js";
import { closed } from "../faults.js";

const PATIENCE_MS = 10 * 60_000;

const TROUBLES: Readonly<Record<string, string>> = {
  SQLITE_NOTADB: "is not a ledger. It was left as it is.",
  SQLITE_FULL: "cannot grow, because the disk is full. Nothing was written.",
  SQLITE_CORRUPT: "is damaged. Restore it from a backup or an export.",
  SQLITE_READONLY: "is read-only. Nothing was written.",
  SQLITE_CANTOPEN: "cannot be opened. Check that it is a file, and that you may write to it and to its folder.",
  SQLITE_IOERR: "could not be read or written. The disk may be full or failing. Nothing was written.",
  SQLITE_BUSY: "has been locked by another program for ten minutes. Nothing was written.",
};

/** SQLite's primary code for an error, such as `SQLITE_BUSY`. */
function codeOf(error: unknown): string | undefined {
  return error instanceof Database.SqliteError ? error.code.split("_", 2).join("_") : undefined;
}

function failure(path: string, cause: unknown): RelianceError {
  const trouble = TROUBLES[codeOf(cause) ?? ""] ?? `cannot be used: ${messageOf(cause)}.`;
  return new RelianceError("storage", `${literal(path)} ${trouble}`, { cause });
}

/** SQLite gives its side files the mode of this one. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    // SQLite would take a file of one byte for an empty one, and write over it.
    if (statSync(path).size === 1) throw new Database.SqliteError("file is not a database", "SQLITE_NOTADB");
  }
}

/** One connection, whose waits leave the event loop free, and whose errors are ours. */
export class Connection {
  readonly path: string;
  readonly db: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  constructor(path: string) {
    this.path = path;
    try {
      if (path !== MEMORY) createPrivately(path);
      this.db = new Database(path, { timeout: 0 });
    } catch (error) {
      throw failure(path, error);
    }
  }

  sql<Result = unknown>(source: string): Database.Statement<unknown[], Result> {
    if (!this.#statements.has(source)) this.#statements.set(source, this.db.prepare(source));
    return this.#statements.get(source) as Database.Statement<unknown[], Result>;
  }

  /** Runs `work`, and again for as long as another connection is in its way. */
  async patiently<T>(work: () => T): Promise<T> {
    for (let waitedMs = 0; ; ) {
      if (!this.db.open) throw closed();
      try {
        return work();
      } catch (error) {
        if (!codeOf(error)) throw error;
        if (codeOf(error) !== "SQLITE_BUSY" || waitedMs > PATIENCE_MS) throw failure(this.path, error);
      }
      // Short and random: with longer and longer pauses, whoever had waited longest would be served last.
      const pauseMs = 1 + Math.random() * (waitedMs < 5000 ? 4 : 20);
      await sleep(pauseMs);
      waitedMs += pauseMs;
    }
  }

  /** Runs `work` under the write lock and commits, all in one tick. `undo` runs in that tick if it fails. */
  exclusively<T>(work: () => T, undo?: () => void): Promise<T> {
    return this.patiently(() => {
      this.sql("BEGIN IMMEDIATE").run();
      try {
        const value = work();
        this.sql("COMMIT").run();
        return value;
      } catch (error) {
        undo?.();
        if (this.db.inTransaction) this.sql("ROLLBACK").run();
        throw error;
      }
    });
  }

  /** Like `exclusively`, for work that awaits. Nothing else may use the connection meanwhile. */
  async exclusivelyAwaiting(work: () => Promise<void>): Promise<void> {
    await this.patiently(() => this.sql("BEGIN IMMEDIATE").run());
    try {
      await work();
      await this.patiently(() => this.sql("COMMIT").run());
    } finally {
      if (this.db.inTransaction) this.sql("ROLLBACK").run();
    }
  }
}
