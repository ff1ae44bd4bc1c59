import type { Json } from "../../core/model/json.js";
import { fieldsOf, stringOf } from "../loose.js";
import { distinct, leavesOf, type Value, valuesInText } from "../text/values.js";
import { filesMentioned } from "./files.js";
import { natureOfCommand, type ShellNature } from "./programs.js";
import { commandsOf, type ShellCommand } from "./shell.js";
import { commandLineOf, natureOfTool } from "./tools.js";

/** A tool's name and arguments. */
export interface ToolCall {
  readonly name: string;
  readonly input: Json;
}

/** Says whether a call changes the world. `undefined` leaves it to the built-in reading of names and commands. */
export type IsEffect = (call: ToolCall) => boolean | undefined;

/**
 * A `note` is for the agent itself, as a to-do list is. A `poll` asks how something that it began is getting on, and a
 * `question` is put to the user through a tool.
 */
export type Nature = ShellNature | "note" | "poll" | "question" | "delegation";

/** What a call does, as far as its name and arguments show. */
export interface Action extends ToolCall {
  readonly nature: Nature;
  readonly isShell: boolean;
  /** A shell's command line. */
  readonly line?: string;
  readonly commands: readonly ShellCommand[];
  readonly values: readonly Value[];
  /** The files that it mentions. */
  readonly files: readonly string[];
}

/** Arguments that steer the tool or explain the call, and carry nothing into it. */
const SETTING =
  /^(?:title|description|justification|explanation|workdir|cwd|limit|offset|output_mode|max_\w+|timeout\w*|\w+_ms)$/;

/** Bookkeeping changes nothing outside, and no correction calls for doing it again. */
export const isBookkeeping = ({ nature }: Action): boolean => nature === "note" || nature === "poll";

function natureOfLine(commands: readonly ShellCommand[]): Nature {
  const natures = new Set(commands.map(natureOfCommand));
  return natures.has("effect") ? "effect" : natures.has("check") ? "check" : "lookup";
}

/** The one reading of a call, whichever host it came from. */
export function actionOf({ name, input }: ToolCall, isEffect?: IsEffect): Action {
  const line = commandLineOf({ name, input });
  const commands = line === undefined ? [] : commandsOf(line);
  const guess = line === undefined ? natureOfTool({ name, input }) : natureOfLine(commands);
  const told = isEffect?.({ name, input });
  const nature = told ? "effect" : told === false && guess === "effect" ? "lookup" : guess;
  const leaves = leavesOf(input);
  const files = filesMentioned(leaves, line);
  // Elsewhere a `description` or a `limit` is the very thing that the call is about.
  const isCoding = files.length > 0 || stringOf(fieldsOf(input).code).includes("\n");
  const carried = line === undefined ? leaves.filter(([field]) => !(isCoding && SETTING.test(field))) : [];
  const values = [
    ...valuesInText(line ?? "", true),
    ...carried.flatMap(([, leaf]) => valuesInText(leaf, (nature === "effect" && files.length > 0) || undefined)),
  ];
  const isShell = line !== undefined;
  return { name, input, nature, isShell, line, commands, files, values: nature === "note" ? [] : distinct(values) };
}
