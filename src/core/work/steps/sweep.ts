import * as z from "zod";
import { RelianceError } from "../../model/errors.js";
import * as field from "../../model/fields.js";
import { idOf } from "../../model/item.js";
import { parse } from "../../model/parse.js";
import type { Repair } from "../../model/repair.js";
import { quote } from "../../model/wording.js";
import { sweepUnder } from "../../rules/decide/sweep.js";
import type { View } from "../../state/view.js";
import type { Handle } from "../handle.js";

/** Which steps, and which items that were put, to withdraw. */
export interface SweepOptions {
  /** Only those whose ids begin so. `""` is all of them. */
  readonly prefix: string;
  /** The default is what this handle has asked for or put since it opened, or last swept these. */
  readonly keep?: Iterable<string | { readonly id: string }>;
}

const request = z.strictObject({
  prefix: z.string(),
  keep: z
    .custom<Iterable<unknown>>((value) => typeof value === "object" && Symbol.iterator in Object(value), {
      error: "expected a list of ids",
    })
    .transform((values) => [...values])
    .pipe(z.array(z.union([field.id, z.object({ id: field.id })])))
    .optional(),
});

/** Asking for a step that is reused is asking for the steps that it awaited, too. */
function withNested(view: View, ids: Iterable<string>): Set<string> {
  const all = new Set(ids);
  for (const id of all) for (const inner of view.recordOf(id)?.step?.nested ?? []) all.add(inner);
  return all;
}

export async function sweep({ writer, actor, steps }: Handle, options: SweepOptions): Promise<Repair> {
  const { prefix, keep } = parse(request, options, "sweep");
  const { view, madeByOthers } = writer;
  const { asked, spared, put } = steps;
  const under = (ids: Iterable<string>): string[] => [...ids].filter((id) => id.startsWith(prefix));
  const { repair, value: isSwept } = await writer.write(actor, (context) => {
    for (const id of withNested(view, asked)) spared.add(id);
    asked.clear();
    const own = new Set([...under(spared), ...under(put)]);
    return sweepUnder(context, {
      prefix,
      keep: keep ? new Set([...withNested(view, keep.map(idOf)), ...under(put)]) : own,
      isKeepGiven: keep !== undefined,
      put: under(put),
      isShared: under(madeByOthers).some((id) => !own.has(id)),
    });
  });
  if (!isSwept) {
    const problem = `Several handles have worked under ${quote(prefix)} at one time, and this one knows only its own share.`;
    const advice = 'Pass the ids of all that is still wanted as "keep".';
    throw new RelianceError("conflict", problem, { advice, outcome: "Nothing was swept." });
  }
  // What was asked for under other prefixes still counts when they are swept.
  for (const ids of [spared, put, madeByOthers]) for (const id of under(ids)) ids.delete(id);
  return repair;
}
