import type { EventOf } from "../../model/events.js";
import { defined } from "../../model/json.js";
import { redactCommands, redactSupports } from "../../model/redaction.js";
import type { Draft } from "../draft.js";
import type { ItemRecord, Version } from "../record.js";

const NO_NOTES = { reason: undefined, source: undefined };

function blank<T extends Version>(version: T): T {
  return defined({ ...version, ...NO_NOTES, text: "", data: undefined, fingerprint: undefined });
}

function blankRecord(record: ItemRecord): ItemRecord {
  const { retraction, disputes, effect, accepted, inferred } = record;
  return defined({
    ...blank(record),
    redacted: true,
    probe: undefined,
    confined: undefined,
    retraction: retraction && defined({ ...retraction, ...NO_NOTES }),
    disputes: disputes?.map((dispute) => defined({ ...dispute, ...NO_NOTES })),
    effect: effect && defined({ ...effect, input: undefined, result: undefined, error: undefined }),
    inferred: inferred?.map(([id, { rule }]) => [id, { rule, evidence: "" }] as const),
    accepted:
      accepted &&
      defined({
        ...accepted,
        supports: redactSupports(accepted.supports),
        disputes: accepted.disputes?.map((dispute) => defined({ ...dispute, ...NO_NOTES })),
      }),
  });
}

/** Forgets an item's content, so that a view that was open meanwhile equals a replay of the redacted history. */
export function redacted(draft: Draft, { id }: EventOf<"redacted">): void {
  const { records, engine, tables } = draft.view;
  const node = draft.view.node(id);
  draft.replace(node, { ...blankRecord(records.get(node)), seq: draft.stamp.seq });
  draft.rewrite(node, (records.lineage(node)?.versions ?? []).map(blank));

  // The evidence for an inferred edge quotes the item that it points to.
  for (const dependent of new Set(engine.graph.dependentsOf(node))) {
    const record = records.get(dependent);
    if (!record.inferred?.some(([member]) => member === id)) continue;
    const inferred = record.inferred.map(
      ([member, how]) => [member, member === id ? { ...how, evidence: "" } : how] as const,
    );
    draft.replace(dependent, { ...record, inferred });
  }
  for (const name of tables.proposalsByItem.get(id) ?? []) {
    const proposal = tables.proposals.get(name);
    if (!proposal) continue;
    const provenance = defined({ ...proposal.provenance, ...NO_NOTES });
    draft.setRow("proposals", name, { ...proposal, provenance, commands: redactCommands(proposal.commands, id) });
  }
  const failure = tables.failures.get(id);
  if (failure) draft.setRow("failures", id, { ...failure, error: "" });
}
