import { fieldsOf, type Loose, listOf, stringOf, tryJson } from "../../../agent/loose.js";
import type { Place, Speaker } from "../../../agent/steps.js";
import { quote } from "../../../core/model/wording.js";
import { flaggedEnding, holdsResults, readBlock, readCall } from "./blocks.js";
import { attributedTo, ended, joinTurns, miss, type Parsed, unknownType } from "./parsed.js";

const SPEAKERS = new Map<unknown, Speaker>([
  ["user", "user"],
  ["assistant", "agent"],
  ["model", "agent"],
  ["system", "host"],
  ["developer", "host"],
]);
const CALL_FIELDS = ["tool_calls", "toolCalls", "function_call"];
const LIKE_A_CALL = /(?:tool|function).?(?:call|use|invocation|result|response|output)s?$|^actions?$/i;

const isToolRole = (role: unknown): boolean => role === "tool" || role === "function";

export function isChatMessage(entry: Loose): boolean {
  const hasRole = SPEAKERS.has(entry.role) || isToolRole(entry.role);
  return hasRole && ["content", "parts", ...CALL_FIELDS].some((field) => field in entry);
}

export function blocksOf({ parts, content, toolInvocations }: Loose): readonly unknown[] {
  if (Array.isArray(parts)) return parts;
  const invocations = listOf(toolInvocations).map((toolInvocation) => ({ type: "tool-invocation", toolInvocation }));
  return [...(Array.isArray(content) ? content : [content]), ...invocations];
}

function callsIn(value: unknown, place: Place): Parsed[] {
  if (!value) return [];
  // An export from a database leaves the list as a string.
  const calls = typeof value === "string" ? tryJson(value) : value;
  if (typeof calls !== "object") return [miss("a list of calls that is not JSON", place)];
  return [calls ?? []].flat().flatMap((each) => readCall(each, place));
}

function strayCalls(entry: Loose, place: Place): Parsed[] {
  const isStray = (field: string): boolean =>
    LIKE_A_CALL.test(field) && !CALL_FIELDS.includes(field) && field !== "toolInvocations";
  return Object.entries(entry)
    .filter(([field, value]) => value && typeof value === "object" && Object.keys(value).length > 0 && isStray(field))
    .map(([field]) => miss(`calls or results under ${quote(field)}`, place));
}

function toolMessage(entry: Loose, place: Place): Parsed[] {
  const blocks = entry.parts ?? entry.content;
  if (holdsResults(blocks)) return listOf(blocks).flatMap((block) => readBlock("host", block, place));
  const id = entry.tool_call_id ?? entry.toolCallId ?? entry.call_id ?? listOf(entry.tool_call_ids)[0];
  const content = entry.content ?? listOf(entry.parts).map((part) => fieldsOf(part).content ?? part);
  return [ended(id, flaggedEnding(content, entry), place)];
}

/** Who speaks in a message or a block in the user's role, by the flags that hosts put on their own text. */
function authorOf({ injected, synthetic, isMeta, metadata, display_kind, _compressed_summary }: Loose): Speaker {
  if (_compressed_summary) return "summary";
  const isHidden = fieldsOf(metadata).userVisible === false || fieldsOf(metadata).synthetic === true;
  // Hermes gives a kind to each of its own notices, and to what the user types in mid-turn.
  return injected || synthetic || isMeta || isHidden || (display_kind && display_kind !== "steer") ? "host" : "user";
}

/** One message with a role, from any of the chat APIs. */
export function readMessage(entry: Loose, place: Place): Parsed[] {
  if (isToolRole(entry.role)) return toolMessage(entry, place);
  const speaker = SPEAKERS.get(entry.role);
  if (!speaker) {
    const role = stringOf(entry.role);
    return [role ? miss(`a message in the role ${quote(role)}`, place) : unknownType("message", entry.type, place)];
  }
  const blocks = blocksOf(entry).flatMap((block) =>
    attributedTo(authorOf(fieldsOf(block)), readBlock(speaker, block, place)),
  );
  const inContent = joinTurns(attributedTo(authorOf(entry), blocks));
  const called = new Set(inContent.flatMap((read) => (read.type === "call" && read.callId) || []));
  // LangChain keeps a provider's block and its own copy of the call.
  const listed = CALL_FIELDS.flatMap((field) => callsIn(entry[field], place));
  return [
    ...inContent,
    ...listed.filter((read) => read.type !== "call" || !called.has(read.callId)),
    ...strayCalls(entry, place),
  ];
}
