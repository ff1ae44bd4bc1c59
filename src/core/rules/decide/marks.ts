import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { meansNoMark } from "../../model/events.js";
import type { Kind } from "../../model/item.js";
import { sameJson } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import { type ItemRecord, PLAIN_MARKS } from "../../state/record.js";
import type { Deciding } from "./context.js";
import { checkOrder } from "./order.js";

export type Marks = Pick<Checked<"revise">, Exclude<(typeof PLAIN_MARKS)[number], "probe" | "answers">> &
  Pick<Checked<"put">, "probe" | "answers">;

/** Those of the given marks that an item does not have already. A new item has none. */
export function newMarks(given: Marks, record?: ItemRecord): Marks {
  const marks: Record<string, unknown> = {};
  for (const name of PLAIN_MARKS) {
    const value = given[name];
    if (value !== undefined && !sameJson(meansNoMark(value) ? undefined : value, record?.[name])) marks[name] = value;
  }
  return marks;
}

/** Refuses the fields that an item of this kind cannot have. */
export function checkFields(
  context: Deciding,
  id: string,
  kind: Kind,
  given: Marks & Pick<Checked<"revise">, "force" | "heard" | "unverified">,
): void {
  const { force, heard, about, contradicts } = given;
  if (kind !== "instruction" && (force || heard)) {
    refuse("invalid", `Only an instruction ${force ? "has a force" : "can be heard"}, and ${quote(id)} is not one.`);
  }
  const hasRivals = about || contradicts?.length;
  if (kind === "effect" && (hasRivals || given.probe || given.expiresAt || given.unverified)) {
    const fields = hasRivals ? '"about" or "contradicts"' : 'probe, expiry or "unverified"';
    refuse("invalid", `${quote(id)} is an effect, which stands by its phase: it has no ${fields}.`);
  }
  checkOrder(context, id, kind, given.after);
  if (!contradicts) return;
  if (contradicts.includes(id)) refuse("invalid", `${quote(id)} cannot contradict itself.`);
  context.atEnd(() => {
    const effect = contradicts.find((rival) => context.view.kind(context.view.node(rival)) === "effect");
    if (effect === undefined) return;
    refuse("invalid", `${quote(id)} contradicts ${quote(effect)}, which is an effect.`, "Settle that instead.");
  });
}
