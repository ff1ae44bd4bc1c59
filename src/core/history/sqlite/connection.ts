import { mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getOrMake } from "../../model/collections.js";
import { type ErrorParts, messageOf, NOTHING_WRITTEN, RelianceError } from "../../model/errors.js";
import { literal } from "../../model/wording.js";
import { keepOutOfGit } from "../../platform/ignore-file.js";
import { MEMORY } from "../../platform/location.js";
import { closed, deleted, type Replaced } from "../faults.js";
import { sqliteDriver } from "./drivers/choose.js";
import type { ResultCode, Sqlite, SqliteStatement } from "./drivers/driver.js";

const PATIENCE_MS = 10 * 60_000;

const outcome = NOTHING_WRITTEN;
const FAILURES: Readonly<Partial<Record<ResultCode, [problem: string, ErrorParts]>>> = {
  NOTADB: ["is not a ledger", { outcome: "It was left as it is." }],
  FULL: ["cannot grow, because the disk is full", { outcome }],
  CORRUPT: ["is damaged", { advice: "Restore it from a backup or an export." }],
  READONLY: ["is read-only", { outcome }],
  CANTOPEN: [
    "cannot be opened",
    { advice: "Check that it is a file, and that you may write to it and to its folder." },
  ],
  IOERR: ["could not be read or written. The disk may be full or failing", { outcome }],
  BUSY: ["has been locked by another program for ten minutes", { outcome }],
};

/** A fault that the store has found by itself, under the code that SQLite has for it. */
class FoundFault extends Error {
  constructor(
    readonly code: ResultCode,
    message: string,
  ) {
    super(message);
  }
}

function codeOf(error: unknown): ResultCode | undefined {
  return error instanceof FoundFault ? error.code : sqliteDriver().codeOf(error);
}

function failure(path: string, cause: unknown): RelianceError {
  const [problem, parts] = FAILURES[codeOf(cause) ?? "OTHER"] ?? [`cannot be used: ${messageOf(cause)}`];
  return new RelianceError("storage", `${literal(path)} ${problem}.`, { ...parts, cause });
}

/** SQLite gives its side files the mode of this one. */
function createPrivately(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  keepOutOfGit(path);
  try {
    writeFileSync(path, "", { flag: "wx", mode: 0o600 });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    // SQLite would take a file of one byte for an empty one, and write over it.
    if (statSync(path).size === 1) throw new FoundFault("NOTADB", "file is not a database");
  }
}

function statusOf(path: string): { id?: string; changedMs?: number } {
  try {
    const { dev, ino, mtimeMs } = statSync(path);
    return { id: `${dev} ${ino}`, changedMs: mtimeMs };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return {};
    throw failure(path, error);
  }
}

/** One connection, whose waits leave the event loop free, and whose errors are ours. */
export class Connection {
  readonly path: string;
  /** With links followed, as SQLite follows them for its side files. Absent in memory. */
  readonly realPath?: string;
  readonly db: Sqlite;
  readonly #statements = new Map<string, SqliteStatement>();
  /** The files that were opened. SQLite would go on writing to them after they had lost their names. */
  #file?: ReturnType<typeof statusOf>;
  #log?: { readonly path: string; readonly id?: string };
  #replaced?: Replaced;

