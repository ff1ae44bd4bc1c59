import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { RelianceError, refuse } from "../../model/errors.js";
import type { Pin } from "../../model/item.js";
import { defined, digest } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import { type Approval, approvalOf } from "../../state/tables.js";
import { type Deciding, notesOf, requireAuthority } from "./context.js";
import { resolve, setKeyOf, setsIn } from "./pins.js";
import { newProposalId } from "./proposals.js";

/** An effect as a person is asked about it. */
type EffectToApprove = Omit<Checked<"allow">, "op">;

/** All else was in order, and only the approval is lacking. */
export class Unapproved extends RelianceError {
  constructor(id: string, approval?: Approval) {
    const proposal = approval ? ` The proposal is ${quote(approval.proposal)}.` : "";
    const reason = approval?.answer === "declined" ? "the user declined it" : "it needs the user's approval";
    super("authority", `${quote(id)} was not run, because ${reason}.${proposal}`);
    if (approval) this.proposal = approval.proposal;
  }
}

/** The support sets that the effect would have. The effect may not exist yet, so `selectAgain` must not be told of it. */
function setsToApprove(context: Deciding, effect: EffectToApprove): ReturnType<typeof resolve> {
  return resolve({ ...context, selecting: undefined }, effect.id, setsIn(effect) ?? []);
}

/** What an approval is good for. The order of the pins makes no difference. */
function termsOf(context: Deciding, effect: EffectToApprove): string {
  const sets = setsToApprove(context, effect).map(setKeyOf);
  return digest([effect.id, sets.sort(), effect.input]);
}

/** Drops a request that events have overtaken. A refusal is kept, in case the same is asked again. */
export function withdrawApproval(context: Deciding, effect: Pick<EffectToApprove, "id" | "series">): void {
  const approval = approvalOf(context.view.tables, effect);
  if (approval && approval.answer !== "declined") context.emit({ type: "withdrawn", name: approval.proposal });
}

/** The refusal for an attempt that lacks the approval that it needs. */
export function lackOfApproval(
  context: Deciding,
  intent: EffectToApprove & { approval?: "user" },
): Unapproved | undefined {
  const latest = approvalOf(context.view.tables, intent);
  if (!latest && !intent.approval) return undefined;
  const approval = latest?.digest === termsOf(context, intent) ? latest : undefined;
  if (approval?.answer === "approved") return undefined;
  // Once the user has been asked, an agent cannot run the effect by leaving out the `approval` option.
  const isNeeded = intent.approval || (approval && outranks("user", context.actor.authority));
  if (isNeeded) return new Unapproved(intent.id, approval);
  withdrawApproval(context, intent);
  return undefined;
}

/** Proposes the effect in place of any earlier request, unless exactly this has been asked. */
export function requestApproval(context: Deciding, effect: EffectToApprove): Approval {
  const { view, seen } = context;
  const terms = termsOf(context, effect);
  if (approvalOf(view.tables, effect)?.digest !== terms) {
    withdrawApproval(context, effect);
    const { id, series, text, input, supports, reliesOn } = effect;
    const commands = [defined({ op: "allow", id, series, text, input, supports, reliesOn } as const)];
    const name = newProposalId();
    context.emit({ type: "proposed", name, commands, seen, needs: "user", digest: terms, ...notesOf(effect) });
  }
  return approvalOf(view.tables, effect) as Approval;
}

/** Approves what an effect has asked for. It never runs the effect. */
export function allow(context: Deciding, command: Checked<"allow">): void {
  const { view } = context;
  const { id } = command;
  requireAuthority(context, "user", `Allowing ${quote(id)}`, "Ask the user.");
  const approval = approvalOf(view.tables, command);
  if (approval?.digest !== termsOf(context, command)) {
    refuse("conflict", `${quote(id)} has not asked for approval with this input and these supports.`);
  }
  const isBroken = (pin: Pin): boolean => {
    const node = view.node(pin.id);
    return !view.isCurrent(node, pin.version, node) || view.engine.level(node) === 0;
  };
  const broken = setsToApprove(context, command).map(({ pins }) => pins.find(isBroken));
  const culprit = broken.every(Boolean) ? broken[0] : undefined;
  // A new match of a selection breaks no pin.
  if (culprit || termsOf({ ...context, seen: context.draft.stamp.seq - 1 }, command) !== approval.digest) {
    const cause = `${culprit ? quote(culprit.id) : "What it relies on"} has changed since ${quote(id)} asked for approval`;
    refuse("conflict", `${cause}.`, "Run the work again, so that it asks afresh, or decline this.");
  }
  if (approval.answer !== "approved") context.emit({ type: "approved", name: approval.proposal, ...notesOf(command) });
}
