import { setTimeout as sleep } from "node:timers/promises";
import type pg from "pg";
import type { Landmarks, LedgerRow } from "../landmarks.js";
import { isAt } from "../position.js";
import type { Watcher } from "../store.js";
import { headOf, landmarksOf } from "./schema.js";
import { ignore, type Server } from "./server.js";

const CHANNEL = "reliance";
/** The first write is announced at once. While more keep coming, the gap between notices grows. */
const GAP_MS = { least: 20, most: 250 };
/** A writer can die between its commit and its notice, and some proxies pass no notices on. */
const POLL_MS = 2000;

/** Tells listeners of commits. `NOTIFY` takes a lock on the whole server, so it comes after the commit, and seldom. */
export class Announcer {
  readonly #send: () => Promise<unknown>;
  #isDue = false;
  #isBusy = false;
  #sending?: Promise<unknown>;

  constructor(server: Server, ledger: number) {
    this.#send = () => server.query(`NOTIFY ${CHANNEL}, '${ledger}'`).catch(ignore);
  }

  announce(): void {
    this.#isDue = true;
    if (!this.#isBusy) void this.#run();
  }

  async flush(): Promise<void> {
    await this.#sending;
    if (!this.#isDue) return;
    this.#isDue = false;
    this.#sending = this.#send();
    await this.#sending;
  }

  async #run(): Promise<void> {
    this.#isBusy = true;
    for (let gapMs = GAP_MS.least; this.#isDue; gapMs = Math.min(gapMs * 2, GAP_MS.most)) {
      await this.flush();
      await sleep(gapMs, undefined, { ref: false });
    }
    this.#isBusy = false;
  }
}

/** The watchers, by their place from 1, whose history ends with the transaction that they have. */
const UP_TO_DATE = `SELECT place::integer, landmarks.*
  FROM unnest($1::integer[], $2::bigint[]) WITH ORDINALITY AS watched (number, reached, place),
    LATERAL (${landmarksOf("number", "reached")}) landmarks
  WHERE ${headOf("number")} = reached`;

/** One listening connection for all the ledgers of a pool. It is outside the pool, which it could otherwise use up. */
class NoticeListener {
  readonly #watchers = new Set<Watcher & LedgerRow>();
  readonly #server: Server;
  #client?: pg.Client;
  #timer?: NodeJS.Timeout;
  #isPolling = false;

  constructor(server: Server) {
    this.#server = server;
  }

  add(watcher: Watcher & LedgerRow): () => void {
    this.#watchers.add(watcher);
    this.#timer ??= setInterval(() => this.#poll(), POLL_MS);
    if (this.#client) watcher.wake();
    else void this.#listen();
    return () => {
      this.#watchers.delete(watcher);
      if (this.#watchers.size > 0) return;
      clearInterval(this.#timer);
      this.#timer = undefined;
      this.#drop(this.#client);
    };
  }

  /** One query for all the ledgers. If it fails, each finds out for itself what is wrong. */
  async #poll(): Promise<void> {
    if (!this.#client) void this.#listen();
    if (this.#isPolling) return;
    this.#isPolling = true;
    const watchers = [...this.#watchers];
    const positions = watchers.map((watcher) => watcher.position());
    const values = [watchers.map(({ ledger }) => ledger), positions.map(({ seq }) => seq)];
    const rows = await this.#server.query<Landmarks & { place: number }>(UP_TO_DATE, values).catch(() => []);
    this.#isPolling = false;
    const found = new Map(rows.map((row) => [row.place - 1, row]));
    for (const [at, watcher] of watchers.entries()) {
      const isUpToDate = found.get(at)?.identity === watcher.identity && isAt(positions[at], found.get(at)?.opening);
      if (!isUpToDate && this.#watchers.has(watcher)) watcher.wake();
    }
  }

  #wake(ledger?: number): void {
    for (const watcher of this.#watchers) if ((ledger ?? watcher.ledger) === watcher.ledger) watcher.wake();
  }

  async #listen(): Promise<void> {
    const client = new this.#server.driver.Client(this.#server.pool.options);
    this.#client = client;
    client.on("error", () => this.#drop(client));
    client.on("notification", ({ payload }) => this.#wake(Number(payload)));
    try {
      await client.connect();
      await client.query(`LISTEN ${CHANNEL}`);
      // For whatever was written while nobody listened.
      this.#wake();
    } catch {
      this.#drop(client);
    }
  }

  #drop(client?: pg.Client): void {
    if (this.#client === client) this.#client = undefined;
    client?.end().catch(ignore);
    // A silent server never answers the goodbye, and that must not keep the process alive.
    Object(client?.connection?.stream).unref?.();
  }
}

const listeners = new WeakMap<pg.Pool, NoticeListener>();

export function watch(server: Server, watcher: Watcher & LedgerRow): () => void {
  const listener = listeners.get(server.pool) ?? new NoticeListener(server);
  listeners.set(server.pool, listener);
  return listener.add(watcher);
}
