import type { Item } from "../../core/model/item.js";
import { type Action, actionOf } from "../calls/action.js";
import { fieldsOf, inputOf, stringOf, textOf } from "../loose.js";
import { fileOf } from "../names.js";
import { inferCall, type Suggestion } from "./infer.js";
import { Memory } from "./memory.js";
import { Standing } from "./standing.js";

/** As much of an item as the rules read. An item from a ledger fits. */
export type EarlierItem = Pick<Item, "id" | "kind" | "text"> &
  Partial<Pick<Item, "data" | "authority" | "supports" | "input" | "result" | "phase" | "probe" | "provenance">>;

/** The item that an ingested result or instruction came from. */
function originOf({ supports }: EarlierItem, rule: "result" | "sentence"): string | undefined {
  return supports?.[0]?.find((pin) => pin.inferred?.rule === rule)?.id;
}

/** The call that an item records. An edit is kept as an artifact, but it changed the world too. */
export function actionIn({ kind, text, data, input }: EarlierItem): Action {
  const name = stringOf(fieldsOf(data).tool) || text.split(" ", 1)[0];
  const isEffect = kind === "effect" || kind === "artifact";
  return actionOf({ name, input: inputOf(input ?? fieldsOf(data).input) }, () => isEffect || undefined);
}

/** The keys that a memory must file to trace these calls' values. */
export function keysSoughtBy(actions: readonly (Pick<Action, "values"> | undefined)[]): Set<string> {
  return new Set(actions.flatMap((action) => action?.values.flatMap((value) => value.keys) ?? []));
}

/** Tells a memory of recorded items, oldest first, as if it had been there. */
export function recall(earlier: Iterable<EarlierItem>, memory: Memory, standing: Standing): void {
  const items = new Map(Array.from(earlier, (item) => [item.id, item]));
  const answered = new Set(Array.from(items.values(), (item) => originOf(item, "result")));
  for (const [id, item] of items) {
    const { kind, text, phase = "done" } = item;
    const { tool, failed, speaker } = fieldsOf(item.data);
    if (answered.has(id) || phase !== "done") continue;
    const content = [text, tool || speaker ? "" : textOf(item.data), textOf(item.result)].join("\n").trim();
    const file = fileOf(item);
    // A rule that was stated formally names its prompt as its source, and does not fall with it.
    const messageId = kind === "instruction" ? (originOf(item, "sentence") ?? item.provenance?.source) : undefined;
    if (kind === "instruction") standing.add({ id, text, messageId });
    if (file) memory.returned(id, actionOf({ name: "Read", input: { file_path: file } }), "", false);
    else if (kind === "observation" && item.authority === "user") memory.userSaid(id, text);
    else if (speaker === "agent") memory.agentSaid(text);
    else if (tool || kind === "effect") {
      memory.returned(id, actionIn(items.get(originOf(item, "result") ?? id) ?? item), content, failed === true);
    } else if (!messageId || !items.has(messageId)) memory.wasShown(id, content);
  }
}

/**
 * Suggests what a new tool call relies on, by the rules of `extract`, as members for `reliesOn`.
 *
 * Give the items oldest first. An observation with `user` authority is a turn of the user's. A done effect, or an
 * item whose `data` is `{ tool, input, failed }`, is a call with its result. Any other item can supply a value.
 * Statuses are not read: leave out what must not be suggested.
 */
export function suggestSupports(call: { name: string; input?: unknown }, earlier: Iterable<EarlierItem>): Suggestion[] {
  const action = actionOf({ name: call.name, input: inputOf(call.input) });
  const [memory, standing] = [new Memory(keysSoughtBy([action])), new Standing()];
  recall(earlier, memory, standing);
  return standing.bind(inferCall(action, memory), action);
}
