import type { Proposed } from "../../model/commands.js";
import type { EventOf } from "../../model/events.js";
import type { Draft } from "../../state/draft.js";
import { provenanceOf } from "../../state/record.js";
import { type Approval, approvalKey, approvalOf } from "../../state/tables.js";

/** The ids that some commands would change. */
export function namedBy(commands: readonly Proposed[]): string[] {
  const ids = commands.flatMap((command) => [
    ...("id" in command && command.id !== undefined ? [command.id] : []),
    ...(("supersedes" in command && command.supersedes) || []),
  ]);
  return [...new Set(ids)];
}

export function dropApproval(draft: Draft, approval: Approval | undefined): void {
  if (!approval) return;
  draft.setRow("approvals", approval.proposal, undefined);
  draft.setRow("approvalsByEffect", approval.key, undefined);
}

export function proposed(event: EventOf<"proposed">, draft: Draft): void {
  const { name, commands, seen, needs, digest, held } = event;
  const { tables } = draft.view;
  draft.setRow("proposals", name, { commands, seen, needs, held, provenance: provenanceOf(draft.stamp, event) });
  for (const id of namedBy(commands))
    draft.setRow("proposalsByItem", id, [...(tables.proposalsByItem.get(id) ?? []), name]);
  const [request] = commands;
  if (digest === undefined || request?.op !== "allow") return;
  const key = approvalKey(request);
  dropApproval(draft, approvalOf(tables, request));
  draft.setRow("approvals", name, { key, proposal: name, effect: request.id, digest, askedAt: draft.stamp.seq });
  draft.setRow("approvalsByEffect", key, name);
}

export function closeProposal({ type, name }: EventOf<"approved" | "declined" | "withdrawn">, draft: Draft): void {
  const { proposals, proposalsByItem, approvals } = draft.view.tables;
  const approval = approvals.get(name);
  if (type === "withdrawn") dropApproval(draft, approval);
  else draft.setRow("approvals", name, approval && { ...approval, answer: type });
  for (const id of namedBy(proposals.get(name)?.commands ?? [])) {
    const left = proposalsByItem.get(id)?.filter((other) => other !== name);
    draft.setRow("proposalsByItem", id, left?.length ? left : undefined);
  }
  // A put that was held back, and overtaken with no answer, is held back again if it returns.
  if (type !== "withdrawn" || !proposals.get(name)?.held) draft.setRow("closedProposals", name, true);
  draft.setRow("proposals", name, undefined);
}
