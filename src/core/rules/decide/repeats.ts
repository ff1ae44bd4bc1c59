import { sameJson } from "../../model/json.js";
import type { EffectState } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { type Deciding, target } from "./context.js";
import type { Intent } from "./effects.js";
import { setsIn } from "./pins.js";
import { checkHolds, reviseItem } from "./revise.js";

// What it means that an effect is asked for again once it is done.

/** Whether the stored result answers another request than this one, and nothing in the ledger says so. */
export function isOtherRequest(view: View, { id, series, input }: Intent): boolean {
  const node = view.node(id);
  const effect = view.records.get(node).effect as EffectState;
  if (series !== undefined || input === undefined || effect.input === undefined) return false;
  return !effect.reaffirmed && !view.columns.stale.values[node] && !sameJson(effect.input, input);
}

/**
 * Whether a stale effect that is called again may take its new supports. It may if only steps were redone, and they
 * gave the same input. A changed rule or fact may bear on more than the input, so a person must look. A series goes by
 * its input alone.
 */
export function mayMove(view: View, { id, series, input }: Intent): boolean {
  if (series !== undefined) return true;
  const node = view.node(id);
  if (!view.columns.stale.values[node] || input === undefined) return false;
  const isRedoable = (member: number): boolean => view.records.get(member).step !== undefined;
  return (
    sameJson(view.records.get(node).effect?.input, input) &&
    view.setsOf(node).some((set) => set.every((need) => view.levelOf(need) > 0 || isRedoable(need.member)))
  );
}

export function moveEffect(context: Deciding, intent: Intent): void {
  const supports = setsIn(intent) ?? [];
  // A call with no supports would make the effect no longer stale, though nothing was redone.
  if (!mayMove(context.view, intent) || (supports.length === 0 && intent.series === undefined)) return;
  const item = target(context, intent.id);
  reviseItem(context, item, { supports, moved: true });
  checkHolds(context, item);
}
