import * as z from "zod";
import type { HistoryRange } from "../history/store.js";
import { refuse } from "../model/errors.js";
import { type LedgerEvent, subjectOf, type Transaction } from "../model/events.js";
import * as field from "../model/fields.js";
import { parse } from "../model/parse.js";
import type { View } from "../state/view.js";
import { pastView } from "../writer/past.js";
import type { Writer } from "../writer/writer.js";

const range = z.strictObject({ id: field.id.optional(), after: field.seq.optional(), upTo: field.seq.optional() });

/** Positions that are this close are read in one go. */
const NEAR = 16;

/** The stretches of history that can name something. The view knows them as far as it has come. */
function rangesNaming(
  { view, position, isTrusted }: Writer,
  name: string,
  { after = 0, upTo }: HistoryRange,
): HistoryRange[] {
  if (!isTrusted) return [{ after, upTo }];
  const node = view.ids.find(name);
  const first = node === undefined ? [] : [view.records.firstVersion(node).stamp.seq];
  const last = Math.min(upTo ?? position.seq, position.seq);
  const seqs = [...first, ...view.mentions.of(name)].filter((seq) => seq > after && seq <= last);
  const ranges: { after: number; upTo?: number }[] = [];
  for (const seq of seqs.sort((a, b) => a - b)) {
    const open = ranges.at(-1);
    if (open && seq - (open.upTo as number) <= NEAR) open.upTo = seq;
    else ranges.push({ after: seq - 1, upTo: seq });
  }
  return [...ranges, { after: Math.max(after, last), upTo }];
}

export async function history(writer: Writer, request: z.input<typeof range>): Promise<Transaction[]> {
  const { id, after, upTo } = parse(range, request, "history");
  writer.checkOpen();
  const isAbout = (event: LedgerEvent): boolean => id === subjectOf(event);
  const found: Transaction[] = [];
  for (const stretch of id === undefined ? [{ after, upTo }] : rangesNaming(writer, id, { after, upTo })) {
    for await (const transaction of writer.store.read({ ...stretch, mentioning: id })) {
      const events = id === undefined ? transaction.events : transaction.events.filter(isAbout);
      if (events.length > 0) found.push({ ...transaction, events });
    }
  }
  return found;
}

export async function viewAt(writer: Writer, position: number): Promise<View> {
  const seq = parse(field.seq, position, "the position");
  writer.checkOpen();
  const view = await pastView(writer, seq);
  if (view.seq < seq) refuse("invalid", `There is no seq ${seq}: history ends at ${view.seq}.`);
  for await (const { time } of writer.store.read({ after: Math.max(0, seq - 1), upTo: seq }))
    view.now = () => Date.parse(time);
  return view;
}
