// SWE-agent and mini-swe-agent. Without a tool API, the command is in the reply and its output in the user's role.
import { fieldsOf, type Loose, listOf, stringOf, textOf } from "../../../agent/loose.js";
import type { Ending, Place } from "../../../agent/steps.js";
import { endingOf, refused, unfinished } from "../../../coding/logs/endings.js";
import { message } from "../../../coding/logs/speech.js";
import type { LogFile } from "./entries.js";
import { attributedTo, call, ended, type Parsed } from "./parsed.js";
import { itemReader, readItems } from "./responses.js";

const COMMAND_BLOCK = /^```(?:bash|sh|mswea_bash_command)[ \t\r]*\n(.*?)\r?\n```/gms;
/** SWE-agent's own commands, which look like the shell's. */
const EDITOR_COMMAND =
  /^(open|goto|scroll_up|scroll_down|find_file|search_dir|search_file|create|edit|insert|submit|str_replace_editor)(?:\s+|$)/;
/** The harness's templates. The task inside one is an issue's description, and the rest is the harness's own advice. */
const TEMPLATE =
  /^\s*(?:We're currently solving the following issue|Please solve this issue:|<uploaded_files>|<pr_description>)/;
const FORMAT_ERROR =
  /^\s*(?:Please always provide EXACTLY ONE|Your output was not formatted|Format error|Tool call error)/;
const FAILURE =
  /^(?:Your proposed edit has introduced new syntax error|No replacement was performed|Your edit was not applied)/;
const TIMEOUT =
  /^(?:The last command <command>|The command '[\s\S]{0,400}' was cancelled because)|<exception>.{0,400}timed out/;

export function isSweAgent(entry: Loose): boolean {
  if (stringOf(entry.trajectory_format).startsWith("mini-swe-agent")) return true;
  if (entry.role === "user") return typeof entry.content === "string" && entry.content.startsWith("<returncode>");
  return entry.role === "assistant" && "action" in entry && "thought" in entry;
}

function commandsIn(entry: Loose): string[] {
  const { actions } = fieldsOf(entry.extra);
  if (actions) return listOf(actions).map((action) => stringOf(fieldsOf(action).command));
  if (typeof entry.action === "string") return [entry.action.trim()].filter(Boolean);
  const blocks = [...textOf(entry.content).matchAll(COMMAND_BLOCK)];
  // The harness runs none if there are several.
  return blocks.length === 1 ? [blocks[0][1].trim()] : [];
}

function commandCall(command: string, place: Place): Parsed {
  const [opening, name] = EDITOR_COMMAND.exec(command) ?? [];
  if (opening === undefined) return call("", "bash", { command }, place);
  const rest = command.slice(opening.length);
  const [first, second] = rest.split(/\s+/, 2);
  if (name === "str_replace_editor") return call("", name, { command: first, path: second, arguments: rest }, place);
  return call("", name, name === "open" || name === "create" ? { path: first } : { arguments: rest }, place);
}

function harnessEnding(text: string): Ending {
  const opening = text.slice(0, 1000);
  if (/^Commands? not executed/.test(opening)) return refused(text);
  return TIMEOUT.test(opening) ? unfinished(text) : endingOf(text, FAILURE.test(opening) || undefined);
}

export function readSweAgent(file: LogFile): Parsed[] {
  const readItem = itemReader();
  let [awaited, hasReplied] = [0, false];

  return readItems(file, (entry, place) => {
    // A demonstration shows the model another run, which did not happen here.
    if (entry.is_demo) return [];
    const text = textOf(entry.content);
    if (entry.role === "assistant") {
      const read = readItem(entry, place);
      const commands = read.some(({ type }) => type === "call") ? [] : commandsIn(entry);
      [awaited, hasReplied] = [commands.length, true];
      return [...read, ...commands.map((command) => commandCall(command, place))];
    }
    const isOutput = entry.role === "user" || entry.role === "exit";
    if (isOutput && awaited > 0 && !FORMAT_ERROR.test(text)) {
      awaited--;
      return [ended("", harnessEnding(text), place)];
    }
    if (entry.role === "exit") return message("host", text, place);
    if (entry.role === "user" && !hasReplied && TEMPLATE.test(text)) return message("delegator", text, place);
    const isHarness = hasReplied && ("agent" in entry || "message_type" in entry || FORMAT_ERROR.test(text));
    return attributedTo(isHarness ? "host" : "user", readItem(entry, place)).map((read) =>
      read.type === "result" && read.exitCode === undefined
        ? ended(read.callId, harnessEnding(read.text), place)
        : read,
    );
  });
}
