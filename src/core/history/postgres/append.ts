import { setTimeout as sleep } from "node:timers/promises";
import { checkLandmarks, type Landmarks, type LedgerRow } from "../landmarks.js";
import { openingOf, type Position } from "../position.js";
import { fromRows, type HistoryRow, needlesOf, rowValues, scrubRow, toRows } from "../rows.js";
import type { Scrub, WriteTurn } from "../store.js";
import { dropServerCaches } from "./caches.js";
import { insertAll, landmarksOf, lockOf } from "./schema.js";
import type { Query, Server } from "./server.js";
import { SLOW_MS } from "./silence.js";

const NOW_MS = "date_part('epoch', clock_timestamp()) * 1000";
/** How far our estimate of the server's clock may be off. */
const SKEW_MS = 250;
/** The estimate is set afresh, by a write under the lock, at least this often. */
const RESET_MS = 10_000;
/** A writer that hangs or is cut off while it holds the lock loses it after this long. */
const HOLD_MS = 60_000;
/** A writer is busy for as long as it begins each write within this time of ending the last. */
const BUSY_MS = 5;
/** How long a busy writer goes on alone while another waits. */
const TURN_MS = 30;

// It adds nothing if someone holds or awaits the lock, if the position is taken, if the clock was misjudged, or if the
// transaction before is not the writer's. Locking that one notices a deletion that committed after this began.
const APPEND = `INSERT INTO reliance_history SELECT $1::integer, $2::bigint, $3, $4, $5, $6, $7
  WHERE abs(${NOW_MS} - $8) < ${SKEW_MS} AND pg_try_advisory_xact_lock(${lockOf("$1")})
  AND EXISTS (SELECT FROM reliance_history WHERE ledger = $1 AND seq = $2 - 1 AND part = 1
    AND starts_with(body, $9) FOR KEY SHARE)
  ON CONFLICT DO NOTHING`;

/** Waits for a ledger's lock. The queue for its next turn is the lock of its number's negative. */
const locking = (ledger: number): string =>
  `SET LOCAL idle_in_transaction_session_timeout = ${HOLD_MS}; SELECT pg_advisory_xact_lock(${lockOf(ledger)});`;

/** Each has the landmarks and the server's time. Unless there is no news, each has a row of history too. */
type NewsRow = HistoryRow & Landmarks & { now: number };

const newsOf = (ledger: number, after: number): string =>
  `WITH landmarks AS MATERIALIZED (${landmarksOf(ledger, after)}) SELECT *, ${NOW_MS} AS now FROM landmarks
    LEFT JOIN reliance_history ON ledger = ${ledger} AND seq > ${after} ORDER BY seq, part`;

/** A transaction that is out of the view again, as rows. */
interface Decided {
  readonly rows: readonly HistoryRow[];
  readonly scrub?: Scrub;
  /** By our estimate of the server's clock. */
  readonly endedAtMs: number;
}

/**
 * Writes to one ledger. A writer that is alone decides on its own view, and commits in one round trip.
 * Otherwise it queues for an advisory lock, which unlike a row's lock is granted in order of arrival.
 *
 * Handing that lock over costs as much as ten writes, so busy writers take turns in runs. One that is overtaken joins
 * a second queue. The writer at its head catches up while the present run lasts, and only then asks for the lock.
 */
export class Appender {
  readonly #server: Server;
  readonly #row: LedgerRow;
  /** The server's clock, less our monotonic one, which the other times here go by. */
  #offsetMs = 0;
  /** Until then a write is first tried without the lock. */
  #aloneUntilMs = 0;
  #busySinceMs = 0;
  #endedAtMs = Number.NEGATIVE_INFINITY;

  constructor(server: Server, row: LedgerRow) {
    this.#server = server;
    this.#row = row;
  }

