import { type Authority, higher, outranks } from "../../model/authority.js";
import type { EventOf } from "../../model/events.js";
import { type Dispute, isBinding } from "../../model/item.js";
import { defined, sameJson } from "../../model/json.js";
import { sameContent } from "../../model/rivalry.js";
import { sameScope } from "../../model/scope.js";
import { quote } from "../../model/wording.js";
import type { Patch } from "../../state/draft.js";
import { type ItemRecord, isPresent, type Marked, marksOf } from "../../state/record.js";
import type { View } from "../../state/view.js";
import { expiry } from "../evolve/standing.js";
import { type Deciding, requireAuthority, target } from "./context.js";
import { meaningOf } from "./revise.js";

/** What a rewind does to one item. */
export type Reversal = EventOf<"reverted" | "rewound">;

/** Whether a rewind leaves an item alone: an effect, an item from a slice, or the user's own words. */
function isKept({ kind, authority, accepted }: ItemRecord): boolean {
  const isSpeech = isBinding(kind) || kind === "observation";
  return kind === "effect" || accepted !== undefined || (isSpeech && !outranks("user", authority));
}

/**
 * An item stays superseded if its successor outlasts the rewind. Otherwise an assumption that the user corrected would
 * hold again.
 */
function displacement(view: View, past: View, { supersededBy, retraction, authority }: ItemRecord): Patch {
  if (supersededBy === undefined || !retraction || retraction.seq <= past.seq) return {};
  const successor = view.records.get(view.node(supersededBy));
  return isKept(successor) && isPresent(successor)
    ? { supersededBy, retraction, authority, swept: undefined, rewound: undefined }
    : {};
}

/** An item as it was, with what has been learned since of its target and of the time. */
function asItWas({ nowMs, draft }: Deciding, then: ItemRecord, now: ItemRecord): ItemRecord {
  const isWatched = (then.probe && now.probe) || now.redacted;
  const record = isWatched ? { ...then, fingerprint: now.fingerprint, trouble: now.trouble } : then;
  const { expiresAt, expired, retraction = now.retraction } = record;
  if (!expiresAt || expired || Date.parse(expiresAt) > nowMs) return record;
  return { ...record, ...expiry({ ...record, retraction }, draft.stamp) };
}

/** The old meaning comes back, so that old pins hold again. If the item's probe has found a change since, it cannot. */
function meaningAfter(view: View, node: number, then: ItemRecord, next: ItemRecord): number {
  const now = view.records.get(node);
  if (next.fingerprint === then.fingerprint || now.meaning === then.meaning) return then.meaning;
  return sameContent(next, now) ? now.meaning : meaningOf(view, node, next);
}

/** The state that an older item goes back to, unless it has that already. */
function reversion(context: Deciding, past: View, node: number) {
  const { view } = context;
  const [then, now] = [past.records.get(node), view.records.get(node)];
  const next = { ...asItWas(context, then, now), ...displacement(view, past, now) };
  const meaning = meaningAfter(view, node, then, next);
  const isSameVersion = meaning === now.meaning && sameContent(next, now) && sameScope(next.scope, now.scope);
  const [marks, supports] = [marksOf(next), past.pins(node)];
  const isSame = sameJson([marks, supports, next.selections], [marksOf(now), view.pins(node), now.selections]);
  if (isSame && isSameVersion) return undefined;
  const version = isSameVersion ? {} : { version: now.version + 1, meaning };
  const { text, data, force, fingerprint, scope, selections } = next;
  return defined({ text, data, force, fingerprint, scope, ...version, ...marks, supports, selections });
}

/** The highest authority that the item has on either side, or that a dispute has which comes or goes. */
function authorityToRewind(now: Marked, next: Marked): Authority {
  const only = (some: readonly Dispute[] = [], others: readonly Dispute[] = []): Dispute[] =>
    some.filter((dispute) => !others.some((other) => sameJson(dispute, other)));
  const changed = [next, ...only(now.disputes, next.disputes), ...only(next.disputes, now.disputes)];
  return changed.reduce((most, { authority }) => higher(most, authority), now.authority);
}

/** Gives the items that events have named since `past` the state that they had in it, and says what that took. */
export function rewindTo(context: Deciding, past: View, request: { reason?: string; ifSeq?: number }): Reversal[] {
  const { view } = context;
  const { reason = `Rewound to seq ${past.seq}.`, ifSeq } = request;
  const reversals: Reversal[] = [];
  for (const node of view.lastEvents.after(past.seq).sort((a, b) => a - b)) {
    const [id, now] = [view.id(node), view.records.get(node)];
    const isNew = node >= past.size;
    if (isKept(now) || (isNew && now.rewound)) continue;
    const state = isNew ? undefined : reversion(context, past, node);
    if (!isNew && !state) continue;
    target(context, id, { ifSeq });
    const needed = authorityToRewind(now, state ?? now);
    requireAuthority(context, needed, `Rewinding ${quote(id)}`, "Ask someone who has it.");
    const common = { id, to: past.seq, reason };
    reversals.push(state ? { type: "reverted", ...common, ...state } : { type: "rewound", ...common });
  }
  for (const event of reversals) context.emit(event);
  return reversals;
}
