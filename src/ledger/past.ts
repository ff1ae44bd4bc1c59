import * as z from "zod";
import { refuse } from "../model/errors.js";
import { type LedgerEvent, subjectOf, type Transaction } from "../model/events.js";
import * as field from "../model/fields.js";
import { parse } from "../model/parse.js";
import { redactTransaction } from "../model/redaction.js";
import type { Repair } from "../model/repair.js";
import { quote } from "../model/wording.js";
import { type Deciding, requireAuthority, target } from "../rules/decide/context.js";
import type { View } from "../state/view.js";
import type { Handle } from "../work/handle.js";
import { load } from "../writer/load.js";
import type { Writer } from "../writer/writer.js";

const range = z.strictObject({ id: field.id.optional(), after: field.seq.optional(), upTo: field.seq.optional() });
const redaction = z.strictObject({ id: field.id, reason: field.text.optional() });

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

export async function redact({ writer, actor }: Handle, request: z.input<typeof redaction>): Promise<Repair> {
  const { id, reason } = parse(redaction, request, "redact");
  const plan = (context: Deciding): void => {
    const { record } = target(context, id);
    for (const needed of ["user", record.authority] as const)
      requireAuthority(context, needed, `Redacting ${quote(id)}`, "Ask someone who has it.");
    context.emit({ type: "redacted", id, reason });
  };
  const scrub = { mentioning: [id], edit: (transaction: Transaction) => redactTransaction(transaction, id) };
  return (await writer.write(actor, plan, { scrub })).repair;
}
