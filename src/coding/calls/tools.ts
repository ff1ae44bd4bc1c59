import type { Nature, ToolCall } from "../../agent/action.js";
import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { wordsOf } from "../../agent/text/words.js";
import { singleQuoted } from "../../core/platform/shell.js";

const setOf = (words: string): Set<string> => new Set(words.split(/\s+/));
const READING = setOf(`get list search find read grep glob ls fetch view show look lookup query describe inspect check
  count calculate calculator compute estimate retrieve browse preview validate verify compare status info details output
  screenshot snapshot wait`);
const WRITING = setOf(`create update delete remove write edit set add send post put patch apply replace insert
  save submit move run execute exec mark cancel modify change clear reset stop start upload publish`);
const SHELL_WORDS = setOf("bash powershell shell sh zsh terminal exec command cmd");
const NOTE =
  /^(?:think|todo (?:write|read)|write todos|update (?:plan|topic)|enter plan mode|task (?:create|update)|skill)$/;
const POLL = /^(?:(?:bash|task|agent) output|task (?:get|list)|wait(?: agent)?|sleep)$/;

const CONTROL_C = "\u0003";

/** What `write_stdin` types into a process. Control-C only stops it, and its own call says how it ended. */
export const keysTyped = (input: unknown): string => stringOf(fieldsOf(input).chars).replaceAll(CONTROL_C, "");

export const isOurTool = ({ name }: ToolCall): boolean => /^mcp__(?:plugin_reliance_)?reliance__/.test(name);
/** Whether it is a tool of ours by which the model points at the user's words. */
export const isPointing = ({ name }: ToolCall): boolean => /ledger_(?:correct|rule)$/.test(name);
export const isScheduling = ({ name }: ToolCall): boolean => name === "CronCreate" || name === "ScheduleWakeup";

/** The command line, if the tool is a shell. Some take it as a list of words. */
export function shellLineOf({ name, input }: ToolCall): string | undefined {
  if (!wordsOf(name).some((word) => SHELL_WORDS.has(word))) return undefined;
  const fields = fieldsOf(input);
  if (Array.isArray(fields.commands)) return fields.commands.map(stringOf).join("\n");
  const command = fields.command ?? fields.cmd ?? input;
  const words = listOf(command).map(stringOf);
  if (words.length === 3 && /^-\w?c$/.test(words[1])) return words[2];
  const quoted = words.map((word) => (/^[\w./=:@-]+$/.test(word) ? word : singleQuoted(word)));
  return stringOf(command) || quoted.join(" ") || undefined;
}

/** What a tool that is no shell does, going by its name and a few telling arguments. */
export function natureOfTool({ name, input }: ToolCall): Nature {
  const words = wordsOf(name.split("__").at(-1) ?? name);
  const phrase = words.join(" ");
  if (NOTE.test(phrase)) return "note";
  if (POLL.test(phrase) || (phrase === "write stdin" && !keysTyped(input))) return "poll";
  if (/^(?:exit plan mode|ask (?:user|human).*|request user input)$/.test(phrase)) return "question";
  if (/^(?:task|agent|(?:spawn|invoke|delegate to) agent)$/.test(phrase)) return "delegation";
  const { command, method, sql, query } = fieldsOf(input);
  if (/^(?:open|goto|scroll (?:up|down))$/.test(phrase)) return "lookup";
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
  // A server puts its own name first: `helm_list_releases`.
  if (/\blist \w+[^s]s$/.test(phrase) && verbs.length === 1 && words.indexOf("list") === 1) return "lookup";
  const isNoun =
    /^(?:status|info|details|output|list|count|snapshot|view)$/.test(verbs[0] ?? "") && verbs[0] !== words[0];
  return READING.has(verbs[0]) && !isJoined && !isNoun ? "lookup" : "effect";
}
