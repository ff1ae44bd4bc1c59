import { setTimeout as sleep } from "node:timers/promises";
import { checkLandmarks, type Landmarks, type LedgerRow } from "../landmarks.js";
import { openingOf, type Position } from "../position.js";
import { fromRows, type HistoryRow, needlesOf, scrubRow, toRows, valuesOf } from "../rows.js";
import type { Scrub, WriteTurn } from "../store.js";
import { dropCaches } from "./caches.js";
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
/** A writer is busy if it begins a write within this time of ending the last. */
const BUSY_MS = 5;
/** A busy writer that is overtaken stands back, for longer each time that others are still writing when it returns. */
const PAUSE_MS = { least: 2, most: 128 };

// It adds nothing if someone holds or awaits the lock, if the position is taken, if the clock was misjudged, or if the
// transaction before is not the writer's. Locking that one notices a deletion that committed after this began.
const APPEND = `INSERT INTO reliance_history SELECT $1::integer, $2::bigint, $3, $4, $5, $6, $7
  WHERE abs(${NOW_MS} - $8) < ${SKEW_MS} AND pg_try_advisory_xact_lock(${lockOf("$1")})
  AND EXISTS (SELECT FROM reliance_history WHERE ledger = $1 AND seq = $2 - 1 AND part = 1
    AND starts_with(body, $9) FOR KEY SHARE)
  ON CONFLICT DO NOTHING`;

/** Each has the landmarks and the server's time. Unless there is no news, each has a row of history too. */
type NewsRow = HistoryRow & Landmarks & { now: number };

const newsOf = (ledger: number, after: number): string =>
  `WITH landmarks AS MATERIALIZED (${landmarksOf(ledger, after)}) SELECT *, ${NOW_MS} AS now FROM landmarks
    LEFT JOIN reliance_history ON ledger = ${ledger} AND seq > ${after} ORDER BY seq, part`;

/** A transaction that is out of the view again, as rows. */
interface Decided {
  readonly rows: readonly HistoryRow[];
  readonly scrub?: Scrub;
}

function decide(turn: WriteTurn, nowMs: number): Decided | undefined {
  const pending = turn.decide(Math.floor(nowMs));
  pending?.withdraw();
  return pending && { rows: toRows(pending.transaction), scrub: pending.scrub };
}

/**
 * Writes to one ledger. A writer that is alone decides on its own view, and commits in one round trip.
 * Otherwise it queues for an advisory lock, which unlike a row's lock is granted in order of arrival.
 *
 * Handing that lock over costs as much as five writes. So busy writers take turns in runs, and not write by write:
 * one that is overtaken stands back while the other goes on alone, then catches up, and only then queues.
 */
export class Appender {
  readonly #server: Server;
  readonly #row: LedgerRow;
  /** The server's clock, less our monotonic one, which the other times here go by. */
  #offsetMs = 0;
  /** Until then a write is first tried without the lock. */
  #aloneUntilMs = 0;
  #endedAtMs = Number.NEGATIVE_INFINITY;
  #pauseMs = 0;

  constructor(server: Server, row: LedgerRow) {
    this.#server = server;
    this.#row = row;
  }

  /** Whether anything was written. */
  async write(turn: WriteTurn): Promise<boolean> {
    const [startMs, aloneUntilMs, after] = [performance.now(), this.#aloneUntilMs, turn.position()];
    // If this write is cut off, the next must wait for the lock to learn what became of it.
    this.#aloneUntilMs = 0;
    const guess = startMs < aloneUntilMs ? this.#guess(turn) : undefined;
    const isTried = guess?.rows.length === 1 && !guess.scrub;
    if (isTried && (await this.#tryAppend(guess.rows[0], after))) {
      [this.#aloneUntilMs, this.#endedAtMs] = [aloneUntilMs, performance.now()];
      return true;
    }
    const isBusy = startMs - this.#endedAtMs < BUSY_MS;
    if (isTried && isBusy && this.#pauseMs > 0) {
      // At random, or those who were overtaken together would come back together.
      await sleep(this.#pauseMs * (0.5 + Math.random() / 2));
      this.#takeNews(turn, after, await this.#server.query<NewsRow>(newsOf(this.#row.ledger, after.seq)));
    }
    const queuedAt = turn.position();
    const wrote = await this.#writeLocked(turn, queuedAt === after ? guess : undefined);
    const hadNews = turn.position() !== queuedAt;
    const longerMs = Math.min(this.#pauseMs * 4 || PAUSE_MS.least, PAUSE_MS.most);
    this.#pauseMs = isBusy ? (hadNews ? longerMs : Math.floor(this.#pauseMs / 4)) : 0;
    this.#endedAtMs = performance.now();
    if (isBusy || !hadNews) this.#aloneUntilMs = this.#endedAtMs + RESET_MS;
    return wrote;
  }

  #nowMs(): number {
    return performance.now() + this.#offsetMs;
  }

  #guess(turn: WriteTurn): Decided | undefined {
    try {
      return decide(turn, this.#nowMs());
    } catch {
      // A refusal counts only on a view that is known to be current.
      return undefined;
    }
  }

  async #tryAppend(row: HistoryRow, before: Position): Promise<boolean> {
    const values = [...valuesOf(this.#row.ledger, row), this.#nowMs(), openingOf(before.id)];
    return (await this.#server.count({ name: "reliance-append-after", text: APPEND, values })) === 1;
  }

  /** A transaction that begins again, as after a long wait to scrub, brings some news a second time. */
  #takeNews(turn: WriteTurn, after: Position, rows: readonly NewsRow[]): void {
    checkLandmarks(rows[0], this.#row, after);
    if (rows[0].seq !== null) turn.take(fromRows(rows, after.seq).slice(turn.position().seq - after.seq));
  }

  /** A guess stands if history has not moved, and the clock was judged well. */
  #writeLocked(turn: WriteTurn, guess?: Decided): Promise<boolean> {
    const { ledger } = this.#row;
    const after = turn.position();
    const lock = `SET LOCAL idle_in_transaction_session_timeout = ${HOLD_MS};
      SELECT pg_advisory_xact_lock(${lockOf(ledger)}); ${newsOf(ledger, after.seq)}`;
    const askedAtMs = this.#nowMs();
    return this.#server.transaction(lock, async (query, rows: NewsRow[]) => {
      const nowMs = rows.at(-1)?.now ?? askedAtMs;
      this.#offsetMs = nowMs - performance.now();
      this.#takeNews(turn, after, rows);
      const stands = turn.position() === after && Math.abs(nowMs - askedAtMs) < SKEW_MS;
      const decided = (stands && guess) || decide(turn, nowMs);
      if (decided?.scrub) await scrubHistory(query, ledger, decided.scrub, decided.rows[0].seq);
      await insertAll(query, "reliance_history", decided?.rows.map((row) => valuesOf(ledger, row)) ?? []);
      return decided !== undefined;
    });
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
  await query("UPDATE reliance_ledgers SET indexed = 0, scrubbed = $2 WHERE ledger = $1", [ledger, seq]);
  await dropCaches(query, ledger);
}
