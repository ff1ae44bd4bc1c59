import type pg from "pg";
import { messageOf, RelianceError, refuse } from "../../model/errors.js";
import { closed } from "../faults.js";
import { Interrupted } from "../store.js";
import type { Pool } from "./pool.js";

/** Runs SQL on one connection. Given several statements, it returns the rows of the last. */
export type Query = <Row = unknown>(text: string, values?: unknown[]) => Promise<Row[]>;

type Run = (statement: pg.QueryConfig) => Promise<pg.QueryResult>;

/** A lost connection, a shutdown or start-up, no free connection, a serialization failure, a session timed out. */
const PASSING = /^(08|57P0[1235]|53300|40001|40P01|25P03)/;
const DISK_FULL = "53100";

export function ignore(): void {}

/** No message holds the URL, and so none holds its password. */
function failure(cause: unknown): RelianceError {
  const { severity, code = "" } = cause as Partial<pg.DatabaseError>;
  const reason = messageOf(cause) || code;
  if (!severity || PASSING.test(code)) return new Interrupted(`PostgreSQL cannot be reached: ${reason}.`, { cause });
  const trouble = code === DISK_FULL ? "cannot grow, because its disk is full" : `refused: ${reason}`;
  return new RelianceError("storage", `PostgreSQL ${trouble}. Nothing was written.`, { cause });
}

function queryBy(run: Run): Query {
  return async (text, values) => [await run({ text, values })].flat().at(-1)?.rows ?? [];
}

async function loadDriver(): Promise<typeof pg> {
  try {
    return (await import("pg")).default;
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new RelianceError("storage", 'A PostgreSQL ledger needs the package "pg". Run: npm install pg', { cause });
  }
}

function ownPool({ Pool }: typeof pg, url: string): pg.Pool {
  // With one of these unescaped, part of the password would be read as the host or the database, and be quoted back.
  if (/^[^/]+\/\/[^/?#@]*(?::[^/?#@]*[?#]|\/)[^@?]*@/.test(url) || url.includes("#")) {
    refuse("invalid", "The URL cannot be read. Write / ? # and @ in a password as %2F %3F %23 and %40.");
  }
  return new Pool({
    connectionString: url,
    fallback_application_name: "reliance-graph",
    max: 3,
    allowExitOnIdle: true,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
}

/** A pool of connections, whose errors are ours. */
export class Server {
  readonly driver: typeof pg;
  readonly pool: pg.Pool;
  readonly #isShared: boolean;
  #closing?: Promise<void>;

  private constructor(driver: typeof pg, url: string, shared?: Pool) {
    this.driver = driver;
    this.pool = (shared as pg.Pool | undefined) ?? ownPool(driver, url);
    this.#isShared = shared !== undefined;
    // The pool drops an idle connection that fails, but an error that nobody hears ends the process.
    if (!this.pool.listeners("error").includes(ignore)) this.pool.on("error", ignore);
  }

  static async at(url: string, shared?: Pool): Promise<Server> {
    return new Server(await loadDriver(), url, shared);
  }

  readonly query: Query = (text, values) => this.#lend((run) => queryBy(run)(text, values));

  /** How many rows a statement changed. */
  async count(statement: pg.QueryConfig): Promise<number | null> {
    return (await this.#lend((run) => run(statement))).rowCount;
  }

  /** Runs `first` and then `work` in a transaction. `first` travels with the `BEGIN`, and `work` gets its rows. */
  transaction<Row, T = void>(first: string, work: (query: Query, rows: Row[]) => Promise<T>): Promise<T> {
    return this.#lend(async (run) => {
      const query = queryBy(run);
      try {
        // At this level each statement sees all that was committed before it, and so before a lock was granted.
        const value = await work(query, await query<Row>(`BEGIN ISOLATION LEVEL READ COMMITTED; ${first}`));
        await query("COMMIT");
        return value;
      } catch (error) {
        await query("ROLLBACK").catch(ignore);
        throw error;
      }
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#isShared ? Promise.resolve() : this.pool.end();
    return this.#closing;
  }

  /** Lends one connection. If a statement on it fails, it is closed, since nobody knows what state it is in. */
  async #lend<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    let isBroken = false;
    client.on("error", ignore);
    try {
      return await work((statement) =>
        client.query(statement).catch((error) => {
          isBroken = true;
          throw failure(error);
        }),
      );
    } finally {
      if (!isBroken) client.off("error", ignore);
      client.release(isBroken);
    }
  }

  async #connect(): Promise<pg.PoolClient> {
    if (this.#closing) throw closed();
    if (this.pool.ending) throw new RelianceError("storage", "The ledger's pool has been ended.");
    try {
      return await this.pool.connect();
    } catch (error) {
      if (error instanceof TypeError || error instanceof URIError) refuse("invalid", "The URL cannot be read.");
      throw failure(error);
    }
  }
}
