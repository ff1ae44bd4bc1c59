import { outranks } from "../core/model/authority.js";
import { digest } from "../core/model/json.js";
import { changesBetween } from "../core/model/reruns.js";
import { sameScope } from "../core/model/scope.js";
import { type Deciding, type Target, target } from "../core/rules/decide/context.js";
import { asItIs, setsOf } from "../core/rules/decide/pins.js";
import { reviseItem } from "../core/rules/decide/revise.js";
import type { AskedStep } from "../core/rules/decide/steps.js";
import { Ancestry } from "../core/state/ancestry.js";
import { isPresent, type Version } from "../core/state/record.js";
import { functionText } from "../core/work/closure/code.js";
import type { Callable } from "../core/work/closure/inspector.js";
import type { Handle } from "../core/work/handle.js";

/** Format 1 kept no digest of a step's options, so the item itself must show that it had these. */
function adoptOptions({ view, emit }: Deciding, { id, node, record }: Target, step: AskedStep): void {
  const { scope, about = record.about, answers = record.answers, takes } = step;
  if (record.step?.options !== undefined || takes.options === undefined) return;
  const hasScope = (version: Version): boolean => sameScope(version.scope, scope);
  const hadScope = !scope || hasScope(record) || view.records.lineage(node)?.findLast(hasScope) !== undefined;
  if (hadScope && about === record.about && answers === record.answers)
    emit({ type: "stepped", id, ...record.step, options: takes.options });
}

/** A step whose code was not tracked is taken to have run with what it has now, and with the items of its own time. */
function adoptClosure(context: Deciding, { id, node, record }: Target, { takes, unseen, items }: AskedStep): void {
  const { view } = context;
  const { code, closure, names, awaited, left } = takes;
  context.emit({ type: "stepped", id, ...record.step, code, closure, names, awaited, left, unseen });
  const ancestry = new Ancestry(view.engine.graph);
  const pins = items.flatMap((each) => {
    const member = view.node(each.id);
    if (ancestry.restsOn(member, node) || !isPresent(view.records.get(member))) return [];
    return { id: each.id, version: view.records.versionAt(member, record.seq)?.version ?? each.version };
  });
  if (pins.length === 0) return;
  const sets = setsOf(context, node).map(asItIs);
  const supports = (sets.length > 0 ? sets : [[]]).map((set) => [...set, ...pins]);
  reviseItem(context, target(context, id), { supports, marksOnly: true });
}

/** Gives a stored step the digests that its format lacked, if it is about to be reused. Says whether its code was edited. */
export async function upgradeStep({ writer, actor }: Handle, step: AskedStep, fn: Callable): Promise<boolean> {
  const { value: isEdited } = await writer.write(actor, (context) => {
    adoptOptions(context, target(context, step.id), step);
    const item = target(context, step.id);
    const { step: stored = {}, authority, retraction } = item.record;
    if (stored.closure !== undefined || step.takes.closure === undefined) return false;
    // Format 2 tracked a step's source text if it was asked to, and an edit since then still counts.
    if (stored.code !== undefined && stored.code !== digest(functionText(fn))) return true;
    const mustRun = step.again || retraction || context.view.status(item.node) === "reopened";
    const isSame = changesBetween(stored, { ...step.takes, task: stored.task }).length === 0;
    if (isSame && !mustRun && !outranks(authority, actor.authority)) adoptClosure(context, item, step);
    return false;
  });
  return isEdited;
}
