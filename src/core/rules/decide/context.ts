import { type Actor, type Authority, higher, lower, outranks } from "../../model/authority.js";
import { refuse } from "../../model/errors.js";
import type { LedgerEvent } from "../../model/events.js";
import type { Kind } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import type { Draft } from "../../state/draft.js";
import type { ItemRecord } from "../../state/record.js";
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
  /** By the store's clock. */
  readonly nowMs: number;
  /** The items that commands named, changed or not. */
  readonly named: Set<number>;
  /** The items whose selections the commands have made, each with the context that it was done in. */
  readonly selecting?: Map<string, Deciding>;
  emit(event: LedgerEvent): void;
  /** Runs `check` once statuses are up to date. It refuses the transaction by throwing. */
  atEnd(check: () => void): void;
}

/** The fields that every command may have. */
export interface Common {
  readonly authority?: Authority;
  readonly reason?: string;
  readonly source?: string;
  readonly ifSeq?: number;
  readonly fence?: number;
}

export interface Target {
  readonly id: string;
  readonly node: number;
  readonly record: ItemRecord;
}

export function notesOf({ reason, source }: Common): { reason?: string; source?: string } {
  return { reason, source };
}

/** The authority that a command claims. Work stays at `agent` by default, so that agents can repair it. */
export function assertedAuthority({ actor }: Deciding, command: Common, kind: Kind): Authority {
  const usual = kind === "instruction" || kind === "criterion" ? actor.authority : lower(actor.authority, "agent");
  return command.authority ?? usual;
}

/** The item that a command names, once its `ifSeq` has been checked. */
export function target(context: Deciding, id: string, { ifSeq }: Common = {}): Target {
  const { view, draft } = context;
  const node = view.node(id);
  const record = view.records.get(node);
  context.named.add(node);
  // The transaction's own events are no conflict.
  const last = node < draft.firstNew ? (draft.before.get(node) ?? record).seq : 0;
  if (ifSeq !== undefined && last > ifSeq) {
    refuse("conflict", `${quote(id)} changed at seq ${last}, after ${ifSeq}.`, "Read it again.");
  }
  return { id, node, record };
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
    refuse(
      "authority",
      `${quote(id)} came in a slice, so it can only be disputed here.`,
      "Ask its sender to change it.",
    );
  }
  requireAuthority(context, record.authority, `Changing ${quote(id)}`);
  return higher(record.authority, assertedAuthority(context, command, record.kind));
}
