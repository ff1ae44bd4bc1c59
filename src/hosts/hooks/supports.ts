import type { Item } from "../../index.js";
import type { Suggestion } from "../../session/inference/infer.js";
import { type EarlierItem, suggestSupports } from "../../session/suggest.js";
import type { CallEvent } from "./event.js";
import { fileOf } from "./files.js";
import { promptsOf, recentHistory, type Session } from "./session.js";

const RECENT_PROMPTS = 16;
const RECENT_ITEMS = 100;

/** The hooks store less of a call than an ingested transcript does. This gives it the shape that the rules read. */
function asEarlier(item: Item): EarlierItem {
  const { id, kind, text, provenance } = item;
  if (kind === "instruction") {
    // A rule belongs to the prompt that stated it, but does not fall with it.
    const origin = { id: provenance.source ?? "", version: 1, inferred: { rule: "sentence", evidence: "" } };
    return { id, kind, text, supports: [[origin]] };
  }
  const file = fileOf(item);
  return file ? { id, kind, text: "", data: { tool: "Read", input: { file_path: file } } } : item;
}

/** An edit is kept as an artifact, so that a correction can reopen it. To the rules it is a change in the world. */
function asEdit(item: EarlierItem): EarlierItem {
  return item.kind === "artifact" && item.id.startsWith("edit:") ? { ...item, kind: "effect" } : item;
}

/** What a call relies on, by the extractor's rules, among the rules in force and what this session did lately. */
export async function supportsFor(
  session: Session,
  event: CallEvent,
  also: readonly Item[] = [],
): Promise<Suggestion[]> {
  const { ledger, key } = session;
  const isOurs = (id: string): boolean => !/^(?:prompt|edit|call|read):/.test(id) || id.includes(`:${key}:`);
  const recent = (await recentHistory(session))
    .flatMap(({ events }) => events.flatMap((event) => (event.type === "recorded" ? [event.id] : [])))
    .filter(isOurs)
    .slice(-RECENT_ITEMS)
    .flatMap((id) => ledger.get(id) ?? []);
  const earlier = [...ledger.items({ kind: "instruction" }), ...promptsOf(session).slice(-RECENT_PROMPTS), ...recent]
    .concat(also)
    .filter(({ status }) => status === "valid")
    .sort((a, b) => a.provenance.seq - b.provenance.seq);
  return suggestSupports({ name: event.tool_name, input: event.tool_input }, earlier.map(asEarlier).map(asEdit));
}
