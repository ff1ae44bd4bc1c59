import { crc32 } from "node:zlib";
import type { RelianceError } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import { checkFormat, damaged } from "./faults.js";
import { openingOf, type Position, START } from "./position.js";
import type { Range, Scrub } from "./store.js";

/** A transaction as it is stored. A large one takes several rows, each with some of its events. */
export interface Row {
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

export function toRows({ seq, format, id, actor, time, events }: Transaction): Row[] {
  const head = openingOf(id) + JSON.stringify({ actor, time }).slice(1, -1);
  const bodies: string[] = [];
  let texts: string[] = [];
  let length = 0;
  events.forEach((event, at) => {
    length += texts[texts.push(JSON.stringify(event)) - 1].length;
    if (length < PART_LENGTH && at < events.length - 1) return;
    bodies.push(`${head},"events":[${texts.join()}]}`);
    [texts, length] = [[], 0];
  });
  return bodies.map((body, at) => ({ seq, part: at + 1, parts: bodies.length, format, checksum: crc32(body), body }));
}

function isSound({ checksum, body }: Row): boolean {
  return typeof body === "string" && crc32(body) === checksum;
}

function parseRow(row: Row): Transaction {
  const { seq, format, body } = row;
  checkFormat(format, `The transaction at seq ${seq}`);
  if (!isSound(row)) throw damaged(seq, "an event does not match its checksum.");
  return { format, seq, ...JSON.parse(body) };
}

function joined(parts: readonly Transaction[]): Transaction {
  return parts.length === 1 ? parts[0] : { ...parts[0], events: parts.flatMap(({ events }) => events) };
}

/** What to look for in rows' bodies. */
export function needlesOf({ mentioning }: Scrub): string[] {
  return mentioning.map((text) => JSON.stringify(text).slice(0, text.endsWith("/") ? -1 : undefined));
}

export function scrubRow(row: Row, scrub: Scrub): Row {
  const { id, actor, time, events } = parseRow(row);
  const body = JSON.stringify({ id, actor, time, events: events.map((event) => scrub.edit(event, row.seq)) });
  return { ...row, checksum: crc32(body), body };
}

/** Joins rows, which come in order, into transactions. Unless some were skipped on purpose, none may be missing. */
class Joiner {
  readonly #skips: boolean;
  #next: { seq: number; part: number };
  #open: Transaction[] = [];

  constructor({ after = 0, mentioning }: Range) {
    this.#skips = mentioning !== undefined;
    this.#next = { seq: after + 1, part: 1 };
  }

  /** The transactions that these rows complete. */
  add(rows: readonly Row[]): Transaction[] {
    const whole: Transaction[] = [];
    for (const row of rows) {
      const { seq, part, parts } = row;
      if (this.#open.length > 0 && this.#skips && this.#open[0].seq !== seq) whole.push(...this.end());
      if (!this.#skips && (seq !== this.#next.seq || part !== this.#next.part)) throw this.#missing();
      this.#open.push(parseRow(row));
      this.#next = part < parts ? { seq, part: part + 1 } : { seq: seq + 1, part: 1 };
      if (part === parts) whole.push(this.#join());
    }
    return whole;
  }

  end(): Transaction[] {
    if (this.#open.length === 0) return [];
    if (!this.#skips) throw this.#missing();
    return [this.#join()];
  }

  #join(): Transaction {
    const parts = this.#open;
    this.#open = [];
    return joined(parts);
  }

  #missing(): RelianceError {
    return damaged(this.#next.seq, "events are missing.");
  }
}

/** Like `Joiner`, but passes over a transaction unless each of its rows is there and sound. */
class LenientJoiner {
  readonly #onDamage: (seq: number) => void;
  #rows: Row[] = [];

  constructor(onDamage: (seq: number) => void) {
    this.#onDamage = onDamage;
  }

  add(rows: readonly Row[]): Transaction[] {
    const whole: Transaction[] = [];
    for (const row of rows) {
      if (this.#rows[0]?.seq !== row.seq) whole.push(...this.end());
      this.#rows.push(row);
    }
    return whole;
  }

  end(): Transaction[] {
    const rows = this.#rows.splice(0);
    if (rows.length === 0) return [];
    if (rows.every((row, at) => row.part === at + 1 && row.parts === rows.length && isSound(row)))
      return [joined(rows.map(parseRow))];
    this.#onDamage(rows[0].seq);
    return [];
  }
}

/** All that follows `after`, from rows that were read at once. */
export function fromRows(rows: readonly Row[], after: number): Transaction[] {
  if (rows.length === 0) return [];
  const joiner = new Joiner({ after });
  return joiner.add(rows).concat(joiner.end());
}

/**
 * Reads a range page by page, so that no query stays open while the reader works. Each page must come from a history
 * that has `known`, so a restore between two pages cannot join two histories into one.
 */
export async function* readPages(
  range: Range,
  pageAfter: (last: { seq: number; part: number }, known: Position) => Promise<readonly Row[]>,
): AsyncGenerator<Transaction> {
  const joiner = range.onDamage ? new LenientJoiner(range.onDamage) : new Joiner(range);
  let { known = START } = range;
  let rows = await pageAfter({ seq: (range.after ?? 0) + 1, part: 0 }, known);
  while (rows.length > 0) {
    const last = rows[rows.length - 1];
    const whole = joiner.add(rows);
    const newest = last.part < last.parts && !range.onDamage ? parseRow(last) : whole.at(-1);
    if (newest && newest.seq > known.seq) known = newest;
    yield* whole;
    rows = await pageAfter(last, known);
  }
  yield* joiner.end();
}
