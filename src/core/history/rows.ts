import { crc32 } from "node:zlib";
import type { Transaction } from "../model/events.js";
import { checkFormat, damaged } from "./faults.js";
import { openingOf, type Position, START } from "./position.js";
import type { HistoryRange, Scrub } from "./store.js";

/** A transaction as it is stored. A large one takes several rows, each with some of its events. */
export interface HistoryRow {
  readonly seq: number;
  /** Counts from 1 to `parts`. */
  readonly part: number;
  readonly parts: number;
  readonly format: number;
  readonly checksum: number;
  /** JSON, which escapes NUL and lone surrogates, so any database can hold it as text. */
  readonly body: string;
}

const PART_LENGTH = 1 << 20;

export function toRows({ seq, format, id, actor, time, events }: Transaction): HistoryRow[] {
  const head = `${openingOf(id)}"actor":${JSON.stringify(actor)},"time":${JSON.stringify(time)},"events":[`;
  const lists = [""];
  for (const event of events) {
    if (lists[lists.length - 1].length >= PART_LENGTH) lists.push("");
    lists[lists.length - 1] += (lists[lists.length - 1] && ",") + JSON.stringify(event);
  }
  return lists.map((list, at) => {
    const body = `${head}${list}]}`;
    return { seq, part: at + 1, parts: lists.length, format, checksum: crc32(body), body };
  });
}

/** A row's values, in the order of the table's columns. */
export function valuesOf(ledger: number, { seq, part, parts, format, checksum, body }: HistoryRow) {
  return [ledger, seq, part, parts, format, checksum, body];
}

const isSound = ({ checksum, body }: HistoryRow): boolean => typeof body === "string" && crc32(body) === checksum;

function parseRow(row: HistoryRow): Transaction {
  const { seq, format, body } = row;
  checkFormat(format, `The transaction at seq ${seq}`);
  if (!isSound(row)) throw damaged(seq, "an event does not match its checksum.");
  return { format, seq, ...JSON.parse(body) };
}

/** What a row's body has in it if its events hold this text. Every body has the empty string. */
export const needleOf = (text?: string): string => (text === undefined ? "" : JSON.stringify(text));

export function needlesOf({ mentioning }: Scrub): string[] {
  return mentioning.map((text) => needleOf(text).slice(0, text.endsWith("/") ? -1 : undefined));
}

export function scrubRow(row: HistoryRow, scrub: Scrub): HistoryRow {
  const transaction = parseRow(row);
  const { id, actor, time } = transaction;
  const body = JSON.stringify({ id, actor, time, events: scrub.edit(transaction) });
  return { ...row, checksum: crc32(body), body };
}

/** Joins rows, which come in order, into transactions. Unless the range lets some be skipped, none may be missing. */
class RowJoiner {
  readonly #range: HistoryRange;
  #nextSeq: number;
  #rows: HistoryRow[] = [];

  constructor(range: HistoryRange) {
    this.#range = range;
    this.#nextSeq = (range.after ?? 0) + 1;
  }

  /** The transactions that these rows complete. */
  *add(rows: readonly HistoryRow[]): Generator<Transaction> {
    for (const row of rows) {
      if (this.#rows[0]?.seq !== row.seq) yield* this.end();
      this.#rows.push(row);
      // In a damaged history, `parts` itself may be wrong.
      if (row.part === row.parts && !this.#range.onDamage) yield* this.end();
    }
  }

  end(): Transaction[] {
    if (this.#rows.length === 0) return [];
    const { mentioning, onDamage } = this.#range;
    const rows = this.#rows.splice(0);
    const isWhole = rows.every(({ part, parts }, at) => part === at + 1 && parts === rows.length);
    if (onDamage && !(isWhole && rows.every(isSound))) {
      onDamage(rows[0].seq);
      return [];
    }
    if (!onDamage && mentioning === undefined && !(isWhole && rows[0].seq === this.#nextSeq))
      throw damaged(this.#nextSeq, "events are missing.");
    this.#nextSeq++;
    const parts = rows.map(parseRow);
    return parts.length === 1 ? parts : [{ ...parts[0], events: parts.flatMap(({ events }) => events) }];
  }
}

/** All that follows `after`, from rows that were read at once. */
export function fromRows(rows: readonly HistoryRow[], after: number): Transaction[] {
  const joiner = new RowJoiner({ after });
  return [...joiner.add(rows), ...joiner.end()];
}

/**
 * Reads a range page by page, so that no query stays open while the reader works. Each page must come from a history
 * that has `known`, so a restore between two pages cannot join two histories into one.
 */
export async function* readPages(
  range: HistoryRange,
  pageAfter: (last: { seq: number; part: number }, known: Position) => Promise<readonly HistoryRow[]>,
): AsyncGenerator<Transaction> {
  const joiner = new RowJoiner(range);
  let { known = START } = range;
  let rows = await pageAfter({ seq: (range.after ?? 0) + 1, part: 0 }, known);
  while (rows.length > 0) {
    const last = rows[rows.length - 1];
    for (const transaction of joiner.add(rows)) {
      if (transaction.seq > known.seq) known = transaction;
      yield transaction;
    }
    if (last.seq > known.seq && !range.onDamage) known = parseRow(last);
    rows = await pageAfter(last, known);
  }
  yield* joiner.end();
}
