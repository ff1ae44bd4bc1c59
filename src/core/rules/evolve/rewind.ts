import type { EventOf } from "../../model/events.js";
import type { Draft } from "../../state/draft.js";
import { type ItemRecord, isPresent, MARKS } from "../../state/record.js";
import { provenanceOf } from "./standing.js";
import { assign, beginVersion, repin } from "./versions.js";

/** Remembers what an item said when a rewind gave it up. What it saw or was told is no attempt. */
function giveUp(draft: Draft, { id, reason }: EventOf<"reverted" | "rewound">, record: ItemRecord): void {
  const { kind, version, redacted } = record;
  if (redacted || !isPresent(record) || (kind !== "decision" && kind !== "artifact" && kind !== "assumption")) return;
  const earlier = draft.view.tables.givenUp.get(id) ?? [];
  draft.setRow("givenUp", id, [...earlier, { version, seq: draft.stamp.seq, reason }]);
}

export function reverted(draft: Draft, event: EventOf<"reverted">): void {
  const node = draft.view.node(event.id);
  const old = draft.view.records.get(node);
  if (event.version !== undefined && event.meaning !== old.meaning) giveUp(draft, event, old);
  draft.update(node, (record) => {
    beginVersion(draft, record, event);
    const content = event.version === undefined ? [] : (["text", "data", "force", "fingerprint", "scope"] as const);
    for (const key of [...content, ...MARKS]) assign(record as Record<string, unknown>, key, event[key]);
  });
  repin(draft, node, event.supports, event.selections);
}

export function rewound(draft: Draft, event: EventOf<"rewound">): void {
  const node = draft.view.node(event.id);
  giveUp(draft, event, draft.view.records.get(node));
  draft.update(node, (record) => {
    record.retraction = provenanceOf(draft.stamp, event);
    record.rewound = true;
    delete record.supersededBy;
    delete record.swept;
  });
}