  /** Whether anything was written. */
  async write(turn: WriteTurn): Promise<boolean> {
    const [startMs, aloneUntilMs, after] = [performance.now(), this.#aloneUntilMs, turn.position()];
    const isBusy = startMs - this.#endedAtMs < BUSY_MS;
    if (!isBusy) this.#busySinceMs = startMs;
    // If this write is cut off, the next must wait for the lock to learn what became of it.
    this.#aloneUntilMs = 0;
    const guess = startMs < aloneUntilMs ? this.#guess(turn) : undefined;
    const isTried = guess?.rows.length === 1 && !guess.scrub;
    if (isTried && (await this.#tryAppend(guess.rows[0], after))) {
      [this.#aloneUntilMs, this.#endedAtMs] = [aloneUntilMs, performance.now()];
      return true;
    }
    const wrote = await this.#server.transaction(async (query) => {
      if (isTried && startMs - this.#busySinceMs > TURN_MS) await this.#awaitTurn(query, turn);
      return this.#writeLocked(query, turn, guess);
    });
    this.#endedAtMs = performance.now();
    if (isBusy || turn.position() === after) this.#aloneUntilMs = this.#endedAtMs + RESET_MS;
    return wrote;
  }

  #nowMs(): number {
    return performance.now() + this.#offsetMs;
  }

  #decide(turn: WriteTurn): Decided | undefined {
    const pending = turn.decide(Math.floor(this.#nowMs()));
    pending?.withdraw();
    return pending && { rows: toRows(pending.transaction), scrub: pending.scrub, endedAtMs: this.#nowMs() };
  }

  #guess(turn: WriteTurn): Decided | undefined {
    try {
      return this.#decide(turn);
    } catch {
      // A refusal counts only on a view that is known to be current.
      return undefined;
    }
  }

  async #tryAppend(row: HistoryRow, before: Position): Promise<boolean> {
    const values = [...rowValues(this.#row.ledger, row), this.#nowMs(), openingOf(before.id)];
    return (await this.#server.count({ name: "reliance-append-after", text: APPEND, values })) === 1;
  }

  /** Takes in what others wrote, after running `first`. Says whether there was any. */
  async #takeNews(query: Query, turn: WriteTurn, first = ""): Promise<boolean> {
    const after = turn.position();
    const rows = await query<NewsRow>(first + newsOf(this.#row.ledger, after.seq));
    checkLandmarks(rows[0], this.#row, after);
    this.#offsetMs = rows[rows.length - 1].now - performance.now();
    if (rows[0].seq !== null) turn.take(fromRows(rows, { after: after.seq }));
    return rows[0].seq !== null;
  }

  async #awaitTurn(query: Query, turn: WriteTurn): Promise<void> {
    await query(locking(-this.#row.ledger));
    const untilMs = performance.now() + TURN_MS;
    await this.#takeNews(query, turn);
    // A short pause shows whether a run is under way at all.
    await sleep(BUSY_MS);
    if (!(await this.#takeNews(query, turn))) return;
    await sleep(Math.max(0, untilMs - performance.now()));
    await this.#takeNews(query, turn);
  }

  async #writeLocked(query: Query, turn: WriteTurn, guess?: Decided): Promise<boolean> {
    const { ledger } = this.#row;
    await this.#takeNews(query, turn, locking(ledger));
    // A guess stands if history has not moved, and the clock was judged well.
    const stands =
      guess?.rows[0].seq === turn.position().seq + 1 && Math.abs(this.#nowMs() - guess.endedAtMs) < SKEW_MS;
    const decided = stands ? guess : this.#decide(turn);
    if (decided?.scrub) await scrubHistory(query, ledger, decided.scrub, decided.rows[0].seq);
    await insertAll(query, "reliance_history", decided?.rows.map((row) => rowValues(ledger, row)) ?? []);
    return decided !== undefined;
  }
}

async function scrubHistory(query: Query, ledger: number, scrub: Scrub, seq: number): Promise<void> {
  const mentions = `SELECT * FROM reliance_history WHERE ledger = $1
    AND EXISTS (SELECT FROM unnest($2::text[]) AS needle WHERE strpos(body, needle) > 0)`;
  const update = "UPDATE reliance_history SET checksum = $4, body = $5 WHERE (ledger, seq, part) = ($1, $2, $3)";
  for (const row of await query<HistoryRow>(mentions, [ledger, needlesOf(scrub)], SLOW_MS)) {
    const { checksum, body } = scrubRow(row, scrub);
    if (body !== row.body) await query(update, [ledger, row.seq, row.part, checksum, body]);
  }
  await query("UPDATE reliance_ledgers SET scrubbed = $2 WHERE ledger = $1", [ledger, seq]);
  await dropServerCaches(query, ledger);
}