  constructor(path: string) {
    // First, so that a faulty install is not blamed on the file, and leaves no empty one behind.
    const driver = sqliteDriver();
    this.path = path;
    try {
      if (path !== MEMORY) createPrivately(path);
      this.db = driver.open(path);
      if (path !== MEMORY) [this.realPath, this.#file] = [realpathSync(path), statusOf(path)];
    } catch (error) {
      throw failure(path, error);
    }
  }

  sql<Result = unknown>(source: string): SqliteStatement<Result> {
    return getOrMake(this.#statements, source, () => this.db.prepare(source)) as SqliteStatement<Result>;
  }

  /** Runs `work`, and again for as long as another connection is in its way. */
  async patiently<T>(work: () => T): Promise<T> {
    for (let waitedMs = 0; ; ) {
      if (!this.db.open) throw this.#replaced ?? closed();
      this.#checkFiles();
      try {
        return work();
      } catch (error) {
        if (!codeOf(error)) throw error;
        if (codeOf(error) !== "BUSY" || waitedMs > PATIENCE_MS) throw failure(this.path, error);
      }
      // Short and random: with longer and longer pauses, whoever had waited longest would be served last.
      const pauseMs = 1 + Math.random() * (waitedMs < 5000 ? 4 : 20);
      await sleep(pauseMs);
      waitedMs += pauseMs;
    }
  }

  /** Like `patiently`, where all that `work` reads is from one moment. */
  consistently<T>(work: () => T): Promise<T> {
    return this.patiently(() => this.#transact("BEGIN", work));
  }

  /** Runs `work` under the write lock and commits, all in one tick. `undo` runs in that tick if it fails. */
  exclusively<T>(work: () => T, undo?: () => void): Promise<T> {
    return this.patiently(() => this.#transact("BEGIN IMMEDIATE", work, undo));
  }

  /** Like `exclusively`, in memory, where nobody else can write. Work of several statements must `BEGIN` by itself. */
  alone<T>(work: () => T, undo?: () => void): Promise<T> {
    return this.patiently(() => this.#transact(undefined, work, undo));
  }

  /** Like `exclusively`, for work that awaits. Nothing else may use the connection meanwhile. */
  async exclusivelyAwaiting(work: () => Promise<void>): Promise<void> {
    await this.patiently(() => this.sql("BEGIN IMMEDIATE").run());
    try {
      await work();
      await this.patiently(() => this.sql("COMMIT").run());
    } finally {
      if (this.db.open && this.db.inTransaction) this.sql("ROLLBACK").run();
    }
  }

  /** Old copies of what was removed lie in free pages and in the write-ahead log. `done` is what stands if this fails. */
  async wipeFreePages(done: string, advice: string): Promise<void> {
    try {
      await this.patiently(() => this.db.exec("VACUUM"));
      await this.patiently(() => {
        const [{ busy }] = this.sql<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)").all();
        if (busy) throw new FoundFault("BUSY", "a reader holds the log");
      });
    } catch (cause) {
      const problem = `${done}, but copies may remain in the file's free pages (${messageOf(Object(cause).cause ?? cause)}).`;
      throw new RelianceError("storage", problem, { advice, cause });
    }
  }

  /** Remembers the write-ahead log, which the first read opens. */
  noteLog(): void {
    if (!this.#file) return;
    this.db.exec("PRAGMA schema_version");
    const path = `${this.realPath}-wal`;
    this.#log = { path, id: statusOf(path).id };
  }

  close(): void {
    try {
      if (this.db.open) this.#checkFiles();
    } catch {
      // Closing is the right answer to whatever it found.
    }
    this.db.close();
  }

  #transact<T>(begin: string | undefined, work: () => T, undo?: () => void): T {
    if (begin) this.sql(begin).run();
    try {
      const value = work();
      if (begin || this.db.inTransaction) this.sql("COMMIT").run();
      return value;
    } catch (error) {
      undo?.();
      if (this.db.inTransaction) this.sql("ROLLBACK").run();
      throw error;
    }
  }

  #checkFiles(): void {
    if (!this.#file) return;
    const file = statusOf(this.path);
    const isSameFile = file.id === this.#file.id;
    if (isSameFile && (!this.#log || statusOf(this.#log.path).id === this.#log.id)) {
      // SQLite trusts its cache until the log changes, and so would not notice a backup copied over the file.
      if (file.changedMs !== this.#file.changedMs) this.db.exec("PRAGMA shrink_memory");
      this.#file = file;
      return;
    }
    this.#replaced = deleted(`${literal(this.path)} was deleted, moved or replaced`);
    if (isSameFile) this.#closeWithoutCheckpoint();
    else this.db.close();
    throw this.#replaced;
  }

  /** The last connection to close writes its log into the file, which is another's now. One that only reads cannot. */
  #closeWithoutCheckpoint(): void {
    const last = sqliteDriver().open(this.path, { readOnly: true });
    try {
      last.exec("PRAGMA schema_version");
    } catch {
      // It has its lock on the file even if it cannot make sense of the log.
    }
    this.db.close();
    last.close();
  }
}
