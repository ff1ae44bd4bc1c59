import { type Actor, type Authority, higher, lower, outranks } from "../../model/authority.js";
import type { Fields } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import type { LedgerEvent } from "../../model/events.js";
import { isBinding, type Kind } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import type { Draft } from "../../state/draft.js";
import type { ItemRecord, Notes } from "../../state/record.js";
import type { View } from "../../state/view.js";

/** What deciding works with. Each event takes hold as it is emitted, but statuses wait for the end. */
export interface Deciding {
  readonly view: View;
  readonly draft: Draft;
  readonly actor: Actor;
  /** Bare ids pin the versions of this position. */
  readonly seen: number;
  /** Nor do they pin a newer version than the writer last read, by id. */
  readonly read?: ReadonlyMap<string, number>;
  /** By id, the position of each put that another handle has made since the writer opened or synced. */
  readonly putByOthers?: ReadonlyMap<string, number>;
  /** The commands are those of a proposal that someone has approved. */
  readonly isApproved?: boolean;
  /** By the store's clock. */
  readonly nowMs: number;
  /** The items that commands named, changed or not. */
  readonly named: Set<number>;
  /** The place of the command that is being decided. A refusal names it. */
  position?: number;
  /** The items whose selections the commands have made, each with the context that it was done in. */
  selecting?: Map<string, Deciding>;
  emit(event: LedgerEvent): void;
  /** Runs `check` once statuses are up to date. It refuses the transaction by throwing. */
  atEnd(check: () => void): void;
}

/** The fields that every command may have. */
export type Common = Fields<"retract", "id">;

export interface Target {
  readonly id: string;
  readonly node: number;
  readonly record: ItemRecord;
}

export function notesOf({ reason, source }: Notes): Notes {
  return { reason, source };
}

/** The authority that a command claims. Work stays at `agent` by default, so that agents can repair it. */
export function assertedAuthority({ actor }: Deciding, command: Common, kind: Kind): Authority {
  const usual = isBinding(kind) ? actor.authority : lower(actor.authority, "agent");
  return command.authority ?? usual;
}

/** The position of the last event that named an item before this transaction, whose own events are no conflict. */
export function lastEventBefore({ view, draft }: Deciding, node: number): number {
  return node < draft.firstNew ? (draft.before.get(node) ?? view.records.get(node)).seq : 0;
}

export function checkUnchanged(id: string, changedAt: number, seen: number): void {
  if (changedAt > seen)
    refuse("conflict", `${quote(id)} changed at seq ${changedAt}, after ${seen}.`, "Read it again.");
}

/** The item that a command names, once its `ifSeq` has been checked. */
export function target(context: Deciding, id: string, command?: Common): Target {
  const node = context.view.node(id);
  context.named.add(node);
  if (command?.ifSeq !== undefined) checkUnchanged(id, lastEventBefore(context, node), command.ifSeq);
  return { id, node, record: context.view.records.get(node) };
}

export function requireAuthority(
  { actor }: Deciding,
  needed: Authority,
  subject: string,
  advice = "Propose the change instead.",
): void {
  if (!outranks(needed, actor.authority)) return;
  const who = `${quote(actor.name)} has ${actor.authority}`;
  refuse("authority", `${subject} takes ${needed} authority, and ${who}.`, advice);
}

/** Refuses unless the actor may change the item, and returns the authority that it has afterwards. */
export function authorityAfter(context: Deciding, { id, record }: Target, command: Common): Authority {
  if (record.accepted) {
    const problem = `${quote(id)} came in a slice, so it can only be disputed here.`;
    refuse("authority", problem, "Ask its sender to change it.");
  }
  // Asked first, so that a write which is allowed does not spell out a message.
  if (outranks(record.authority, context.actor.authority)) {
    requireAuthority(context, record.authority, `Changing ${quote(id)}`);
  }
  return higher(record.authority, assertedAuthority(context, command, record.kind));
}
