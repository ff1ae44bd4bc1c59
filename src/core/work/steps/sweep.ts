import * as z from "zod";
import * as field from "../../model/fields.js";
import { idOf } from "../../model/item.js";
import { parse } from "../../model/parse.js";
import type { Repair } from "../../model/repair.js";
import { sweepSteps } from "../../rules/decide/steps.js";
import type { View } from "../../state/view.js";
import type { Handle } from "../handle.js";

/** Which steps to withdraw. */
export interface SweepOptions {
  /** Only steps whose ids begin so. `""` is all of them. */
  readonly prefix: string;
  /** The default is what this handle has asked for since it opened, or last swept these steps. */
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
  for (const id of all) {
    const node = view.ids.find(id);
    for (const inner of (node !== undefined && view.records.get(node).step?.nested) || []) all.add(inner);
  }
  return all;
}

export async function sweep({ writer, actor, steps }: Handle, options: SweepOptions): Promise<Repair> {
  const { prefix, keep } = parse(request, options, "sweep");
  const { view } = writer;
  const { asked, spared } = steps;
  const { repair } = await writer.write(actor, (context) => {
    for (const id of withNested(view, asked)) spared.add(id);
    asked.clear();
    sweepSteps(context, prefix, keep ? withNested(view, keep.map(idOf)) : spared);
  });
  // What was asked for under other prefixes still counts when they are swept.
  for (const id of spared) if (id.startsWith(prefix)) spared.delete(id);
  return repair;
}
