import type { Ledger } from "../../index.js";
import { hasCode } from "../../model/errors.js";
import { MOST_CONTEXT, sizeFor, within } from "./hosts.js";
import type { Session } from "./session.js";

const OWN_ITEM = /^- \[("(?:file|read):(?:[^"\\]|\\.)*"|(?:prompt|file|read|edit):[^ \]]+)/;
/** What a line that will be dropped is charged. If it were free, a brief would walk through every one of them. */
const DROPPED_SIZE = 24;

/**
 * Whether a line of a brief only says that a prompt came, or that a file was read or edited. Those would crowd out the
 * work.
 */
function isBookkeeping(ledger: Ledger, line: string): boolean {
  const name = OWN_ITEM.exec(line)?.[1];
  const item = name === undefined ? undefined : ledger.get(name.startsWith('"') ? JSON.parse(name) : name);
  return item?.status === "valid" && !item.pinned && item.kind !== "instruction" && item.kind !== "criterion";
}

/** The brief in at most `room`, as the host measures it, or `undefined` if what must go in takes more. */
export function briefWithin({ ledger, host }: Session, room: number): string | undefined {
  const sizeOf = (line: string): number => (isBookkeeping(ledger, line) ? DROPPED_SIZE : sizeFor(host, line) + 1);
  const countTokens = (text: string): number =>
    text
      .trimEnd()
      .split("\n")
      .reduce((sum, line) => sum + sizeOf(line), 0);
  try {
    const lines = ledger.brief({ maxTokens: room, countTokens }).text.split("\n");
    const kept = lines.filter((line) => !isBookkeeping(ledger, line));
    const dropped = lines.filter((line) => !line.endsWith("]") && isBookkeeping(ledger, line)).length;
    return kept
      .join("\n")
      .replace(/^## .*\n\n/gm, "")
      .replace(/\d+(?= not shown\.\n$)/, (omitted) => String(Number(omitted) + dropped));
  } catch (error) {
    if (!hasCode(error, "overflow")) throw error;
    return undefined;
  }
}

/** For a text that cannot fit: a warning, `note`, and then as many whole entries as do fit, rules first. */
export function cutShort({ host }: Session, text: string, note = ""): string {
  const sections = text.trimEnd().split("\n\n");
  const rules = sections.filter((section) => section.startsWith("## Rules"));
  const areRulesCut = sizeFor(host, rules.join()) > MOST_CONTEXT;
  const shown = areRulesCut ? rules : [...new Set([...rules, ...sections])];
  const lines = shown.join("\n").split("\n");
  const what = areRulesCut ? "rules in force" : "rules, criteria and open effects";
  const warning =
    `WARNING: the ${what} exceed this hook's size limit, so only some are below. All of them bind you. ` +
    "Before you act, read them in full: run `reliance brief` (or `npx reliance brief`), or call the `brief` tool.";
  const top = [warning, note].filter(Boolean).join("\n\n");
  return `${top}\n\n${within(host, MOST_CONTEXT - sizeFor(host, top) - 2, lines)}`;
}
