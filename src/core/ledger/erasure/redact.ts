import * as z from "zod";
import { upcast } from "../../../upgrade/events.js";
import type { Scrub } from "../../history/store.js";
import type { Authority } from "../../model/authority.js";
import type { LedgerEvent } from "../../model/events.js";
import * as field from "../../model/fields.js";
import { parse } from "../../model/parse.js";
import { isAbout, redactEvent } from "../../model/redaction.js";
import type { Repair } from "../../model/repair.js";
import { quote } from "../../model/wording.js";
import { type Deciding, requireAuthority, target } from "../../rules/decide/context.js";
import { rivalsBySubject } from "../../state/conflicts.js";
import { isPresent } from "../../state/record.js";
import type { Handle } from "../../work/handle.js";
import type { Writer } from "../../writer/writer.js";
import { Rivalries } from "./rivalries.js";

const redaction = z.strictObject({ id: field.id, reason: field.text.optional() });

/** What history has under a name, beside an item. The view forgets a proposal once it is answered. */
interface PastOfName {
  /** The proposal of that name, and those with a command about it. */
  readonly proposals: Set<string>;
  /** The authority that it took to answer the proposal of that name. */
  needs?: Authority;
  hasFailed?: true;
  hadSubject?: true;
}

async function pastOf(writer: Writer, id: string): Promise<PastOfName> {
  writer.checkOpen();
  const past: PastOfName = { proposals: new Set() };
  for await (const { events } of writer.store.read({ mentioning: id })) {
    for (const event of events) {
      if (event.type === "finished" && event.name === id) past.hasFailed = true;
      if ("id" in event && event.id === id && "about" in event && event.about) past.hadSubject = true;
      if (event.type !== "proposed") continue;
      if (event.name === id) past.needs = event.needs;
      if (event.name === id || isAbout(event.commands, id)) past.proposals.add(event.name);
    }
  }
  return past;
}

/** An older format's events are first brought up to this one, since that goes by the words which are about to go. */
export function eachEvent(edit: (event: LedgerEvent, seq: number) => LedgerEvent): Scrub["edit"] {
  return (transaction) => upcast(transaction).map((event) => edit(event, transaction.seq));
}

export function redactItem(context: Deciding, verb: string, id: string, reason: string | undefined): void {
  const { view, emit } = context;
  const { record } = target(context, id);
  requireAuthority(context, record.authority, `${verb} ${quote(id)}`, "Ask someone who has it.");
  // An item's subject goes with its content. Naming its rivals instead keeps both sides from passing for valid.
  const rivals = isPresent(record) ? [...rivalsBySubject(view, record)].map((node) => view.id(node)) : [];
  const contradicts = [...new Set([...(record.contradicts ?? []), ...rivals])];
  if (rivals.length > 0) emit({ type: "revised", id, authority: record.authority, contradicts });
  emit({ type: "redacted", id, reason });
}

export async function redact({ writer, actor }: Handle, request: z.input<typeof redaction>): Promise<Repair> {
  const { id, reason } = parse(redaction, request, "redact");
  const { proposals, needs, hasFailed, hadSubject } = await pastOf(writer, id);
  const rivalries = new Rivalries(writer.view, new Set([id]));
  if (hadSubject) {
    await writer.catchUp();
    for await (const transaction of writer.store.read({ upTo: writer.view.seq })) rivalries.note(transaction);
  }
  const plan = (context: Deciding): void => {
    const { ids, tables } = context.view;
    // With no trace at all, `target` refuses, and suggests an id.
    const item = ids.find(id) !== undefined || !(hasFailed || proposals.size > 0) ? target(context, id) : undefined;
    for (const needed of ["user", needs] as const) {
      if (needed) requireAuthority(context, needed, `Redacting ${quote(id)}`, "Ask someone who has it.");
    }
    // Nobody can agree to what they can no longer read.
    for (const name of proposals) {
      const isMoot = name === id || tables.approvals.has(name);
      if (isMoot && tables.proposals.has(name)) context.emit({ type: "withdrawn", name });
    }
    if (item) redactItem(context, "Redacting", id, reason);
    else context.emit({ type: "erased", name: id, reason });
  };
  const edit = eachEvent((event) => rivalries.addedTo(redactEvent(event, id, proposals)));
  return (await writer.write(actor, plan, { scrub: { mentioning: [id, ...proposals], edit } })).repair;
}
