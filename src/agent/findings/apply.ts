import { reachableFrom } from "../../core/model/collections.js";
import { quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger } from "../../index.js";
import type { Session } from "../session.js";
import { asWritten } from "../text/wording.js";
import { byChat } from "./chats.js";
import { type Dialogue, dialogueOf, type Line, type Statement } from "./dialogue.js";
import { pinTo } from "./evidence.js";
import { type ChangeFinding, type Finder, type Finding, type Ruling, reject } from "./finding.js";
import { bare, isSame } from "./quotation.js";
import { checkRule, checkRuleChange, isHeardProposal } from "./rules.js";
import { checkValueChange, valueMeant } from "./values.js";

function ruleMeant(finding: ChangeFinding, dialogue: Dialogue): Statement | undefined {
  const { was, now, nowIn } = finding;
  const { rules } = dialogue;
  const named = rules.find(({ id }) => id === was);
  // The judge and the plain reader say which line they mean. The agent's model gives only words.
  if (named || nowIn) return named;
  const whole = rules.findLast(({ text }) => isSame(text, was));
  if (whole || valueMeant(finding, dialogue)) return whole;
  // The correcting sentence may have been heard as a rule itself, and may repeat the old words.
  const hasOld = (text: string): unknown => asWritten(bare(was), text);
  const holding = rules.filter(({ text }) => hasOld(text) && !asWritten(bare(now), text));
  const ids = holding.map(({ id }) => quote(id)).join(", ");
  if (new Set(holding.map(({ text }) => text)).size > 1)
    reject(`${quote(was)} is in several rules: ${ids}. Give one id as \`was\`.`);
  return holding[0] ?? rules.findLast(({ text, earlier }) => earlier.length > 0 && [text, ...earlier].some(hasOld));
}

/** The one check of a finding. It touches no ledger, and throws `invalid` if the user said no such thing. */
export function check(finding: Finding, dialogue: Dialogue, finder: Finder): Ruling {
  if (finding.type === "rule") return checkRule(finding, dialogue, finder);
  if (finding.type === "doubt") {
    const [{ id }, now] = [finding.in, finding.reason];
    const error = `Its result was read as leaving that in doubt: ${quote(now)}`;
    return { does: "doubts", id, now, commands: [{ op: "settle", id, phase: "in-doubt", error }] };
  }
  const rule = ruleMeant(finding, dialogue);
  return rule
    ? checkRuleChange(rule, finding, dialogue, finder)
    : checkValueChange({ ...finding, was: bare(finding.was) }, dialogue, finder);
}

/** An effect made of a lookup's answer gets the edge too, since asking again can bring that answer back. */
function reachingEffects({ ledger, name }: Session, commands: readonly Command[]): Command[] {
  const isEffect = (id: string): boolean => ledger.get(id)?.kind === "effect";
  return commands.flatMap((command) => {
    if (command.op !== "infer" || isEffect(command.id)) return [];
    const reached = reachableFrom([command.id], (id) => (isEffect(id) ? [] : ledger.dependents(id)));
    return [...reached].flatMap((id) => (isEffect(id) && ledger.get(id)?.session === name ? { ...command, id } : []));
  });
}

/** The judge reads a message before the agent's model does, so the rule that the model points at may be gone. */
function liftedAlready(session: Session, { was, now, how }: ChangeFinding): Item | undefined {
  const isMeant = ({ id, text }: Item): boolean => id === was || asWritten(bare(was), text) !== undefined;
  // Later words that only share some with a lifted rule correct something else.
  const isThisLifting = ({ id, retraction }: Item): unknown =>
    how === "lifts" || id === was || asWritten(bare(now), session.ledger.get(retraction?.source ?? "")?.text ?? "");
  const lifted = session.find({ kind: "instruction", status: "retracted" });
  return session.rules().some(isMeant) ? undefined : lifted.findLast((rule) => isMeant(rule) && isThisLifting(rule));
}

/** Drops a rule that never was one, so that nothing falls with it. */
export function dropping(ledger: Ledger, id: string, reason: string): Command[] {
  return [
    ...ledger.dependents(id).map((each): Command => ({ op: "infer", id: each, drop: [id] })),
    { op: "retract", id, reason },
  ];
}

/** What a correction has overtaken: guesses at it, and its sentence as a rule of its own. */
function overtaken({ ledger }: Session, { rules, values }: Dialogue, { id, now, commands }: Ruling): Command[] {
  const reached = new Set(commands.flatMap((command) => (command.op === "infer" ? command.id : [])));
  const isCovered = (value: Statement): boolean => ledger.dependents(value.id).every((each) => reached.has(each));
  const guesses = [
    ...rules.filter((rule) => rule.id === id),
    ...values.filter((value) => value.id === id || isCovered(value)),
  ];
  const twins = rules.filter((rule) => rule.id !== id && rule.text === now && !rule.isFormal && rule.version === 1);
  const reason = `${quote(id)} has been corrected`;
  return [
    ...guesses
      .flatMap(({ proposals = [] }) => proposals.filter(isHeardProposal))
      .map((each): Command => ({ op: "decline", id: each, reason })),
    ...(rules.some((rule) => rule.id === id) ? twins : []).flatMap((twin) => dropping(ledger, twin.id, reason)),
  ];
}

/** Checks a finding against a session's lines, and writes it. Doing that again adds nothing. */
export async function applyFinding(
  session: Session,
  finding: Finding,
  finder: Finder,
  lines: readonly Line[],
): Promise<Ruling> {
  const lifted = finding.type === "change" && finder === "model" ? liftedAlready(session, finding) : undefined;
  if (lifted) return { does: "lifts", id: lifted.id, now: lifted.text, commands: [] };
  const chats = finding.type === "change" && finder !== "plain" ? session.otherChats() : [];
  if (finding.type !== "change" || chats.length === 0 || ruleMeant(finding, dialogueOf(session, lines)))
    return applyIn(session, finding, finder, lines);
  const rulings: Ruling[] = [];
  for (const part of byChat(finding, finder, { session, lines }, chats))
    rulings.push(await applyIn(part.session, part.finding, finder, part.lines));
  return rulings[0];
}

async function applyIn(session: Session, finding: Finding, finder: Finder, lines: readonly Line[]): Promise<Ruling> {
  const dialogue = dialogueOf(session, lines);
  const ruling = check(finding, dialogue, finder);
  const { id, does, commands } = ruling;
  const old = session.ledger.get(id);
  // What the person has dropped or changed since stays so.
  const isMade = old && commands.some((command) => command.op === "record");
  if (isMade && (old.version > 1 || does !== "revises")) return { ...ruling, commands: [] };
  if (commands.length === 0) return ruling;
  const record = commands.find((command) => command.op === "record");
  const isOfValue = does === "revises" && !dialogue.rules.some((rule) => rule.id === id);
  const value = old ?? { id, version: 1, text: record?.text ?? "" };
  const unseen = isOfValue ? session.mayRestOn(old ? session.ledger.versions(id)[0].text : value.text) : [];
  const later = { ...pinTo(value), inferred: { rule: "value", evidence: "it was written after the user said this" } };
  await session.write([
    ...(does === "revises" || does === "lifts" ? overtaken(session, dialogue, ruling) : []),
    ...commands.flatMap((command) => (command === record && old ? [] : session.placed(command, finding, id))),
    ...reachingEffects(session, commands),
    ...unseen.map(({ id }): Command => ({ op: "infer", id, add: [later] })),
  ]);
  return ruling;
}
