import type { Checked } from "../model/commands.js";
import { sameJson } from "../model/json.js";
import { servedSession } from "../platform/served.js";
import { chatOf } from "../state/owners.js";
import type { Handle } from "./handle.js";

/**
 * What a chat's tool records with no scope may tell of that chat's user, so it gets the chat's scope. An item that is
 * shared already stays so, and `scope: {}` shares a new one. The tool may also write to a ledger that has no such chat.
 */
export function inServedChat({
  writer: { view },
  isUntracked,
}: Handle): <Given extends Checked>(command: Given) => Given {
  const session = isUntracked ? undefined : servedSession.getStore();
  const chat = chatOf(session);
  if (chat === undefined || view.inSession(session as string).length === 0) return (command) => command;
  return (command) => {
    const {
      op,
      id = "",
      scope,
      session,
      text = "",
      data,
    } = command as Checked<"record" | "put" | "intend"> & { data?: unknown };
    const old = view.recordOf(id);
    const isItem = op === "record" || op === "put" || op === "intend";
    if (!isItem || scope || session || (old && !old.scope?.conversation)) return command;
    // A repeat from another chat changes nothing, but other words that it puts are its own.
    const isRepeat = old && (op !== "put" || (old.text === text && sameJson(old.data, data)));
    return { ...command, scope: isRepeat ? old.scope : { conversation: [chat] } };
  };
}
