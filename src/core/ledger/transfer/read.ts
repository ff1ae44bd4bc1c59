import * as z from "zod";
import { checkFormat, problemOf } from "../../history/faults.js";
import { positionOf } from "../../history/position.js";
import type { Database, Store } from "../../history/store.js";
import { type RelianceError, refuse } from "../../model/errors.js";
import { event, time } from "../../model/event-schema.js";
import type { LedgerEvent, Transaction } from "../../model/events.js";
import * as field from "../../model/fields.js";
import { parse } from "../../model/parse.js";
import { follow } from "../../rules/evolve/evolve.js";
import { emptyView, type Loaded } from "../../writer/load.js";
import { saveSnapshot } from "../../writer/saver.js";
import type { ExportLine } from "./lines.js";

const header = z.strictObject({
  reliance: z.literal("export"),
  format: field.ordinal,
  identity: z.uuid(),
  transactions: field.seq,
});
const opening = z.strictObject({ seq: field.ordinal, id: field.id, actor: field.actor, time, events: field.ordinal });

function jsonIn({ number, text }: ExportLine): unknown {
  try {
    return JSON.parse(text);
  } catch {
    refuse("invalid", `Line ${number} of the export is not whole JSON.`);
  }
}

/** The line's own value and not the schema's, so that history arrives exactly as it left. */
function checked<Value>(schema: z.ZodType<Value>, line: ExportLine): Value {
  const value = jsonIn(line);
  const subject = `line ${line.number} of the export`;
  try {
    parse(schema, value, subject);
  } catch (error) {
    const reason = problemOf(error);
    refuse((error as RelianceError).code, reason.startsWith(`In ${subject}`) ? reason : `In ${subject}, ${reason}`);
  }
  return value as Value;
}

async function* historyIn(
  lines: AsyncIterator<ExportLine, undefined>,
  { format, transactions }: z.output<typeof header>,
): AsyncGenerator<Transaction> {
  for (let seq = 1; seq <= transactions; seq++) {
    const next = async (): Promise<ExportLine> =>
      (await lines.next()).value ??
      refuse("invalid", `The export is cut short, in transaction ${seq} of ${transactions}.`);
    const line = await next();
    const { events: count, ...stamp } = checked(opening, line);
    if (stamp.seq !== seq)
      refuse("invalid", `Line ${line.number} of the export has seq ${stamp.seq}, where ${seq} is due.`);
    const events: LedgerEvent[] = [];
    while (events.length < count) events.push(checked(event, await next()) as LedgerEvent);
    yield { format, ...stamp, events };
  }
  const { value: extra } = await lines.next();
  if (extra) refuse("invalid", `Line ${extra.number} comes after the end of the export.`);
}

/** Lets through only a history that replays, since one that did not could never be opened. */
async function* replayed(loaded: Loaded, history: AsyncIterable<Transaction>): AsyncGenerator<Transaction> {
  for await (const transaction of history) {
    try {
      follow(loaded.view, transaction);
      loaded.position = positionOf(transaction);
    } catch (error) {
      const misfit = `The transaction at seq ${transaction.seq} does not fit the ones before it`;
      refuse("invalid", `${misfit}: ${problemOf(error)}`);
    }
    yield transaction;
  }
}

/** Checks the header at once. The function that it returns checks the rest as it fills a ledger. */
export function fillFrom(
  first: ExportLine | undefined,
  rest: AsyncIterator<ExportLine, undefined>,
): (database: Database, name: string) => Promise<Store> {
  if (!first) refuse("invalid", "The export is empty.");
  if (/^{"reliance".*?}{"seq"/.test(first.text))
    refuse("invalid", "The export has lost its line breaks.", "Pass the stream itself, and not its lines.");
  const { reliance, format } = Object(first.text.includes('"reliance"') ? jsonIn(first) : undefined);
  if (reliance !== "export")
    refuse("invalid", "This is not the export of a ledger.", "For a file of commands, use apply.");
  if (typeof format === "number") checkFormat(format, "The export");
  const head = checked(header, first);
  return async (database, name) => {
    const loaded = emptyView(head);
    await database.fill(name, head.identity, replayed(loaded, historyIn(rest, head)));
    const store = await database.store(name);
    await saveSnapshot(loaded.view, loaded.position, store);
    return store;
  };
}
