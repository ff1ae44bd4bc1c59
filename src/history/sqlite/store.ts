import Database from "better-sqlite3";
import { messageOf, RelianceError } from "../../model/errors.js";
import type { Transaction } from "../../model/events.js";
import type { Clock } from "../../platform/clock.js";
import { MEMORY } from "../../platform/location.js";
import { replaced } from "../faults.js";
import { fromRows, type Row, readPages, scrubRow, toRows } from "../rows.js";
import type { Index, Pending, Range, Scrub, Store, Turn } from "../store.js";
import { dropCaches, indexOf, snapshotsOf } from "./caches.js";
import { Connection } from "./connection.js";
import { type LedgerRow, ledgerNamed, prepare, putRow } from "./schema.js";

const ROWS = "SELECT seq, part, parts, format, checksum, body FROM history WHERE ledger = ?";
const NEWS = `${ROWS} AND seq > ? ORDER BY seq, part`;
const PAGE_LENGTH = 4 << 20;
const POLL_MS = 50;

class SqliteStore implements Store {
  readonly identity: string;
  readonly index: Index;
  readonly snapshots: Store["snapshots"];
  readonly #connection: Connection;
  readonly #ledger: number;
  readonly #clock: Clock;

  constructor(connection: Connection, { ledger, identity }: LedgerRow, clock: Clock) {
    this.identity = identity;
    this.index = indexOf(connection, ledger);
    this.snapshots = connection.path === MEMORY ? undefined : snapshotsOf(connection, ledger);
    this.#connection = connection;
    this.#ledger = ledger;
    this.#clock = clock;
  }

  read(range: Range): AsyncIterable<Transaction> {
    const { upTo = Number.MAX_SAFE_INTEGER, mentioning } = range;
    const query = `${ROWS} AND (seq, part) > (?, ?) AND seq <= ? AND instr(body, ?) ORDER BY seq, part`;
    const needle = mentioning === undefined ? "" : JSON.stringify(mentioning);
    return readPages(range, ({ seq, part }) =>
      this.#connection.patiently(() => {
        const page: Row[] = [];
        let length = 0;
        for (const row of this.#connection.sql<Row>(query).iterate(this.#ledger, seq, part, upTo, needle)) {
          page.push(row);
          length += row.body.length;
          if (length > PAGE_LENGTH) break;
        }
        this.#checkIdentity(seq - 1);
        return page;
      }),
    );
  }

  async write(turn: Turn): Promise<void> {
    const connection = this.#connection;
    let pending: Pending | undefined;
    const append = (): void => {
      const after = turn.position();
      this.#checkIdentity(after);
      const news = connection.sql<Row>(NEWS).all(this.#ledger, after);
      pending = turn.decide(fromRows(news, after), this.#clock.now());
      if (!pending) return;
      if (pending.scrub) this.#scrub(pending.scrub, pending.transaction.seq);
      for (const row of toRows(pending.transaction)) putRow(connection, "INSERT", this.#ledger, row);
    };
    await connection.exclusively(append, () => {
      pending?.withdraw();
      pending = undefined;
    });
    if (!pending?.scrub) return;
    // The commit stands even if this fails. The writer then finds it among the news.
    pending.withdraw();
    await this.#wipeFreePages().catch((error) => {
      const left = "The redaction is recorded, but old copies may remain in the file's free pages";
      throw new RelianceError("storage", `${left} (${messageOf(error.cause ?? error)}). Redact it again.`, {
        cause: error,
      });
    });
  }

  watch(wake: () => void): () => void {
    const timer = this.#connection.path === MEMORY ? undefined : setInterval(wake, POLL_MS);
    return () => clearInterval(timer);
  }

  async close(): Promise<void> {
    this.#connection.db.close();
  }

  /** Only an empty ledger can be imported into, so only a reader at the start need ask. */
  #checkIdentity(after: number): void {
    if (after > 0) return;
    const query = this.#connection.sql("SELECT 1 FROM ledgers WHERE ledger = ? AND identity = ?");
    if (!query.get(this.#ledger, this.identity)) throw replaced();
  }

  #scrub(scrub: Scrub, seq: number): void {
    const mentions = this.#connection.sql<Row>(`${ROWS} AND instr(body, ?)`);
    for (const row of mentions.all(this.#ledger, JSON.stringify(scrub.mentioning))) {
      putRow(this.#connection, "REPLACE", this.#ledger, scrubRow(row, scrub));
    }
    dropCaches(this.#connection, this.#ledger, seq);
  }

  /** Old copies lie in free pages and in the write-ahead log. */
  async #wipeFreePages(): Promise<void> {
    const connection = this.#connection;
    await connection.patiently(() => connection.db.exec("VACUUM"));
    await connection.patiently(() => {
      const busy = connection.db.pragma("wal_checkpoint(TRUNCATE)", { simple: true });
      if (busy) throw new Database.SqliteError("a reader holds the log", "SQLITE_BUSY");
    });
  }
}

export interface SqliteOptions {
  readonly name: string;
  readonly synchronous: "full" | "normal" | "off";
  readonly clock: Clock;
}

export async function storeOn(connection: Connection, { name, synchronous, clock }: SqliteOptions): Promise<Store> {
  await prepare(connection, synchronous);
  return new SqliteStore(connection, await ledgerNamed(connection, name), clock);
}

/** A ledger in a file, or in memory. */
export async function openSqlite(path: string, options: SqliteOptions): Promise<Store> {
  const connection = new Connection(path);
  try {
    return await storeOn(connection, options);
  } catch (error) {
    connection.db.close();
    throw error;
  }
}
