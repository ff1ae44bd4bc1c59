import type { Json } from "../../model/json.js";
import { fieldsOf, stringOf } from "../loose.js";
import { distinct, leavesOf, type Value, valuesInText } from "../text/values.js";
import { wordsOf } from "../text/words.js";
import { type ShellNature, shellNature } from "./shell.js";

/** A tool's name and arguments. */
export interface ToolCall {
  readonly name: string;
  readonly input: Json;
}

/** Says whether a call changes the world. `undefined` leaves it to the built-in reading of names and commands. */
export type IsEffect = (call: ToolCall) => boolean | undefined;

/** A `note` is the agent's own bookkeeping, and a `question` is put to the user through a tool. */
export type Nature = ShellNature | "note" | "question" | "delegation";

/** A call as the rules see it. */
export interface Action extends ToolCall {
  readonly nature: Nature;
  readonly isShell: boolean;
  readonly values: readonly Value[];
  /** The files that it reads or writes. */
  readonly files: readonly string[];
}

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));
const READING = setOf(`get list search find read grep glob ls fetch view show look lookup query describe inspect check
  count calculate calculator compute estimate retrieve browse preview validate verify compare status info details output
  screenshot snapshot wait`);
const WRITING = setOf(`create update delete remove write edit set add send post put patch apply replace insert
  save submit move run execute exec mark cancel modify change clear reset stop start upload publish`);
const SHELL = setOf("bash shell sh zsh terminal exec command cmd");
/** Arguments that steer the tool or explain the call, and carry nothing into it. */
const SETTING =
  /^(?:title|description|justification|explanation|workdir|cwd|limit|offset|output_mode|max_\w+|timeout\w*|\w+_ms)$/;
const PATH_FIELD = /(?:path|file|filename|file_name)s?$/i;
const MOST_FILES = 64;

function commandLineOf({ name, input }: ToolCall): string | undefined {
  if (!wordsOf(name).some((word) => SHELL.has(word))) return undefined;
  const command = fieldsOf(input).command ?? fieldsOf(input).cmd ?? input;
  if (!Array.isArray(command)) return stringOf(command) || undefined;
  return (/^-\w?c$/.test(stringOf(command[1])) ? command.slice(2) : command).map(stringOf).join(" ");
}

function natureByName({ name, input }: ToolCall): Nature {
  const words = wordsOf(name.split("__").at(-1) ?? name);
  const phrase = words.join(" ");
  if (
    /^(?:think|todo (?:write|read)|write todos|update plan|enter plan mode|task (?:create|update)|skill)$/.test(phrase)
  ) {
    return "note";
  }
  if (/^(?:exit plan mode|ask (?:user|human).*|request user input)$/.test(phrase)) return "question";
  if (/^(?:task|agent|spawn agent)$/.test(phrase)) return "delegation";
  const { command, method, sql, query } = fieldsOf(input);
  if (command === "view" || /^(?:get|head)$/i.test(stringOf(method))) return "lookup";
  if (/^(?:post|put|patch|delete)$/i.test(stringOf(method))) return "effect";
  const statement = words.some((word) => /^(?:sql|query|db)$/.test(word)) ? stringOf(sql ?? query).trimStart() : "";
  if (/^(?:insert|update|delete|drop|alter|create|truncate|mutation)\b/i.test(statement)) return "effect";
  if (/^select\b[^;]*;?$/i.test(statement)) return "lookup";
  if (/^(?:run )?tests?$/.test(phrase)) return "check";
  // The verb comes first, unless two are joined: `get_post` reads, `find_and_replace` and `check_in` write.
  const verbs = words.filter((word) => READING.has(word) || WRITING.has(word));
  const isJoined =
    /\bcheck (?:in|out)\b/.test(phrase) || (/\b(?:and|or)\b/.test(phrase) && verbs.some((verb) => WRITING.has(verb)));
  const isNoun =
    /^(?:status|info|details|output|list|count|snapshot|view)$/.test(verbs[0] ?? "") && verbs[0] !== words[0];
  return READING.has(verbs[0]) && !isJoined && !isNoun ? "lookup" : "effect";
}

function filesOf(leaves: readonly [string, string][], commandLine: string | undefined): string[] {
  const named = leaves.flatMap(([field, leaf]) => {
    if (PATH_FIELD.test(field) && leaf.length < 1000) return [leaf];
    return [...leaf.matchAll(/^\*\*\* (?:Add|Update|Delete) File: (.{1,1000})$/gm)].map(([, path]) => path);
  });
  // Version control names files without reading or writing them.
  const line = commandLine === undefined || /^(?:git|gh) /.test(commandLine) ? "" : commandLine.slice(0, 2000);
  const onLine = line.replaceAll("\\ ", "_").split(/[\s'"<>;|]/);
  const paths = [...named, ...onLine.filter((word) => /^[\w./~-]*\w\.[a-zA-Z]\w{0,7}$/.test(word))];
  return [...new Set(paths.map((path) => path.replaceAll("\\", "/").replace(/^\.\//, "")))].slice(0, MOST_FILES);
}

export function actionOf(call: ToolCall, isEffect?: IsEffect): Action {
  const { name, input } = call;
  const commandLine = commandLineOf(call);
  const guess = commandLine === undefined ? natureByName(call) : shellNature(commandLine);
  const told = isEffect?.({ name, input });
  const nature = told ? "effect" : told === false && guess === "effect" ? "lookup" : guess;
  const leaves = leavesOf(input);
  const files = filesOf(leaves, commandLine);
  // Elsewhere a `description` or a `limit` is the very thing that the call is about.
  const isCoding = commandLine !== undefined || files.length > 0 || stringOf(fieldsOf(input).code).includes("\n");
  const carried = commandLine === undefined ? leaves.filter(([field]) => !(isCoding && SETTING.test(field))) : [];
  const values = [
    ...valuesInText(commandLine ?? "", true),
    ...carried.flatMap(([, leaf]) => valuesInText(leaf, (nature === "effect" && files.length > 0) || undefined)),
  ];
  return {
    name,
    input,
    nature,
    isShell: commandLine !== undefined,
    values: nature === "note" ? [] : distinct(values),
    files,
  };
}
