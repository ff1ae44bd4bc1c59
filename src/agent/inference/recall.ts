import type { Item } from "../../core/model/item.js";
import { type Action, type CallReader, callIn } from "../action.js";
import { fieldsOf, textOf } from "../loose.js";
import { SoughtKeys } from "../text/mentions.js";
import type { RecentPast } from "./memory.js";
import type { RecentRules } from "./recent-rules.js";

/** As much of an item as the rules read. An item from a ledger fits. */
export type EarlierItem = Pick<Item, "id" | "kind" | "text"> &
  Partial<Pick<Item, "data" | "authority" | "supports" | "input" | "result" | "phase" | "probe" | "provenance">>;

/** The call that an ingested result came from, or the message that a rule did. */
export function cameFrom({ supports }: EarlierItem, rule: "result" | "sentence"): string | undefined {
  return supports?.[0]?.find((pin) => pin.inferred?.rule === rule)?.id;
}

/** The call that an item records. An edit is kept as an artifact, but it changed the world too. */
function actionIn(item: EarlierItem, calls: CallReader): Action {
  return calls.actionOf(callIn(item), () => item.kind === "effect" || item.kind === "artifact" || undefined);
}

const sightOf = (file: string): Action => ({
  name: "read",
  input: file,
  nature: "lookup",
  isShell: false,
  values: [],
  files: [file],
});

/** The keys that a memory must file to trace these calls' values. */
export function keysSoughtBy(actions: readonly (Pick<Action, "values"> | undefined)[]): SoughtKeys {
  const keys = new Set<string>();
  for (const action of actions) for (const value of action?.values ?? []) for (const key of value.keys) keys.add(key);
  return new SoughtKeys(keys);
}

/** Tells a memory of recorded items, oldest first, as if it had been there. */
export function recall(
  earlier: Iterable<EarlierItem>,
  memory: RecentPast,
  standing: RecentRules,
  calls: CallReader,
): void {
  const items = new Map(Array.from(earlier, (item) => [item.id, item]));
  const answered = new Set(Array.from(items.values(), (item) => cameFrom(item, "result")));
  for (const [id, item] of items) {
    const { kind, text, phase = "done" } = item;
    const { tool, failed, speaker } = fieldsOf(item.data);
    if (answered.has(id) || phase !== "done") continue;
    const content = [text, tool || speaker ? "" : textOf(item.data), textOf(item.result)].join("\n").trim();
    const file = calls.fileOf(item);
    // A rule that was stated formally names its prompt as its source, and does not fall with it.
    const messageId = kind === "instruction" ? (cameFrom(item, "sentence") ?? item.provenance?.source) : undefined;
    if (kind === "instruction") standing.add({ id, text, messageId });
    if (file) memory.returned(id, sightOf(file), "", false);
    else if (kind === "observation" && item.authority === "user") memory.userSaid(id, text);
    else if (speaker === "agent") memory.agentSaid(text);
    else if (tool || kind === "effect") {
      memory.returned(id, actionIn(items.get(cameFrom(item, "result") ?? id) ?? item, calls), content, failed === true);
    } else if (!messageId || !items.has(messageId)) memory.wasShown(id, content);
  }
}
