import type { EventOf } from "../../model/events.js";
import type { Draft } from "../../state/draft.js";

/** A series has one request at a time, whichever of its ids that is for. */
export function approvalKey({ id, series }: { id: string; series?: string }): string {
  return series === undefined ? `effect ${id}` : `series ${series}`;
}

export function dropApproval(draft: Draft, proposal: string | undefined): void {
  const row = proposal === undefined ? undefined : draft.view.tables.approvals.get(proposal);
  if (!row) return;
  draft.setRow("approvals", proposal as string, undefined);
  draft.setRow("approvalsByEffect", row.key, undefined);
}

/** Keeps the table of approvals in step with the proposals that effects make. */
export function evolveApprovals(
  draft: Draft,
  event: EventOf<"proposed" | "approved" | "declined" | "withdrawn">,
): void {
  const { approvals, approvalsByEffect } = draft.view.tables;
  const { name } = event;
  if (event.type === "withdrawn") dropApproval(draft, name);
  else if (event.type !== "proposed") {
    const row = approvals.get(name);
    if (row) draft.setRow("approvals", name, { ...row, answer: event.type });
  } else if (event.digest !== undefined && event.commands[0]?.op === "allow") {
    const [command] = event.commands;
    const key = approvalKey(command);
    dropApproval(draft, approvalsByEffect.get(key));
    draft.setRow("approvals", name, { key, effect: command.id, digest: event.digest, askedAt: draft.stamp.seq });
    draft.setRow("approvalsByEffect", key, name);
  }
}
