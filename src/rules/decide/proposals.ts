import { randomUUID } from "node:crypto";
import { type Authority, higher, outranks } from "../../model/authority.js";
import type { Checked, Proposed } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { didYouMean, quote } from "../../model/wording.js";
import type { ProposalRecord } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { namedBy } from "../evolve/tables.js";
import { type Deciding, notesOf } from "./context.js";

/** The authority that it takes to answer a proposal. An agent never answers an agent's. */
export function authorityFor(view: View, commands: readonly Proposed[], proposer: Authority): Authority {
  const needed: (Authority | undefined)[] = commands.map((command) => command.authority);
  for (const id of namedBy(commands)) {
    const node = view.ids.find(id);
    if (node !== undefined) needed.push(view.records.get(node).authority);
  }
  for (const command of commands) {
    if (command.op === "budget") needed.push(view.tables.budgets.get(command.name)?.authority);
    const node = command.op === "confirm" ? view.ids.find(command.id) : undefined;
    if (node !== undefined) needed.push(...(view.records.get(node).disputes ?? []).map(({ authority }) => authority));
  }
  return needed.filter((authority) => authority !== undefined).reduce(higher, proposer === "tool" ? "agent" : "user");
}

export function newProposalId(): string {
  return `proposal-${randomUUID().slice(0, 8)}`;
}

export function propose(context: Deciding, command: Checked<"propose">): void {
  const { view, actor, seen } = context;
  const { id: name = newProposalId(), commands } = command;
  if (view.tables.proposals.has(name) || view.tables.closedProposals.has(name)) return;
  const needs = authorityFor(view, commands, actor.authority);
  context.emit({ type: "proposed", name, commands, seen, needs, ...notesOf(command) });
}

/** Closes a proposal, and returns it. */
export function answer(context: Deciding, command: Checked<"approve" | "decline">): ProposalRecord {
  const { proposals, closedProposals } = context.view.tables;
  const { id: name } = command;
  const proposal = proposals.get(name);
  if (closedProposals.has(name)) refuse("conflict", `The proposal ${quote(name)} has been answered already.`);
  if (!proposal) refuse("unknown-item", `There is no proposal ${quote(name)}.${didYouMean(name, proposals.keys())}`);
  if (outranks(proposal.needs, context.actor.authority)) {
    refuse("authority", `Answering the proposal ${quote(name)} takes ${proposal.needs} authority.`);
  }
  context.emit({ type: command.op === "approve" ? "approved" : "declined", name, ...notesOf(command) });
  return proposal;
}
