import { randomUUID } from "node:crypto";
import { type Authority, higher } from "../../model/authority.js";
import type { Checked, Proposed } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { didYouMean, firstFew, quote } from "../../model/wording.js";
import { isPresent } from "../../state/record.js";
import { type ProposalRecord, wasProposed } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { namedBy } from "../evolve/proposals.js";
import { checkCapSeen } from "./budgets.js";
import { type Deciding, lastEventBefore, notesOf, requireAuthority, target } from "./context.js";

/** The authority that it takes to answer a proposal. An agent never answers an agent's. */
export function authorityFor(view: View, commands: readonly Proposed[], proposer: Authority): Authority {
  const needed = namedBy(commands).map((id) => view.recordOf(id)?.authority);
  for (const command of commands) {
    needed.push(command.op === "allow" ? "user" : undefined, command.authority);
    if (command.op === "budget") needed.push(view.tables.budgets.get(command.name)?.authority);
    if (command.op === "confirm")
      for (const { authority } of view.recordOf(command.id)?.disputes ?? []) needed.push(authority);
  }
  return needed.filter((authority) => authority !== undefined).reduce(higher, proposer === "tool" ? "agent" : "user");
}

export function newProposalId(): string {
  return `proposal-${randomUUID().slice(0, 8)}`;
}

export function openProposal(context: Deciding, command: Checked<"propose">): void {
  const { view, actor, seen } = context;
  const { id: name = newProposalId(), commands } = command;
  if (wasProposed(view.tables, name)) return;
  const needs = authorityFor(view, commands, actor.authority);
  context.emit({ type: "proposed", name, commands, seen, needs, ...notesOf(command) });
}

/** Turns a caller's `seen` into the `ifSeq` of each `confirm` and `approve`, so that nobody agrees to a change unseen. */
export function guarded(commands: readonly Checked[], seen: number | undefined): readonly Checked[] {
  if (seen === undefined) return commands;
  return commands.map((command) =>
    command.op === "confirm" || command.op === "approve"
      ? { ...command, ifSeq: Math.min(command.ifSeq ?? seen, seen) }
      : command,
  );
}

/** Declining also takes back the approval of an effect, for as long as that has not been used. */
export function decline(context: Deciding, command: Checked<"decline">): void {
  const { view } = context;
  const approval = view.tables.approvals.get(command.id);
  const begun = approval && view.recordOf(approval.effect);
  const isUnused = !begun || begun.effect?.phase === "failed";
  if (approval?.answer !== "approved" || !isUnused) answerProposal(context, command);
  else {
    requireAuthority(context, "user", `Taking back the approval of ${quote(approval.effect)}`, "Ask the user.");
    context.emit({ type: "declined", name: command.id, ...notesOf(command) });
  }
}

const budgetsIn = (commands: readonly Proposed[]): string[] =>
  commands.flatMap((command) => (command.op === "budget" ? command.name : []));

/** The budgets of a proposal whose caps have been set since its author saw them. */
export function recappedSince({ tables }: View, { commands, seen }: ProposalRecord): string[] {
  return budgetsIn(commands).filter((name) => (tables.budgets.get(name)?.cappedAt ?? 0) > seen);
}

/** The items of a proposal that have changed in any way since it was made, or in what they say since its author saw them. */
export function changedSince(view: View, { commands, seen, provenance }: ProposalRecord): string[] {
  // `allow` is checked against its own digest, and the effect's earlier attempts do not change what it asks.
  return namedBy(commands.filter(({ op }) => op !== "allow")).filter((id) => {
    const node = view.ids.find(id);
    if (node === undefined) return false;
    const record = view.records.get(node);
    if (record.seq > provenance.seq) return true;
    const saidAt = Math.max(record.stamp.seq, record.retraction?.seq ?? 0);
    return saidAt !== provenance.seq && (saidAt > seen || view.records.wasPresent(node, seen) !== isPresent(record));
  });
}

function checkSeenByApprover(context: Deciding, proposal: ProposalRecord, command: Checked<"approve">): void {
  const { view, draft } = context;
  for (const name of budgetsIn(proposal.commands))
    checkCapSeen(context, name, command.ifSeq ?? proposal.provenance.seq);
  if (command.ifSeq !== undefined) {
    for (const id of namedBy(proposal.commands)) if (view.ids.find(id) !== undefined) target(context, id, command);
    return;
  }
  const isNews = (id: string): boolean => lastEventBefore(context, view.node(id)) > proposal.provenance.seq;
  const changed = changedSince(view, proposal).filter(isNews);
  if (changed.length === 0) return;
  const advice = `Look at it again, then approve with the position that you saw as "seen", which is now ${draft.stamp.seq - 1}.`;
  refuse("conflict", `${firstFew(changed)} changed after the proposal ${quote(command.id)} was made.`, advice);
}

/** Closes a proposal, and returns it. */
export function answerProposal(context: Deciding, command: Checked<"approve" | "decline">): ProposalRecord {
  const { proposals, closedProposals } = context.view.tables;
  const { id: name } = command;
  const proposal = proposals.get(name);
  if (closedProposals.has(name)) {
    refuse("conflict", `The proposal ${quote(name)} has been answered already, or withdrawn.`);
  }
  if (!proposal) refuse("unknown-item", `There is no proposal ${quote(name)}.${didYouMean(name, proposals.keys())}`);
  requireAuthority(context, proposal.needs, `Answering the proposal ${quote(name)}`, "Ask someone who has it.");
  if (command.op === "approve") checkSeenByApprover(context, proposal, command);
  context.emit({ type: command.op === "approve" ? "approved" : "declined", name, ...notesOf(command) });
  return proposal;
}
