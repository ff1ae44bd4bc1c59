import * as z from "zod";
import type { Authority } from "../../model/authority.js";
import * as field from "../../model/fields.js";
import { parse } from "../../model/parse.js";
import { isAbout, redactEvent } from "../../model/redaction.js";
import type { Repair } from "../../model/repair.js";
import { quote } from "../../model/wording.js";
import { type Deciding, requireAuthority, target } from "../../rules/decide/context.js";
import type { Handle } from "../../work/handle.js";
import { editFor, redactItem } from "./erase.js";

const redaction = z.strictObject({ id: field.id, reason: field.text.optional() });

export async function redact({ writer, actor }: Handle, request: z.input<typeof redaction>): Promise<Repair> {
  const { id, reason } = parse(redaction, request, "redact");
  writer.checkOpen();
  /** The proposal of that name, and those with a command about it. */
  const proposals = new Set<string>();
  /** The authority that it took to answer the proposal of that name. */
  let needs: Authority | undefined;
  let hasFailed = false;
  const edit = await editFor(writer, {
    range: { mentioning: id },
    ids: new Set([id]),
    note(event) {
      hasFailed ||= event.type === "finished" && event.name === id;
      if (event.type !== "proposed") return;
      if (event.name === id) needs = event.needs;
      if (event.name === id || isAbout(event.commands, id)) proposals.add(event.name);
    },
    edit: (event) => redactEvent(event, id, proposals),
  });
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
  return (await writer.write(actor, plan, { scrub: { mentioning: [id, ...proposals], edit } })).repair;
}
