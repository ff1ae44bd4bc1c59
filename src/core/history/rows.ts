import { crc32 } from "node:zlib";
import { groupBy } from "../model/collections.js";
import type { Transaction } from "../model/events.js";
import { checkFormat, damaged } from "./faults.js";
import { type Position, START } from "./position.js";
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
  const head = `${JSON.stringify({ id, actor, time }).slice(0, -1)},"events":[`;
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
export function rowValues(ledger: number, { seq, part, parts, format, checksum, body }: HistoryRow) {
  return [ledger, seq, part, parts, format, checksum, body];
}

/** The values of each row of a whole history. */
export async function* historyValues(ledger: number, history: AsyncIterable<Transaction>) {
  for await (const transaction of history) for (const row of toRows(transaction)) yield rowValues(ledger, row);
}

const isSound = ({ checksum, body }: HistoryRow): boolean => typeof body === "string" && crc32(body) === checksum;

function parseRow(row: HistoryRow): Transaction {
  const { seq, format, body } = row;
  checkFormat(format, `The transaction at seq ${seq}`);
  if (!isSound(row)) throw damaged(seq, "an event does not match its checksum.");
  return { format, seq, ...JSON.parse(body) };
}

/** What a row's body has in it if its events hold one of a scrub's texts. */
export function needlesOf({ mentioning }: Scrub): string[] {
  return mentioning.map((text) => JSON.stringify(text).slice(0, text.endsWith("/") ? -1 : undefined));
}

export function scrubRow(row: HistoryRow, scrub: Scrub): HistoryRow {
  const transaction = parseRow(row);
  const { id, actor, time } = transaction;
  const body = JSON.stringify({ id, actor, time, events: scrub.edit(transaction) });
  return { ...row, checksum: crc32(body), body };
}

/** Joins rows that come in order, and end with a transaction. Unless the range lets some be skipped, none may be missing. */
export function* fromRows(rows: readonly HistoryRow[], range: HistoryRange): Generator<Transaction> {
  let { after = 0, mentioning, onDamage } = range;
  for (const [seq, own] of groupBy(rows, (row) => row.seq)) {
    const isWhole = own.every(({ part, parts }, at) => part === at + 1 && parts === own.length);
    if (onDamage && !(isWhole && own.every(isSound))) {
      onDamage(seq);
      continue;
    }
    if (!onDamage && mentioning === undefined && !(isWhole && seq === after + 1))
      throw damaged(after + 1, "events are missing.");
    after = seq;
    const parts = own.map(parseRow);
    yield parts.length === 1 ? parts[0] : { ...parts[0], events: parts.flatMap(({ events }) => events) };
  }
}

/** A page has the rows after `seq` and `part`, up to `upTo`. It may leave out those whose bodies lack the `needle`. */
type PageBounds = readonly [seq: number, part: number, upTo: number, needle: string];

/**
 * Reads a range page by page, so that no query stays open while the reader works. Each page must come from a history
 * that has `known`, so a restore between two pages cannot join two histories into one.
 */
export async function* readPages(
  range: HistoryRange,
  readPage: (bounds: PageBounds, known: Position) => Promise<readonly HistoryRow[]>,
): AsyncGenerator<Transaction> {
  let { after = 0, known = START, upTo = Number.MAX_SAFE_INTEGER, mentioning } = range;
  const needle = JSON.stringify(mentioning) ?? "";
  let unjoined: HistoryRow[] = [];
  for (let last: Pick<HistoryRow, "seq" | "part"> | undefined = { seq: after + 1, part: 0 }; last; ) {
    const page = await readPage([last.seq, last.part, upTo, needle], known);
    const end = page.at(-1);
    const rows = unjoined.concat(page);
    // The last transaction may go on in the next page. In a damaged history, `parts` itself may be wrong.
    const mayGoOn = end && (end.part < end.parts || range.onDamage);
    unjoined = mayGoOn ? rows.splice(rows.findIndex(({ seq }) => seq === end.seq)) : [];
    for (const transaction of fromRows(rows, { ...range, after })) {
      after = transaction.seq;
      if (after > known.seq) known = transaction;
      yield transaction;
    }
    if (end && end.seq > known.seq && !range.onDamage) known = parseRow(end);
    last = end;
  }
}
