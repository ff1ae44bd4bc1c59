import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { levelOf, type Pin } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import { isPresent, ownStatus } from "../../state/record.js";
import type { Need, View } from "../../state/view.js";
import { linkLevel } from "../../state/weakness.js";
import { type Deciding, notesOf, requireAuthority, target } from "./context.js";
import { asItIs, setsOf } from "./pins.js";
import { reviseItem } from "./revise.js";
import { seenVersion } from "./selections.js";

/** The reopened items and stale effects that would stand if it were not for one rule. */
function brokenOnlyBy(view: View, rule: number): Set<number> {
  const { graph } = view.engine;
  const mended = new Set<number>();
  const isFine = (need: Need): boolean =>
    (need.member === rule && !need.breach) || linkLevel(view, need) > 0 || (need.current && mended.has(need.member));
  const waiting = graph.dependentsOf(rule);
  for (const node of waiting) {
    const isBroken = view.engine.support(node) === 0 && levelOf(ownStatus(view.records.get(node))) > 0;
    if (mended.has(node) || !isBroken || !view.setsOf(node).some((needs) => needs.every(isFine))) continue;
    mended.add(node);
    for (const dependent of graph.dependentsOf(node)) waiting.push(dependent);
  }
  return mended;
}

/** Someone has looked at the work that was done under a rule, as the rule is now, and all of it is still right. */
export function reviewed(context: Deciding, command: Checked<"reviewed">): void {
  const { view, draft, actor, seen } = context;
  const { id, node: rule, record } = target(context, command.id, command);
  if (record.kind !== "instruction") refuse("invalid", `${quote(id)} is not a rule: its kind is ${record.kind}.`);
  requireAuthority(context, "agent", `Reviewing the work under ${quote(id)}`);
  if (record.seq === draft.stamp.seq) {
    refuse("invalid", `This transaction changes ${quote(id)}, so nobody has yet reviewed the work under it.`);
  }
  if (record.seq > seen) refuse("conflict", `${quote(id)} changed at seq ${record.seq}, after ${seen}. Read it again.`);

  const now = isPresent(record) ? id : record.supersededBy;
  const afresh = (pin: Pin): Pin[] => {
    if (pin.id !== id) return [pin];
    return now === undefined ? [] : [{ ...pin, id: now, version: seenVersion(context, now) }];
  };
  for (const node of [...brokenOnlyBy(view, rule)].sort((a, b) => a - b)) {
    const { authority, accepted } = view.records.get(node);
    if (accepted || outranks(authority, actor.authority)) continue;
    const sets = setsOf(context, node).map((set) => asItIs({ ...set, pins: set.pins.flatMap(afresh) }));
    const supports = sets.length === 1 && sets[0].length === 0 ? [] : sets;
    // Other rules may have changed too, and nobody has said anything of those.
    reviseItem(context, target(context, view.id(node)), { supports, marksOnly: true, ...notesOf(command) });
  }
  if ((view.tables.reviews.get(id)?.seq ?? 0) < record.seq) {
    context.emit({ type: "reviewed", name: id, seq: seen, ...notesOf(command) });
  }
}
