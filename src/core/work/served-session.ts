import type { Checked } from "../model/commands.js";
import { sameJson } from "../model/json.js";
import { servedSession } from "../platform/served.js";
import { chatOf, isRun } from "../state/owners.js";
import type { View } from "../state/view.js";
import type { Handle } from "./handle.js";

type NewItem = Checked<"record" | "put" | "intend"> & { readonly kind?: string; readonly data?: unknown };

function asOwnOf<Given extends Checked>(view: View, served: string, command: Given): Given {
  const { op, id = "", kind, scope, session, text = "", data } = command as NewItem;
  if ((op !== "record" && op !== "put" && op !== "intend") || scope || session) return command;
  const [old, chat] = [view.recordOf(id), chatOf(served)];
  // A run has no rules of its own.
  if (isRun(served) && kind !== "instruction" && (!old || isRun(old.session))) return { ...command, session: served };
  // The tool may also write to a ledger that has no such chat.
  if (chat === undefined || view.inSession(served).length === 0 || (old && !old.scope?.conversation)) return command;
  // A repeat from another chat changes nothing, but other words that it puts are its own.
  const isRepeat = old && (op !== "put" || (old.text === text && sameJson(old.data, data)));
  return { ...command, scope: isRepeat ? old.scope : { conversation: [chat] } };
}

/**
 * What a tool records with no scope may tell of the user that it serves, so it becomes its chat's or its run's. An item
 * that is shared already stays so, and `scope: {}` shares a new one.
 */
export function inServedSession({
  writer: { view },
  isUntracked,
}: Handle): <Given extends Checked>(command: Given) => Given {
  const served = isUntracked ? undefined : servedSession.getStore();
  return (command) => (served === undefined ? command : asOwnOf(view, served, command));
}
