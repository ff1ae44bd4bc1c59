import type { Item } from "../model/item.js";
import { actionOf } from "./calls/action.js";
import { fieldsOf, inputOf, stringOf, textOf } from "./read/loose.js";
import { inferCall, type Suggestion } from "./rules/infer.js";
import { Memory } from "./rules/memory.js";
import { Standing } from "./rules/standing.js";

/** As much of an item as the rules read. An item from a ledger fits. */
export type EarlierItem = Pick<Item, "id" | "kind" | "text"> &
  Partial<Pick<Item, "data" | "authority" | "input" | "result" | "error" | "phase">>;

/**
 * Suggests what a new tool call relies on, by the rules of `extract`, as members for `reliesOn`.
 *
 * Give the items oldest first. An observation with `user` authority is a turn of the user's. An effect, or an item
 * whose `data` is `{ tool, input, failed }`, is a call and its result. Any other item can supply a value. Statuses are
 * not read: leave out what must not be suggested.
 */
export function suggestSupports(call: { name: string; input?: unknown }, earlier: Iterable<EarlierItem>): Suggestion[] {
  const action = actionOf({ name: call.name, input: inputOf(call.input) });
  const memory = new Memory(new Set(action.values.flatMap((value) => value.keys)));
  const standing = new Standing();
  let lastCall: EarlierItem | undefined;
  for (const item of earlier) {
    const { id, kind, text } = item;
    const { tool, input, failed, speaker } = fieldsOf(item.data);
    const content = [text, textOf(item.data), textOf(item.result)].join("\n");
    if (kind === "instruction") {
      standing.add({ id, text });
      memory.wasShown(id, content);
    } else if (kind === "observation" && (item.authority === "user" || speaker === "user")) memory.userSaid(id, text);
    else if (speaker === "agent") memory.agentSaid(text);
    else if (kind === "effect" && (item.phase ?? "done") !== "done") lastCall = item;
    else if (tool && (kind === "decision" || kind === "handoff")) lastCall = item;
    else if (tool || kind === "effect") {
      // An ingested result does not repeat its arguments: they are on the call before it.
      const ofCall =
        fieldsOf(lastCall?.data).tool === tool ? (lastCall?.input ?? fieldsOf(lastCall?.data).input) : undefined;
      const made = { name: stringOf(tool) || text.split(" ", 1)[0], input: inputOf(item.input ?? input ?? ofCall) };
      memory.returned(
        id,
        actionOf(made, () => kind === "effect" || undefined),
        content,
        failed === true,
      );
      lastCall = undefined;
    } else memory.wasShown(id, content);
  }
  return standing.bind(inferCall(action, memory), action);
}
