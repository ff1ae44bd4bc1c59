import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { authorityAfter, type Deciding, notesOf, target } from "./context.js";
import { pack, resolve, type SupportSet, setKeyOf, setsIn, setsOf, unpack, withAnswered } from "./pins.js";

/**
 * Those of an item's sets that could equal a new one. They must have its least used member, so few of thousands are
 * read.
 */
function setsLike(context: Deciding, node: number, { pins }: SupportSet): SupportSet[] {
  const { view, draft } = context;
  const { graph } = view.engine;
  if (!draft.keepsSets(node) || view.records.get(node).selections || pins.length === 0) return setsOf(context, node);
  const members = pins.map(({ id }) => view.ids.find(id) ?? draft.firstNew);
  const uses = (member: number): number => (member < draft.firstNew ? graph.useCount[member] : 0);
  const rarest = members.reduce((a, b) => (uses(b) < uses(a) ? b : a));
  const linked =
    uses(rarest) === 0 ? [] : [...graph.tagsBySet(rarest).keys()].filter((set) => graph.owner[set] === node);
  const older = linked.map((set) =>
    graph.linksOf(set).map(({ member, tag }) => ({ id: view.id(member), version: tag })),
  );
  return unpack({ supports: [...older, ...(draft.pending.get(node) ?? [])] });
}

/** Gives an item the sets that it does not have yet. */
export function justify(context: Deciding, command: Checked<"justify">): void {
  const { view, draft } = context;
  const item = target(context, command.id, command);
  const { id, node, record } = item;
  authorityAfter(context, item, command);
  if (!draft.pending.get(node)?.length && !(draft.keepsSets(node) && view.engine.graph.hasSets(node))) {
    refuse("invalid", `${quote(id)} is a foundation, and holds by itself.`, "Revise it to make it rely on something.");
  }
  const sets = setsIn(command);
  if (!sets?.length) refuse("invalid", `To justify ${quote(id)}, name a support set in reliesOn or supports.`);
  const named = resolve(context, id, withAnswered(context, id, sets, record.answers));
  const known = new Set((named.length > 1 ? setsOf(context, node) : setsLike(context, node, named[0])).map(setKeyOf));
  const added = named.filter((set) => !known.has(setKeyOf(set)));
  if (added.length > 0) context.emit({ type: "justified", id, ...pack(added), ...notesOf(command) });
}
