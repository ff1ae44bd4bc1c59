import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { levelOf } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import { type ItemRecord, ownStatus } from "../../state/record.js";
import {
  authorityAfter,
  type Common,
  type Deciding,
  notesOf,
  requireAuthority,
  type Target,
  target,
} from "./context.js";
import { dismissFailure, isOnlyFailure } from "./failures.js";

function checkNotEffect({ id, record }: Target): void {
  if (!record.effect) return;
  refuse("invalid", `${quote(id)} is an effect, and thinking again cannot undo it.`, "Settle it, or compensate it.");
}

/** Retracts an item, or puts it out in favour of another. */
export function withdraw(context: Deciding, item: Target, command: Common, by?: string): void {
  const { id, record } = item;
  const authority = authorityAfter(context, item, command);
  checkNotEffect(item);
  const isWithdrawn = record.retraction && !record.swept && !record.rewound;
  if (isWithdrawn && record.supersededBy === by && record.authority === authority) return;
  context.emit({ type: "retracted", id, authority, by, ...notesOf(command) });
}

export function retract(context: Deciding, command: Checked<"retract">): void {
  if (isOnlyFailure(context.view, command.id)) dismissFailure(context, command.id, command);
  else withdraw(context, target(context, command.id, command), command);
}

export function dispute(context: Deciding, command: Checked<"dispute">): void {
  const item = target(context, command.id, command);
  const { name, authority: own } = context.actor;
  const { authority = own, reason } = command;
  checkNotEffect(item);
  const isSame = item.record.disputes?.some(
    (d) => d.actor.name === name && d.authority === authority && d.reason === reason,
  );
  if (!isSame) context.emit({ type: "disputed", id: item.id, authority, ...notesOf(command) });
}

/** Doubt or a retraction that only the item's own authority can clear. */
function isHeldBack(record: ItemRecord): boolean {
  const probeDoubt = record.trouble === "unreadable" || (record.trouble === "gone" && record.kind === "instruction");
  return Boolean(record.retraction || record.unverified || probeDoubt);
}

/** Clears what the actor can. The caller has checked the item's authority where that is needed. */
export function clearDoubt(context: Deciding, { id, record }: Target, command: Common): void {
  const { authority } = context.actor;
  if (!isHeldBack(record) && !record.disputes?.some((dispute) => !outranks(dispute.authority, authority))) return;
  context.emit({ type: "confirmed", id, authority, ...notesOf(command) });
}

export function confirm(context: Deciding, command: Checked<"confirm">): void {
  const item = target(context, command.id, command);
  const { id, record } = item;
  for (const { authority } of record.disputes ?? []) requireAuthority(context, authority, `A dispute of ${quote(id)}`);
  // Doubt that came with a slice is its sender's to clear. A dispute raised here is ours.
  const arrivedInDoubt = record.accepted && !record.disputes && levelOf(ownStatus(record)) < 2;
  if (isHeldBack(record) || arrivedInDoubt) authorityAfter(context, item, command);
  clearDoubt(context, item, command);
  if (!record.heard || outranks("user", context.actor.authority)) return;
  const authority = authorityAfter(context, item, command);
  context.emit({ type: "revised", id, authority, heard: false, ...notesOf(command) });
}
