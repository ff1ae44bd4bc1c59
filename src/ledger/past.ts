import * as z from "zod";
import { refuse } from "../model/errors.js";
import { type LedgerEvent, subjectOf, type Transaction } from "../model/events.js";
import * as field from "../model/fields.js";
import { parse } from "../model/parse.js";
import type { View } from "../state/view.js";
import { load } from "../writer/load.js";
import type { Writer } from "../writer/writer.js";

const range = z.strictObject({ id: field.id.optional(), after: field.seq.optional(), upTo: field.seq.optional() });

export async function history(writer: Writer, request: z.input<typeof range>): Promise<Transaction[]> {
  const { id, after, upTo } = parse(range, request, "history");
  writer.checkOpen();
  const isAbout = (event: LedgerEvent): boolean => id === subjectOf(event);
  const found: Transaction[] = [];
  for await (const transaction of writer.store.read({ after, upTo, mentioning: id })) {
    const events = id === undefined ? transaction.events : transaction.events.filter(isAbout);
    if (events.length > 0) found.push({ ...transaction, events });
  }
  return found;
}

export async function viewAt(writer: Writer, position: number): Promise<View> {
  const seq = parse(field.seq, position, "the position");
  writer.checkOpen();
  const { view } = await load(writer.store, seq);
  if (view.seq < seq) refuse("invalid", `There is no seq ${seq}: history ends at ${view.seq}.`);
  for await (const { time } of writer.store.read({ after: Math.max(0, seq - 1), upTo: seq }))
    view.now = () => Date.parse(time);
  return view;
}
