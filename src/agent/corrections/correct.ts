import type { Pin } from "../../core/model/item.js";
import { sameScope } from "../../core/model/scope.js";
import { firstFew, quote } from "../../core/model/wording.js";
import type { Command, Item, Ledger, Repair } from "../../index.js";
import type { Session } from "../session.js";
import {
  attach,
  isHeardProposal,
  pinTo,
  proposalOf,
  repin,
  ruleRevision,
  valueRecord,
  valueRevision,
} from "./commands.js";
import type { Correction, Quotation, RuleCorrection, ValueCorrection, Work } from "./dialogue.js";
import { dialogueOf, isOut, valuesOf } from "./recorded.js";
import { repeatsIn } from "./repeats.js";
import { type Claim, resolve } from "./resolve.js";

/** What came of a correction. */
export interface Corrected {
  /** The rule or the value. */
  readonly id: string;
  /** Its new wording, as the user typed it. */
  readonly now: string;
  /** The proposal that waits for the user, where the rule was stated formally. */
  readonly proposal?: string;
  readonly repair: Repair;
  /** The same in words for the model. */
  readonly message: string;
}

const RECENT_ITEMS = 100;

/** An effect made of a lookup's answer gets the pin too, since asking again can bring that answer back. */
function attachments(session: Session, work: readonly Work[], pin: Pin): Command[] {
  const { ledger } = session;
  const named = new Set(work.map(({ id }) => id));
  const reached = new Set(named);
  const commands: Command[] = [];
  for (const id of reached) {
    const item = ledger.get(id) as Item;
    if (named.has(id) || (item.kind === "effect" && session.owns(item))) commands.push(...attach(item, pin));
    if (item.kind !== "effect") for (const dependent of ledger.dependents(id)) reached.add(dependent);
  }
  return commands;
}

/** Makes the work rely on the value by itself. That reopens nothing yet. */
function singleOut(session: Session, { id, was, work }: ValueCorrection): Command[] {
  const known = session.ledger.get(id);
  const first = known ? session.ledger.versions(id)[0] : (was as Quotation);
  const pin = pinTo(known ?? { id, version: 1, text: first.text });
  const later = { ...pin, inferred: { rule: "value", evidence: "it was written after the user said this" } };
  return [
    ...(was && !known ? [valueRecord(id, was, { scope: session.scope, source: was.turn.id })] : []),
    ...attachments(session, work, pin),
    ...session.mayRestOn(first.text).flatMap((item) => attach(item, later)),
  ];
}

/** A correcting sentence is often heard as a rule first. Once the old rule says the same, the two are one. */
export async function mergeRules(session: Session, user: Ledger): Promise<void> {
  const { ledger } = session;
  const rules = session.rules();
  const revised = new Map(rules.filter(({ version }) => version > 1).map((rule) => [rule.text, rule]));
  for (const twin of rules) {
    const kept = revised.get(twin.text);
    if (!kept || !twin.heard || twin.version > 1) continue;
    if (!sameScope(kept.scope, twin.scope) && Object.keys(kept.scope).length > 0) continue;
    const moved = (pin: Pin): Pin => (pin.id === twin.id ? { ...pin, id: kept.id, version: kept.version } : pin);
    await user.apply([
      ...ledger.dependents(twin.id).map((id) => repin(ledger.get(id) as Item, (set) => set.map(moved))),
      { op: "retract", id: twin.id, reason: `${quote(kept.id)} now says the same` },
    ]);
  }
}

/** Guesses that a correction has overtaken would only be more for the user to answer. */
async function dropGuesses(session: Session, user: Ledger, corrected: string): Promise<void> {
  const { ledger } = session;
  const isSpent = ({ id }: Item): boolean => ledger.dependents(id).every((each) => isOut(ledger.get(each) as Item));
  const items = [ledger.get(corrected) as Item, ...valuesOf(ledger, session.prompts()).filter(isSpent)];
  const ids = new Set(items.flatMap(({ proposals = [] }) => proposals.filter(isHeardProposal)));
  if (ids.size > 0) await user.apply([...ids].map((id) => ({ op: "decline", id, reason: "It was corrected since" })));
}

function consequences({ reopened, effects }: Repair): string {
  return [
    reopened.length > 0 ? ` No longer to be built on: ${firstFew(reopened, 20)}.` : "",
    effects.length > 0 ? ` Already done on the old words, and now stale: ${firstFew(effects, 20)}.` : "",
  ].join("");
}

async function propose({ ledger }: Session, user: Ledger, { rule, now }: RuleCorrection): Promise<Corrected> {
  const proposal = proposalOf(ruleRevision(rule.id, now.text, now.turn.id, rule), now.turn.id, true);
  const repair = await user.apply([proposal]);
  const isOpen = ledger.get(rule.id)?.proposals?.includes(proposal.id as string);
  const message = isOpen
    ? `Only the user can change the rule ${quote(rule.id)}, so this is the proposal ${quote(proposal.id as string)}. Tell the user. Until it is answered, the rule is shown with the later words beside it.`
    : `The user has already answered this correction of ${quote(rule.id)}. The rule stands as it is.`;
  return { id: rule.id, now: now.text, proposal: isOpen ? proposal.id : undefined, repair, message };
}

/** Writes a correction that has passed its tests. */
export async function carryOut(session: Session, user: Ledger, correction: Correction): Promise<Corrected> {
  const { now, work } = correction;
  const { id } = "rule" in correction ? correction.rule : correction;
  const old = session.ledger.get(id);
  if (old?.text === now.text) {
    return { id, now: now.text, repair: await user.apply([]), message: `${quote(id)} says so already.` };
  }
  if ("rule" in correction && correction.rule.isFormal) return propose(session, user, correction);
  const repair = await user.apply(
    "rule" in correction
      ? [...attachments(session, work, pinTo(old as Item)), { ...ruleRevision(id, now.text, now.turn.id), heard: true }]
      : [...singleOut(session, correction), valueRevision(correction, now.turn.id)],
  );
  if ("rule" in correction) await mergeRules(session, user);
  await dropGuesses(session, user, id);
  return { id, now: now.text, repair, message: `${quote(id)} now says ${quote(now.text)}.${consequences(repair)}` };
}

/** `ledger_correct`. `user` has the user's authority, and writes only what the user typed. */
export async function correct(session: Session, user: Ledger, { was, now }: Claim): Promise<Corrected> {
  await user.sync();
  return carryOut(session, user, resolve({ was, now }, dialogueOf(session)));
}

/** Proposes the corrections that a recorded call suggests by repeating an earlier one. */
export async function proposeRepeats(session: Session, user: Ledger, id: string): Promise<void> {
  const dialogue = dialogueOf(session, RECENT_ITEMS);
  const call = dialogue.work.find((each) => each.id === id);
  if (!call) return;
  const before = <Step extends { order: number }>(steps: readonly Step[]) =>
    steps.filter(({ order }) => order < call.order);
  const proposed = new Set(
    dialogue.values.flatMap((value) => (session.ledger.get(value.id)?.proposals ? value.id : [])),
  );
  const work = before(dialogue.work).filter(({ reliesOn }) => !reliesOn.some((member) => proposed.has(member)));
  for (const correction of repeatsIn(call.action, { ...dialogue, turns: before(dialogue.turns), work })) {
    if (session.ledger.get(correction.id)) continue;
    const { id: messageId } = correction.now.turn;
    await user.apply([
      ...singleOut(session, correction),
      proposalOf(valueRevision(correction, messageId), messageId, false),
    ]);
  }
}
