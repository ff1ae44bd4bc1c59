import * as z from "zod";
import { leftOutside } from "../../agent/outside.js";
import { refuse } from "../../core/model/errors.js";
import * as field from "../../core/model/fields.js";
import { parse } from "../../core/model/parse.js";
import { quote } from "../../core/model/wording.js";
import { afterRepair } from "./advice.js";
import { bounded } from "./bounded.js";
import type { ToolContext } from "./tool.js";

const request = z.strictObject({ op: z.literal("rewind"), to: field.seq, reason: field.text.optional() });

/** A model's rewind. It cannot become a proposal, so one that takes more authority is refused. */
export async function rewind(
  commands: readonly unknown[],
  { dryRun, seen }: { dryRun?: boolean; seen?: number },
  { ledger, cursor }: ToolContext,
): Promise<object> {
  if (commands.length > 1) refuse("invalid", "A rewind must be the only command.");
  const { to, reason } = parse(request, commands[0], "rewind");
  const options = { reason, ifSeq: seen };
  const previewed = await ledger.rewind(to, { ...options, dryRun: true });
  const unread = new Set(seen === undefined ? cursor.corrections : []);
  const overwritten = previewed.changed.find(({ id }) => unread.has(id));
  if (overwritten && !dryRun) {
    refuse("conflict", `Someone has changed ${quote(overwritten.id)} since you read it, and a rewind would undo that.`);
  }
  const repair = dryRun ? previewed : await cursor.write(() => ledger.rewind(to, options));
  const outside = leftOutside(ledger, to, repair);
  const next = ["No file, and nothing in `outside`, goes back with the ledger.", afterRepair(repair)].join(" ").trim();
  return bounded({ ...repair, seq: ledger.seq, outside, dryRun, next });
}
