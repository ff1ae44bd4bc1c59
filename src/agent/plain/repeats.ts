// A call that is repeated with another value, after the user has spoken, may show a change of mind.
import { groupBy } from "../../core/model/collections.js";
import type { Json } from "../../core/model/json.js";
import type { Action, ToolCall } from "../action.js";
import type { Line } from "../findings/dialogue.js";
import type { ChangeFinding } from "../findings/finding.js";
import { fieldsOf } from "../loose.js";
import { isDay, LONGEST_VALUE, wordsFor } from "../text/wording.js";

/** An order's or an account's number names another thing, and not another wish for the same thing. */
const IDENTIFIER = /^(?=.*\d)[^\s:]{5,}$|^[A-Z]{6}$|^\w+(?:[-/.]\w+){2,}$/;
/** An expression or a text is the agent's own making, where a setting is a few words. */
const SETTING = /^[^\s+*]+(?: [^\s+*]+){0,4}$/;
/** With one of these, the user wants the new value beside the old. */
const ADDING = /\b(?:also|too|as well|compare|both)\b/i;

const isSetting = (value: string): boolean => SETTING.test(value) && (isDay(value) || !IDENTIFIER.test(value));

/** The arguments that are single values, by field. */
function settingsOf(input: Json): Map<string, string> {
  const entries = Object.entries(fieldsOf(input)).flatMap(([field, value]) =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.entries(value).map(([inner, each]) => [`${field}.${inner}`, each] as const)
      : [[field, value] as const],
  );
  return new Map(
    entries.flatMap(([field, value]) =>
      typeof value !== "object" && String(value).length <= LONGEST_VALUE ? [[field, String(value)] as const] : [],
    ),
  );
}

/** The latest message that spells a value. Where none does, the agent made it of the one that it was answering. */
function givenFor(value: string, messages: readonly Line[]): { words?: string; line: Line } | undefined {
  const line = messages.findLast(({ text }) => wordsFor(value, text)) ?? messages.at(-1);
  return line && { words: wordsFor(value, line.text), line };
}

function changeFrom(earlier: Line, call: ToolCall, lines: readonly Line[]): ChangeFinding | undefined {
  const messages = lines.filter(({ role }) => role === "user");
  const saidBefore = messages.filter(({ order }) => order < earlier.order);
  const saidSince = messages.filter(({ order }) => order > earlier.order);
  const [before, after] = [settingsOf((earlier.call as ToolCall).input), settingsOf(call.input)];
  const changed = [...before].filter(([field, old]) => (after.get(field) ?? old).toLowerCase() !== old.toLowerCase());
  // The way back is another journey.
  const isSwapped = changed.filter(([, old]) => [...after.values()].includes(old)).length > 1;
  if (isSwapped || !changed.every(([, old]) => isSetting(old))) return undefined;
  const changes = changed.flatMap(([field, old]) => {
    const was = givenFor(old, saidBefore);
    const now = givenFor(after.get(field) as string, saidSince);
    // With nothing spelt out, only a call that answers the message at once shows what the message meant.
    const isAtOnce = now && !lines.some(({ call, order }) => call && order > now.line.order);
    return was && now && (now.words || isAtOnce) && !ADDING.test(now.line.text) ? { was, now } : [];
  });
  const { was, now } = changes.find((change) => change.now.words) ?? changes[0] ?? {};
  if (!was || !now) return undefined;
  return {
    type: "change",
    was: was.words ?? "",
    wasIn: was.line,
    now: now.words ?? "",
    nowIn: now.line,
    work: [earlier],
  };
}

/** Whether a call could show a change of mind. Acting twice is usual, and a coding agent looks at whatever was just named. */
export const mayRepeat = ({ nature, isShell, files, input }: Action): boolean =>
  nature === "lookup" && !isShell && files.length === 0 && !("pattern" in fieldsOf(input));

/** What the last of some lines shows the user to have changed. */
export function repeatsIn(lines: readonly Line[]): ChangeFinding[] {
  const [{ call }, before] = [lines[lines.length - 1], lines.slice(0, -1)];
  const earlier = before.filter((line) => line.call?.name === call?.name && line.call && !line.isQuestioned);
  const changes = earlier.flatMap((line) => changeFrom(line, call as ToolCall, before) ?? []);
  const alike = groupBy(changes, ({ was, wasIn, nowIn }) => JSON.stringify([was, wasIn?.id, nowIn?.id]));
  return Array.from(alike.values(), (same) => ({ ...same[0], work: same.flatMap(({ work = [] }) => work) }));
}
