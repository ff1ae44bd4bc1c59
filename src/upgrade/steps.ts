import { outranks } from "../core/model/authority.js";
import { digest } from "../core/model/json.js";
import { type Deciding, type Target, target } from "../core/rules/decide/context.js";
import { asItIs, setsOf } from "../core/rules/decide/pins.js";
import { reviseItem } from "../core/rules/decide/revise.js";
import type { AskedStep, StepUpgrade } from "../core/rules/decide/steps.js";
import { Ancestry } from "../core/state/ancestry.js";
import { isPresent } from "../core/state/record.js";
import { sourceOf } from "../core/work/closure/code.js";
import type { Callable } from "../core/work/closure/inspector.js";

/** A step whose code was not tracked is taken to have run with what it has now, and with the items of its own time. */
function adopt(context: Deciding, item: Target, { takes, unseen, items }: AskedStep): boolean {
  const { view } = context;
  const { id, node, record } = item;
  if (record.step?.closure !== undefined || outranks(record.authority, context.actor.authority)) return false;
  const { code, closure, names, awaited, left } = takes;
  context.emit({ type: "stepped", id, ...record.step, code, closure, names, awaited, left, unseen });
  const ancestry = new Ancestry(view.engine.graph);
  const pins = items.flatMap((each) => {
    const member = view.node(each.id);
    if (ancestry.restsOn(member, node) || !isPresent(view.records.get(member))) return [];
    return { id: each.id, version: view.records.versionAt(member, record.seq)?.version ?? each.version };
  });
  if (pins.length === 0) return true;
  const sets = setsOf(context, node).map(asItIs);
  const supports = (sets.length > 0 ? sets : [[]]).map((set) => [...set, ...pins]);
  reviseItem(context, target(context, id), { supports, marksOnly: true });
  return true;
}

/** Format 2 tracked a step's source text if it was asked to, and an edit since then still counts. */
export function upgradeOf(fn: Callable): StepUpgrade {
  return { adopt, isEdited: ({ code, closure }) => !closure && code !== undefined && code !== digest(sourceOf(fn)) };
}
