import type { Brief, Item, Ledger } from "../../index.js";
import { hasCode } from "../../model/errors.js";
import { isWithdrawn } from "../../model/item.js";
import { literal } from "../../model/wording.js";
import type { Cursor } from "../../session/cursor.js";
import { type HostTraits, MOST_CONTEXT, within } from "./hosts.js";

/** That a prompt came, or that a file was read or edited, would crowd out the work. */
function isWork({ id, status }: Pick<Item, "id" | "status">): boolean {
  return status !== "valid" || !/^(?:prompt|file|read|edit):/.test(id);
}

/** The brief in at most `room`, as the host measures it, or `undefined` if what must go in takes more. */
export function briefWithin(ledger: Ledger, host: HostTraits, room: number): Brief | undefined {
  try {
    return ledger.brief({ maxTokens: Math.max(0, room), countTokens: host.sizeOf, include: isWork });
  } catch (error) {
    if (!hasCode(error, "overflow")) throw error;
    return undefined;
  }
}

/** The rules that have changed since the model was shown them. Those that do not fit in `room` wait for the next time. */
export function ruleNews(ledger: Ledger, host: HostTraits, cursor: Cursor, room: number): string {
  const heading = "These rules have changed since you were shown them:";
  const changed = cursor.changedRules();
  if (changed.length === 0 || room < 2 * heading.length) return "";
  const entries = ledger.brief({ include: () => false }).sections.find(({ name }) => name === "rules")?.entries;
  const lines = new Map(entries?.map(({ id, line }) => [id, line]));
  for (const { id, status } of changed) if (isWithdrawn(status)) lines.set(id, `- ${literal(id)} no longer applies.`);
  const text = within(
    host,
    room - heading.length - 2,
    changed.flatMap(({ id }) => lines.get(id) ?? []),
  );
  cursor.show(({ id, kind }) => kind === "instruction" && text.includes(lines.get(id) ?? ""));
  return `${heading}\n${text}`;
}

/** For a text that cannot fit: a warning, `note`, and then as many whole entries as do fit, rules first. */
export function cutShort(host: HostTraits, text: string, note = ""): string {
  const sections = text.trimEnd().split("\n\n");
  const rules = sections.filter((section) => section.startsWith("## Rules"));
  const areRulesCut = host.sizeOf(rules.join()) > MOST_CONTEXT;
  const shown = areRulesCut ? rules : [...new Set([...rules, ...sections])];
  const lines = shown.join("\n").split("\n");
  const what = areRulesCut ? "rules in force" : "rules, criteria and open effects";
  const warning =
    `WARNING: the ${what} exceed this hook's size limit, so only some are below. All of them bind you. ` +
    "Before you act, read them in full: run `reliance brief` (or `npx reliance brief`), or call the `brief` tool.";
  const top = [warning, note].filter(Boolean).join("\n\n");
  return `${top}\n\n${within(host, MOST_CONTEXT - host.sizeOf(top) - 2, lines)}`;
}
