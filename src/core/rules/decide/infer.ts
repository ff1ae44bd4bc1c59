import type { Checked } from "../../model/commands.js";
import { type Deciding, notesOf, target } from "./context.js";
import { asItIs, type SupportSet, setsOf } from "./pins.js";
import { reviseItem } from "./revise.js";

/** Changes an item's inferred edges. An inferred edge is only evidence, and a declared one is never overruled. */
export function infer(context: Deciding, command: Checked<"infer">): void {
  const { add = [], drop = [] } = command;
  const item = target(context, command.id, command);
  const nameOf = (member: object): string | undefined => Object(member).id ?? Object(member).unless;
  const replaced = new Set([...drop, ...add.map(nameOf)]);
  const isKept = (member: object): boolean => !Object(member).inferred || !replaced.has(nameOf(member));
  const amended = ({ pins, selections }: SupportSet) => {
    const kept = { pins: pins.filter(isKept), selections: selections.filter(isKept) };
    return [...asItIs(kept), ...add.filter((member) => !kept.pins.some(({ id }) => id === Object(member).id))];
  };
  const old = setsOf(context, item.node);
  const sets = (old.length > 0 ? old : [{ pins: [], selections: [] }]).map(amended);
  reviseItem(context, item, {
    supports: sets.length === 1 && sets[0].length === 0 ? [] : sets,
    marksOnly: true,
    authority: item.record.authority,
    ...notesOf(command),
  });
}
