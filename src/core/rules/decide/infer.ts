import type { Checked } from "../../model/commands.js";
import { type Deciding, notesOf, target } from "./context.js";
import { asItIs, editedSets, nameIn } from "./pins.js";
import { amend } from "./revise.js";

/** Changes an item's inferred edges. An inferred edge is only evidence, and a declared one is never overruled. */
export function infer(context: Deciding, command: Checked<"infer">): void {
  const { add = [], drop = [] } = command;
  const { id, node, record } = target(context, command.id, command);
  const replaced = new Set([...drop, ...add.map(nameIn)]);
  const isKept = (member: object): boolean => !Object(member).inferred || !replaced.has(nameIn(member));
  const supports = editedSets(context, node, ({ pins, selections }) => {
    const kept = { pins: pins.filter(isKept), selections: selections.filter(isKept) };
    return [...asItIs(kept), ...add.filter((member) => !kept.pins.some((pin) => pin.id === Object(member).id))];
  });
  amend(context, id, { supports, authority: record.authority, ...notesOf(command) });
}
