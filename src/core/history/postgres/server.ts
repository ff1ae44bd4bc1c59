import type pg from "pg";
import { messageOf, NOTHING_WRITTEN, RelianceError, refuse } from "../../model/errors.js";
import { closed, Interrupted } from "../faults.js";
import type { Pool } from "../store.js";
import { SILENCE_MS, unlessSilent } from "./silence.js";

/** Runs SQL on one connection. Given several statements, it returns the rows of the last. */
export type Query = <Row = unknown>(text: string, values?: unknown[], silenceMs?: number) => Promise<Row[]>;

type RunStatement = (statement: pg.QueryConfig, silenceMs?: number) => Promise<pg.QueryResult>;

/** A lost connection, a shutdown or start-up, no free connection, a serialization failure, a session timed out. */
const PASSING = /^(08|57P0[1235]|53300|40001|40P01|25P03)/;
const DISK_FULL = "53100";
const LOCK_TIMEOUT = "55P03";

// At this level each statement sees all that was committed before it, and so before a lock was granted. A wait for
// a lock ends early and begins again, since it could not otherwise be told from silence.
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = ${SILENCE_MS / 2}`;
/** The server says nothing while a statement is on its way there, which gets this much more time. */
const UPLOAD_BYTES_PER_MS = 500;

/** How many replies each pool has brought. While they come, a wait for one of its connections is no silence. */
const replies = new WeakMap<pg.Pool, number>();

/** Whether each connection leads to a server process of its own. A pooler makes up the process id that it announces. */
const isDirect = new WeakMap<pg.PoolClient, boolean>();

export function ignore(): void {}

/** No message holds the URL, and so none holds its password. */
function failure(cause: unknown): RelianceError {
  if (cause instanceof Interrupted) return cause;
  const { severity, code = "" } = cause as Partial<pg.DatabaseError>;
  const reason = messageOf(cause) || code;
  if (!severity || PASSING.test(code)) return new Interrupted(`PostgreSQL cannot be reached: ${reason}.`, { cause });
  const trouble = code === DISK_FULL ? "cannot grow, because its disk is full" : `refused: ${reason}`;
  return new RelianceError("storage", `PostgreSQL ${trouble}.`, { outcome: NOTHING_WRITTEN, cause });
}

function queryBy(run: RunStatement): Query {
  return async (text, values, silenceMs) => [await run({ text, values }, silenceMs)].flat().at(-1)?.rows ?? [];
}

async function inTransaction<T>(query: Query, work: (query: Query) => Promise<T>): Promise<T> {
  const unsent = [`${BEGIN};`];
  try {
    const value = await work(async (text, values, silenceMs) => {
      // The `BEGIN` travels with the first statement, unless that has parameters.
      if (values && unsent.length > 0) await query(unsent.splice(0).join());
      return query(unsent.splice(0).join() + text, values, silenceMs);
    });
    await query("COMMIT");
    return value;
  } catch (error) {
    await query("ROLLBACK").catch(ignore);
    throw error;
  }
}

/** With `binary: true`, `pg` garbles numbers and bytes, and no option of a statement turns that off. */
function queryAsText(client: pg.PoolClient, statement: pg.QueryConfig): Promise<pg.QueryResult> {
  const { binary } = Object(client);
  try {
    return Object.assign(client, { binary: false }).query(statement);
  } finally {
    Object.assign(client, { binary });
  }
}

function uploadMs(values: readonly unknown[] = []): number {
  const bytes = values.reduce((sum: number, value) => sum + (Object(value).length ?? 0), 0);
  return Math.floor(bytes / UPLOAD_BYTES_PER_MS / 1000) * 1000;
}

export async function loadDriver(): Promise<typeof pg> {
  try {
    return (await import("pg")).default;
  } catch (cause) {
    if (!(cause as NodeJS.ErrnoException).code?.endsWith("MODULE_NOT_FOUND")) throw cause;
    throw new RelianceError("storage", 'A PostgreSQL ledger needs the package "pg".', {
      advice: "Run: npm install pg",
      cause,
    });
  }
}

function ownPool({ Pool }: typeof pg, url: string): pg.Pool {
  // With one of these unescaped, part of the password would be read as the host or the database, and be quoted back.
  if (/^[^/]+\/\/[^/?#@]*(?::[^/?#@]*[?#]|\/)[^@?]*@/.test(url) || url.includes("#")) {
    refuse("invalid", "The URL cannot be read.", "Write / ? # and @ in a password as %2F %3F %23 and %40.");
  }
  return new Pool({
    connectionString: url,
    fallback_application_name: "reliance-graph",
    max: 3,
    allowExitOnIdle: true,
    // Later than our own notice of the silence. This one frees the pool's place.
    connectionTimeoutMillis: SILENCE_MS + 500,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
}

/** A pool of connections, whose errors are ours. */
export class Server {
  readonly driver: typeof pg;
  readonly pool: pg.Pool;
  readonly #isShared: boolean;
  /** The driver would give a `bigint` as a string. Ours are positions and checksums, which a number holds. */
  readonly #types: pg.CustomTypesConfig;
  #closing?: Promise<void>;

  constructor(driver: typeof pg, url: string, shared?: Pool) {
    this.driver = driver;
    this.pool = (shared as pg.Pool | undefined) ?? ownPool(driver, url);
    this.#isShared = shared !== undefined;
    const { builtins, getTypeParser } = driver.types;
    this.#types = { getTypeParser: (id: number) => (id === builtins.INT8 ? Number : getTypeParser(id)) };
    // The pool drops an idle connection that fails, but an error that nobody hears ends the process.
    if (!this.pool.listeners("error").includes(ignore)) this.pool.on("error", ignore);
  }

  readonly query: Query = (text, values, silenceMs) => this.#lend((run) => queryBy(run)(text, values, silenceMs));

  /**
   * How many rows a frequent statement changed. Its name saves planning it, which is half its cost, and is dropped
   * behind a pooler such as PgBouncer, where it may run on a connection that never prepared it.
   */
  count({ name, ...unnamed }: pg.QueryConfig): Promise<number | null> {
    return this.#lend(async (run, client) => {
      if (!isDirect.has(client)) {
        const [{ pid }] = await queryBy(run)<{ pid: number }>("SELECT pg_backend_pid() AS pid");
        isDirect.set(client, pid === Object(client).processID);
      }
      return (await run(isDirect.get(client) ? { name, ...unnamed } : unnamed)).rowCount;
    });
  }

  /** Runs `work` in a transaction, and again for as long as a lock is in its way. */
  async transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await this.#lend((run) => inTransaction(queryBy(run), work));
      } catch (error) {
        if (Object((error as Error).cause).code !== LOCK_TIMEOUT) throw error;
      }
    }
  }

  close(): Promise<void> {
    this.#closing ??= this.#isShared ? Promise.resolve() : this.pool.end();
    return this.#closing;
  }

  /** Lends one connection. If a statement on it fails, it is closed, since nobody knows what state it is in. */
  async #lend<T>(work: (run: RunStatement, client: pg.PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    const heard = (): unknown => Object(client.connection?.stream).bytesRead;
    let broken: RelianceError | undefined;
    client.on("error", ignore);
    try {
      return await work(async (statement, silenceMs = SILENCE_MS) => {
        if (broken) throw broken;
        try {
          const reply = queryAsText(client, { types: this.#types, ...statement });
          const result = await unlessSilent(reply, heard, silenceMs + uploadMs(statement.values));
          replies.set(this.pool, (replies.get(this.pool) ?? 0) + 1);
          return result;
        } catch (error) {
          broken = failure(error);
          throw broken;
        }
      }, client);
    } finally {
      if (!broken) client.off("error", ignore);
      client.release(broken !== undefined);
    }
  }

  async #connect(): Promise<pg.PoolClient> {
    if (this.#closing) throw closed();
    if (this.pool.ending) throw new RelianceError("storage", "The ledger's pool has been ended.");
    const isAtHand = this.pool.idleCount > this.pool.waitingCount;
    const connecting = (async () => this.pool.connect())();
    try {
      if (isAtHand) return await connecting;
      return await unlessSilent(connecting, () => replies.get(this.pool), SILENCE_MS);
    } catch (error) {
      connecting.then((late) => late.release(), ignore);
      if (error instanceof TypeError || error instanceof URIError) refuse("invalid", "The URL cannot be read.");
      throw failure(error);
    }
  }
}
