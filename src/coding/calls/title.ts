import { isAbsolute } from "node:path";
import { fieldsOf, textOf } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import { oneLine } from "../../agent/text/excerpt.js";
import { leavesOf } from "../../agent/text/values.js";
import { lazily } from "../../core/model/collections.js";
import type { HostAction } from "./action.js";
import { filesUsed } from "./files.js";
import { keysTyped } from "./tools.js";

const MOST_NAMED = 3;
const dayFormat = lazily(() => new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" }));

/** A transcript does not say where the project begins, and the end of a path is what a person knows it by. */
const tailOf = (path: string): string => (isAbsolute(path) ? path.split(/[/\\]/).slice(-2).join("/") : path);

const toolOf = ({ name }: HostAction): string =>
  name
    .replace(/^mcp__/, "")
    .replaceAll("__", " ")
    .trim() || "A tool";

function withDayInWords(value: string): string {
  const isDay = /^\d{4}-\d\d-\d\d$/.test(value) && new Date(value).toJSON()?.startsWith(value);
  return isDay ? dayFormat().format(new Date(value)) : value;
}

export const titleOfEdit = (files: readonly string[]): string => oneLine(`Edit ${files.join(", ")}`);

function titleOfFileUse(action: HostAction): string | undefined {
  const { reads, edits } = filesUsed(action);
  if (edits.length > 0) return titleOfEdit(edits.map(tailOf));
  return reads.length > 0 ? oneLine(`Read ${reads.map(tailOf).join(", ")}`) : undefined;
}

function titleOfTyping({ name, input }: HostAction): string | undefined {
  if (name !== "write_stdin") return undefined;
  const { chars, session_id } = fieldsOf(input);
  const [keys, process] = [keysTyped(input), `process ${textOf(session_id)}`];
  return oneLine(keys ? `Type ${JSON.stringify(keys)} into ${process}` : `${chars ? "Stop" : "Poll"} ${process}`);
}

/** A folder's whole path would leave no room for the command. */
const titleOfLine = (line: string): string =>
  oneLine(line.replace(/^cd (?:\/[^\s/]+){2,50}(\/[^\s/]+\/[^\s/]+ &&)/, "cd …$1"));

/** A call in a few words: "Edit src/cart.js", "git push origin main", "search_rooms: 3 March 2027". */
export function titleOf(action: HostAction): string {
  const isPatch = action.commands.length === 1 && action.commands[0].words[0] === "apply_patch";
  const ofPatch = isPatch && titleOfFileUse({ ...action, name: "apply_patch", commands: [] });
  const plain = ofPatch || titleOfLine(action.line ?? "") || titleOfTyping(action) || titleOfFileUse(action);
  if (plain) return plain;
  const given = leavesOf(action.input).flatMap(([, leaf]) => leaf.trim() || []);
  const named = given.slice(0, MOST_NAMED).map(withDayInWords).join(", ");
  return oneLine(named ? `${toolOf(action)}: ${named}` : toolOf(action));
}

/** It leaves out the call's arguments, or redacting the call would leave a secret here. */
export function titleOfResult(action: HostAction, { text, outcome }: Ending): string {
  const words = action.commands.find(({ words }) => words[0] !== "cd")?.words.join(" ") ?? "";
  const program = /^[\w./-]+(?: [a-z]{2,12}(?= |$))?(?= |$)/.exec(words)?.[0];
  const subject = program ?? titleOfFileUse(action) ?? toolOf(action);
  return oneLine(
    `${subject} ${outcome === "failed" ? "failed" : "returned"}${text.trim() && `: ${text.slice(0, 400)}`}`,
  );
}
