// What `redact` and `forget` have in common. They differ in how they choose what goes.
import { upcast } from "../../../upgrade/events.js";
import type { HistoryRange, Scrub } from "../../history/store.js";
import type { LedgerEvent } from "../../model/events.js";
import { quote } from "../../model/wording.js";
import { type Deciding, requireAuthority, target } from "../../rules/decide/context.js";
import { rivalsBySubject } from "../../state/conflicts.js";
import { isPresent } from "../../state/record.js";
import type { Writer } from "../../writer/writer.js";
import { pastRivalries, subjectAfter } from "./rivalries.js";

/** A way to erase some items from history. */
interface Erasure {
  readonly ids: ReadonlySet<string>;
  readonly range: HistoryRange;
  /** Sees each event of the range first, since the view drops a proposal or a failure once it is dealt with. */
  note(event: LedgerEvent, seq: number): void;
  edit(event: LedgerEvent, seq: number): LedgerEvent;
}

/** Reads the range, and returns the edit for the store to make of each transaction. */
export async function editFor(writer: Writer, erasure: Erasure): Promise<Scrub["edit"]> {
  let hadSubject = false;
  for await (const { seq, events } of writer.store.read(erasure.range)) {
    for (const event of events) {
      erasure.note(event, seq);
      hadSubject ||= "id" in event && erasure.ids.has(event.id) && subjectAfter(event) !== undefined;
    }
  }
  const rivalries = hadSubject ? await pastRivalries(writer, erasure.ids) : undefined;
  const withRivalries = (event: LedgerEvent): LedgerEvent => {
    const found = event.type === "recorded" && rivalries?.get(event.id);
    return found ? { ...event, rivalries: [...(event.rivalries ?? []), ...found] } : event;
  };
  // An older format's events are first brought up to this one, since that goes by the words which are about to go.
  return (transaction) => upcast(transaction).map((event) => withRivalries(erasure.edit(event, transaction.seq)));
}

export function redactItem(context: Deciding, verb: string, id: string, reason: string | undefined): void {
  const { view, emit } = context;
  const { record } = target(context, id);
  requireAuthority(context, record.authority, `${verb} ${quote(id)}`, "Ask someone who has it.");
  // An item's subject goes with its content. Naming its rivals instead keeps both sides from passing for valid.
  const rivals = isPresent(record) ? view.idsOf([...rivalsBySubject(view, record)]) : [];
  const contradicts = [...new Set([...(record.contradicts ?? []), ...rivals])];
  if (rivals.length > 0) emit({ type: "revised", id, authority: record.authority, contradicts });
  emit({ type: "redacted", id, reason });
}
