import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import type { Command } from "../../core/model/commands.js";
import { defined } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import { idFrom } from "../ids.js";
import { suggestion } from "../inference/infer.js";
import { shortDigest } from "../names.js";
import { asWritten } from "../text/wording.js";
import type { Dialogue, Statement } from "./dialogue.js";
import type { ChangeFinding, Finder, RuleFinding, Ruling, Terms } from "./finding.js";
import { bare, isSame, latestTyped, type Quotation, unlabelled } from "./quotation.js";

export type ProposedCommands = Extract<Command, { op: "propose" }>["commands"];

const names = () => z.array(z.string()).readonly().optional();

/** By rule. `version` is that of the wording which they came with. */
const TERMS = new BookmarkFamily("terms:", () =>
  z.object({
    lasts: z.enum(["session", "always"]).optional(),
    forbids: z.object({ paths: names(), commands: names() }).optional(),
    version: z.number().optional(),
  }),
);

const sentenceOf = ({ line }: Quotation) => [suggestion(line.id, "sentence", "it is a sentence of this message")];

export const termsOf = (ledger: Ledger, id: string) => TERMS.get(ledger, shortDigest(id, 16)) ?? {};
export const reasonFor = (words: string): string => `The user later said ${quote(words)}`;

/** Whether a proposal is a correction that was heard or guessed. */
export const isHeardProposal = (id: string): boolean => id.startsWith("correction-");

/** Puts a change to the user. */
export function proposing(id: string, now: string, messageId: string, commands: ProposedCommands): Ruling {
  const proposal = idFrom("correction", messageId, now, id);
  const command: Command = { op: "propose", id: proposal, commands, reason: reasonFor(now), source: messageId };
  return { does: "proposes", id, now, proposal, commands: [command] };
}

export function keepingTerms(id: string, { lasts, forbids }: Terms, version = 1): Command[] {
  const value = defined({ lasts: lasts === "always" ? lasts : undefined, forbids });
  return Object.keys(value).length > 0 ? [TERMS.set({ ...value, version }, shortDigest(id, 16))] : [];
}

/** A rule is a whole sentence, so that "never pay by card" cannot yield "pay by card". */
export function checkRule(finding: RuleFinding, { session, scope, lines, rules }: Dialogue, finder: Finder): Ruling {
  const standing = (text: string): Statement | undefined => rules.findLast((rule) => isSame(rule.text, text));
  // A rule file's words are the user's too, and are on record already.
  const stated = finding.in ? undefined : standing(finding.words);
  const said = stated ? undefined : latestTyped(finding.words, finding.in ? [finding.in] : lines, finder);
  const words = bare(unlabelled(said?.sentences ?? ""));
  const isItsRule = ({ isFormal, order, text }: Statement): unknown =>
    isFormal && order === said?.line.order && asWritten(words, text);
  const known = stated ?? standing(said?.sentences ?? "") ?? standing(words) ?? rules.find(isItsRule);
  if (known || !said) {
    const { id, text, version } = known as Statement;
    return { does: "adds", id, now: text, commands: keepingTerms(id, finding, version) };
  }
  const { sentences: text, line } = said;
  const id = idFrom("rule", line.id, text);
  const contradicts = finding.conflictsWith === undefined ? undefined : [finding.conflictsWith];
  const rule = { id, text, force: "must", authority: "user", heard: true, session, scope, contradicts } as const;
  const commands: Command[] = [
    defined({ op: "record", kind: "instruction", ...rule, reliesOn: sentenceOf(said), source: line.id }),
    ...keepingTerms(id, finding),
    ...(finding.reachesBack ? [{ op: "triage", id, session } as const] : []),
  ];
  return { does: "adds", id, now: text, commands };
}

export function checkRuleChange(rule: Statement, finding: ChangeFinding, { lines }: Dialogue, finder: Finder): Ruling {
  const { id, order, earlier, isFormal } = rule;
  const { how = "replaces", nowIn, isContested } = finding;
  const among = (nowIn ? [nowIn] : lines).filter(
    (line) => line.order > order || (line.order === order && earlier.length > 0),
  );
  const said = latestTyped(finding.now, among, finder);
  const { sentences: now, line } = said;
  if (line.order === order || rule.text === now) return { does: "revises", id, now: rule.text, commands: [] };
  const notes = { reason: reasonFor(now), source: line.id };
  if (how === "lifts") {
    const lifting = { op: "retract", id, ...notes } as const;
    return isFormal || isContested
      ? proposing(id, now, line.id, [lifting])
      : { does: "lifts", id, now, commands: [lifting] };
  }
  // What the later words leave alone must stay, and only the user's own sentences can say it.
  const text = how === "amends" ? `${rule.text} ${now}` : now;
  const revision = { op: "revise", id, text, heard: true, ...notes } as const;
  // A formal rule stays free of the message: retracting that must not take the rule along.
  if (isFormal) return proposing(id, text, line.id, [revision, { op: "confirm", id }]);
  return { does: "revises", id, now: text, commands: [{ ...revision, reliesOn: sentenceOf(said) }] };
}

/** The command that adds to a rule's terms. A model that names less the second time takes no question away. */
export function addingTerms(ledger: Ledger, id: string, { lasts, forbids }: Terms): Command[] {
  const [old, { version = 1, text } = {} as Partial<Item>] = [termsOf(ledger, id), ledger.get(id)];
  const isReworded = version > 1 && ledger.versions(id).find((each) => each.version === old.version)?.text !== text;
  const kept = isReworded ? undefined : old.forbids;
  const both = (name: "paths" | "commands"): string[] => [
    ...new Set([...(kept?.[name] ?? []), ...(forbids?.[name] ?? [])]),
  ];
  const all = forbids && { paths: both("paths"), commands: both("commands") };
  return all || lasts === "always"
    ? keepingTerms(id, { lasts: old.lasts ?? lasts, forbids: all ?? kept }, version)
    : [];
}
