// The items of OpenAI's Responses API, which Codex logs and the Agents SDK keeps under slightly different names.
import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../../agent/loose.js";
import type { Ending, Place } from "../../../agent/steps.js";
import { type CommandEnding, endingOf, exited, refused, unfinished } from "../../../coding/logs/endings.js";
import { message } from "../../../coding/logs/speech.js";
import { type LogFile, readEach } from "./entries.js";
import { isChatMessage, readMessage } from "./messages.js";
import { call, ended, type Parsed } from "./parsed.js";
import { Processes, unwrap } from "./processes.js";

const SILENT = new Set([
  "reasoning",
  "reasoning_deadline",
  "ghost_snapshot",
  "compaction",
  "compaction_trigger",
  "configuration_update",
  "current_time_reminder",
  "item_reference",
  "additional_tools",
  "mcp_list_tools",
]);
/** The provider runs these itself, so one item is both the call and its result. */
const HOSTED = /^(?:web_search|file_search|code_interpreter|image_generation|mcp|hosted_tool)_call$/;
const CALL = /_call$|^program$/;
const OUTPUT = /_call_(?:output|result)$|^(?:program|tool_search)_output$/;

export function isItem({ type, call_id, callId, id }: Loose): boolean {
  if (type === "hosted_tool_call") return true;
  return (CALL.test(stringOf(type)) || OUTPUT.test(stringOf(type))) && (call_id ?? callId ?? id) !== undefined;
}

export const isChatEntry = (entry: Loose): boolean => isChatMessage(entry) || isItem(entry);

const idOf = (item: Loose): string => stringOf(item.call_id ?? item.callId ?? item.id);

function nameOf({ type, name }: Loose): string {
  if (type === "function_call" || type === "custom_tool_call") return stringOf(name);
  return stringOf(name) || stringOf(type).replace(/^local_|_call$/g, "");
}

function argumentsOf(item: Loose): unknown {
  const { commands } = fieldsOf(item.action);
  if (Array.isArray(commands)) return { command: commands.map(stringOf).join("\n") };
  const { code, queries, actions } = item;
  const given = item.arguments ?? item.input ?? item.action ?? item.operation;
  return given ?? (code ? { code } : queries ? { queries } : actions ? { actions } : {});
}

/** The item's status can only make things worse: `completed` says that there is an output, and not that it is good. */
function withStatus(ending: CommandEnding, status: unknown): CommandEnding {
  if (status === "failed") return { ...ending, outcome: "failed", isError: true };
  return ending.outcome === "done" && status && status !== "completed" ? unfinished(ending.text) : ending;
}

function hostedEnding({ error, output, outputs, results, status, type }: Loose): Ending {
  if (error) return endingOf(fieldsOf(error).message ?? error, true);
  const logs = listOf(outputs).map((each) => fieldsOf(each).logs ?? each);
  // An image comes as its bytes, and a search as nothing at all.
  const text = type === "image_generation_call" ? "[image]" : textOf(output ?? results ?? logs);
  return withStatus(endingOf(text || `[${stringOf(status) || "no output"}]`), status);
}

/** The shell tool gives one output for each command. The first that did not succeed stands for all. */
function shellEnding(outputs: readonly Loose[]): Ending {
  const text = outputs.flatMap(({ stdout, stderr }) => [stdout, stderr].map(stringOf).filter(Boolean)).join("\n");
  const codes = outputs.map(({ outcome }) => fieldsOf(outcome).exit_code ?? fieldsOf(outcome).exitCode);
  if (codes.some((code) => typeof code !== "number")) return endingOf(text).refused ? refused(text) : unfinished(text);
  return exited(text, Number(codes.find((code) => code !== 0) ?? 0));
}

function outputOf(item: Loose): CommandEnding {
  const outputs = listOf(item.output).map(fieldsOf);
  if (outputs.some((each) => "outcome" in each)) return shellEnding(outputs);
  if (stringOf(item.type).startsWith("computer_")) return { text: "[screenshot]", outcome: "done" };
  return unwrap(textOf(item.output ?? item.result ?? item.tools));
}

/** Reads Responses items, and the chat messages that may be among them. */
export function itemReader(processes = new Processes()): (item: Loose, place: Place) => Parsed[] {
  const awaitingApproval = new Map<unknown, Loose>();

  function readApproval({ approval_request_id: id, approve, reason }: Loose, place: Place): Parsed[] {
    const request = awaitingApproval.get(id);
    if (approve !== false || !request) return [];
    const ending = refused(stringOf(reason) || "The call was not approved.");
    return [call(id, request.name, request.arguments, place), ended(id, ending, place)];
  }

  return (given, place) => {
    // The Agents SDK keeps the provider's own item inside its own.
    const inner = given.type === "hosted_tool_call" ? fieldsOf(given.providerData) : {};
    const kind = [inner.type, given.name].map(stringOf).find((each) => each.startsWith("mcp_") || HOSTED.test(each));
    const item =
      given.type === "hosted_tool_call" && kind ? { ...given, name: undefined, ...inner, type: kind } : given;
    const [type, id] = [stringOf(item.type), idOf(item)];
    if (type === "mcp_approval_request") awaitingApproval.set(item.id, item);
    if (type === "mcp_approval_request" || SILENT.has(type)) return [];
    if (type === "mcp_approval_response") return readApproval(item, place);
    if (type === "agent_message") return message("host", textOf(item.content), place);
    if (OUTPUT.test(type)) return processes.output(id, withStatus(outputOf(item), item.status), place);
    if (!CALL.test(type)) return readMessage(item, place);
    const step = call(id, nameOf(item), argumentsOf(item), place);
    return HOSTED.test(type) ? [step, ended(id, hostedEnding(item), place)] : processes.call(step);
  };
}

/** A whole response stands for the items of its output. */
const itemsIn = (entry: Loose): Loose[] => (entry.object === "response" ? listOf(entry.output).map(fieldsOf) : [entry]);

export function readItems({ entries }: LogFile, read = itemReader()): Parsed[] {
  return readEach(entries, (entry, place) => itemsIn(entry).flatMap((item) => read(item, place)));
}
