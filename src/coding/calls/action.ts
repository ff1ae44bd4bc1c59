import type { Action, IsEffect, Nature, ToolCall } from "../../agent/action.js";
import { fieldsOf, stringOf } from "../../agent/loose.js";
import { distinct, leavesOf, valuesInText } from "../../agent/text/values.js";
import { filesMentioned } from "./files.js";
import { fromPowerShell } from "./powershell.js";
import { natureOfCommand } from "./programs.js";
import { commandsOf, type ShellCommand } from "./shell.js";
import { natureOfTool, shellLineOf } from "./tools.js";

/** A call, with what a shell would make of it. */
export interface ParsedCall extends Omit<Action, "values" | "files"> {
  /** A shell's command line. */
  readonly line?: string;
  readonly commands: readonly ShellCommand[];
}

export type HostAction = ParsedCall & Action;

/** Arguments that steer the tool or explain the call, and carry nothing into it. */
const SETTING =
  /^(?:title|description|justification|explanation|workdir|cwd|limit|offset|output_mode|max_\w+|timeout\w*|\w+_ms)$/;

function natureOfLine(commands: readonly ShellCommand[]): Nature {
  const natures = new Set(commands.map(natureOfCommand));
  return natures.has("effect") ? "effect" : natures.has("check") ? "check" : "lookup";
}

/** The one reading of a call, whichever host it came from. */
export function parseCall({ name, input }: ToolCall, isEffect?: IsEffect): ParsedCall {
  const line = shellLineOf({ name, input });
  const commands = line === undefined ? [] : commandsOf(/powershell|pwsh/i.test(name) ? fromPowerShell(line) : line);
  const guess = line === undefined ? natureOfTool({ name, input }) : natureOfLine(commands);
  const told = isEffect?.({ name, input });
  const nature = told ? "effect" : told === false && guess === "effect" ? "lookup" : guess;
  return { name, input, nature, isShell: line !== undefined, line, commands };
}

/** The same with the values and files that it carries, from which its supports are inferred. */
export function withValues<Call extends ParsedCall>(parsed: Call): Call & Action {
  const { input, line, nature } = parsed;
  const leaves = leavesOf(input);
  const files = filesMentioned(leaves, line);
  // Elsewhere a `description` or a `limit` is the very thing that the call is about.
  const isCoding = files.length > 0 || stringOf(fieldsOf(input).code).includes("\n");
  const carried = line === undefined ? leaves.filter(([field]) => !(isCoding && SETTING.test(field))) : [];
  const values = [
    ...valuesInText(line ?? "", true),
    ...carried.flatMap(([, leaf]) => valuesInText(leaf, (nature === "effect" && files.length > 0) || undefined)),
  ];
  // With the spread first, V8 would give each action a hidden class of its own.
  return { files, values: nature === "note" ? [] : distinct(values), ...parsed };
}

export const actionOf = (call: ToolCall, isEffect?: IsEffect): HostAction => withValues(parseCall(call, isEffect));
