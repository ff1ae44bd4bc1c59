import { outranks } from "../../model/authority.js";
import type { EventOf } from "../../model/events.js";
import type { Provenance } from "../../model/item.js";
import { defined } from "../../model/json.js";
import type { Draft } from "../../state/draft.js";
import type { Stamp } from "../../state/record.js";
import { assign, beginVersion } from "./versions.js";

export function provenanceOf(stamp: Stamp, { source, reason }: { source?: string; reason?: string }): Provenance {
  return defined({ ...stamp, source, reason });
}

export function retracted(draft: Draft, event: EventOf<"retracted">): void {
  const { view } = draft;
  const node = view.node(event.id);
  if (event.by !== undefined && view.records.get(node).kind === "instruction") draft.successors.add(event.by);
  draft.update(node, (record) => {
    record.retraction = provenanceOf(draft.stamp, event);
    record.authority = event.authority;
    assign(record, "supersededBy", event.by);
    delete record.swept;
    delete record.rewound;
  });
}

export function disputed(draft: Draft, event: EventOf<"disputed">): void {
  draft.update(draft.view.node(event.id), (record) => {
    record.disputes ??= [];
    record.disputes.push({ ...provenanceOf(draft.stamp, event), authority: event.authority });
  });
}

export function confirmed(draft: Draft, event: EventOf<"confirmed">): void {
  draft.update(draft.view.node(event.id), (record) => {
    const left = record.disputes?.filter(({ authority }) => outranks(authority, event.authority));
    assign(record, "disputes", left?.length ? left : undefined);
    delete record.retraction;
    delete record.supersededBy;
    delete record.swept;
    delete record.rewound;
    delete record.unverified;
    // Nobody's word brings back a missing target, but a rule does not need its file in order to bind.
    if (record.trouble === "unreadable" || record.kind === "instruction") delete record.trouble;
  });
}

export function probed(draft: Draft, event: EventOf<"probed">): void {
  draft.update(draft.view.node(event.id), (record) => {
    beginVersion(draft, record, event);
    if (event.fingerprint !== undefined) record.fingerprint = event.fingerprint;
    assign(record, "trouble", event.outcome === "found" ? undefined : event.outcome);
  });
}

export function expired(draft: Draft, event: EventOf<"expired">): void {
  draft.update(draft.view.node(event.id), (record) => {
    record.expired = true;
    if (record.kind !== "instruction") record.unverified = true;
    else record.retraction ??= provenanceOf(draft.stamp, { reason: `It expired at ${record.expiresAt}.` });
  });
}
