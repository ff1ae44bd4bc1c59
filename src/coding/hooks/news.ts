import { isWithdrawn } from "../../core/model/item.js";
import { literal, quote } from "../../core/model/wording.js";
import { isCorrectedWords, type Waiting } from "../project/written.js";
import { within } from "./answer.js";
import type { Host } from "./hosts/host.js";
import { asWord } from "./questions.js";
import type { Scene } from "./scene.js";

export const ON_CORRECTIONS =
  "When the user lays down a constraint that is not among the rules, call the `ledger_rule` tool. When they take back or change something that they said, call `ledger_correct`, and go by their later words.";

/** Whether the hooks made an item. Its id means nothing to a reader. */
export const isHooks = (id: string): boolean => /^(?:prompt|file|read|edit|call|written):/.test(id);

/** A brief's line for a rule. Every rule that a session is shown applies to it, and in its worktree. */
export const withoutWorktree = (line: string): string =>
  line.replace(/^([^\]]*?), only where (?:worktree|session) is (?:"(?:[^"\\]|\\.)*"|[^,\]\s]+)(?=[,\]])/, "$1");

/** The files that changed rules leave to be looked at, and how their entries are closed. */
export function waitingNote(host: Host, waiting: readonly Waiting[], room: number): string {
  const withFiles = waiting.filter(({ reopened, review }) => reopened.length + review.length > 0);
  if (withFiles.length === 0) return "";
  const id = withFiles.length === 1 ? asWord(withFiles[0].rule.id) : "RULE";
  const advice = `Check each file against the rule as it is now. Editing a file closes its entry. Once the rest are right as they are, call the \`reviewed\` tool or run \`reliance reviewed ${id}\`.`;
  const rest = "`reliance summary` lists them all.";
  const left = room - host.sizeOf(advice + rest) - 40;
  const total = withFiles.reduce((sum, { reopened, review }) => sum + reopened.length + review.length, 0);
  const entries = withFiles.map(({ rule, reopened, review }) => {
    const list = (label: string, names: readonly string[]): string[] => {
      const share = Math.max(80, ((left - 300 * withFiles.length) * names.length) / total);
      return names.length > 0 ? [`  ${label}: ${within(host, share, names.map(literal), ", ")}`] : [];
    };
    if (isCorrectedWords(rule.id)) {
      const corrected = `- The user has corrected their words (${quote(rule.id)}). They now say: ${quote(rule.text)}`;
      return [corrected, ...list("Written since the earlier words", reopened)].join("\n");
    }
    return [
      `- The rule ${quote(rule.id)} ${isWithdrawn(rule.status) ? "was dropped. It said" : "has changed. It now says"}: ${quote(rule.text)}`,
      ...list("Relied on it", reopened),
      ...list(reopened.length > 0 ? "Also written under it" : "Written under it", review),
    ].join("\n");
  });
  const lists = within(host, left, entries);
  return [lists, lists.includes("… and ") ? `${advice} ${rest}` : advice].join("\n");
}

/**
 * The rules that have changed since the model was shown them, and the files that this leaves to be looked at. Rules that
 * do not fit in `room` wait for the next time. `told` has those that the same message gives already.
 */
export function ruleNews(
  { host, session }: Scene,
  room: number,
  { told = [], withFiles = true }: { told?: readonly string[]; withFiles?: boolean } = {},
): string {
  const { ledger, workspace, written } = session;
  const scope = session.reach;
  const heading = "These rules have changed since you were shown them:";
  const changed = workspace.cursor.changedRules(scope);
  workspace.cursor.show(({ id }) => told.includes(id));
  if (changed.length === 0 || room < 2 * heading.length) return "";
  const untold = changed.filter(({ id }) => !told.includes(id));
  const sections = untold.length > 0 ? ledger.brief({ scope, countTokens: host.sizeOf }).sections : [];
  const entries = sections.find(({ name }) => name === "rules")?.entries;
  const lines = new Map(entries?.map(({ id, line }) => [id, withoutWorktree(line)]));
  for (const { id, text, heard, scope } of untold.filter(({ status }) => isWithdrawn(status))) {
    // Repeating a lifted rule invites obeying it. But the model knows one from a file or plain words only by its wording.
    const wording = heard || scope.worktree ? ` It said: ${quote(text)}` : "";
    lines.set(id, `- ${literal(id)} no longer applies.${wording}`);
  }
  const list = within(
    host,
    room - heading.length - 2,
    untold.flatMap(({ id }) => lines.get(id) ?? []),
  );
  workspace.cursor.show(({ id }) => lines.has(id) && list.includes(lines.get(id) as string));
  const rules = list && `${heading}\n${list}`;
  const hasOld = withFiles && changed.some(({ version, status }) => version > 1 || isWithdrawn(status));
  const waiting = hasOld ? written.waiting().filter(({ rule }) => changed.some(({ id }) => id === rule.id)) : [];
  const left = room - host.sizeOf(rules) - 2;
  return [rules, left > 500 ? waitingNote(host, waiting, left) : ""].filter(Boolean).join("\n");
}
