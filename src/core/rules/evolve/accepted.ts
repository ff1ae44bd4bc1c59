import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import type { ItemRecord } from "../../state/record.js";
import { provenanceOf } from "./standing.js";

/** An item arrives in a slice, or a newer slice updates it. Disputes raised here outlast the update. */
export function accepted(draft: Draft, event: EventOf<"accepted">): void {
  const { view, stamp } = draft;
  const { id, kind, text, data, force, scope, fingerprint, version, meaning, authority, phase } = event;
  const { answers, pinned, expiresAt, origin, status, supports, selections, about, contradicts, input, result } = event;
  const disputes = event.disputes?.map(({ actor, authority, reason }) => ({
    ...provenanceOf({ ...stamp, actor }, { reason }),
    authority,
  }));
  const fields = {
    kind,
    text,
    data,
    force,
    scope,
    fingerprint,
    version,
    meaning,
    authority,
    answers,
    pinned,
    expiresAt,
    about,
    contradicts,
    after: event.after,
    effect: phase && defined({ phase, input, result }),
    accepted: defined({ origin, saidAt: event.saidAt, status, supports, selections, disputes }),
  };
  let node = view.ids.find(id);
  if (node === undefined) node = draft.create(id, defined({ ...fields, stamp, seq: stamp.seq }));
  else {
    const old = view.records.get(node);
    const kept: Partial<ItemRecord> = old.expiresAt === expiresAt ? old : { disputes: old.disputes, turns: old.turns };
    const next = { ...kept, ...fields, stamp: old.version === version ? old.stamp : stamp, seq: stamp.seq };
    draft.replace(node, defined(next));
  }
  draft.setPins(node, event.links);
}
