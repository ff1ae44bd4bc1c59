import { isDeepStrictEqual } from "node:util";
import type { EventOf } from "../../model/events.js";
import { STATUSES } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { isAbout, redactCommands, redactSupports } from "../../model/redaction.js";
import type { Draft } from "../../state/draft.js";
import type { ItemRecord, Version } from "../../state/record.js";

const NO_NOTES = { reason: undefined, source: undefined };

function blank<T extends Version>(version: T): T {
  return defined({ ...version, ...NO_NOTES, text: "", data: undefined, fingerprint: undefined });
}

function blankRecord(record: ItemRecord): ItemRecord {
  const { retraction, disputes, effect, accepted, inferred, selections } = record;
  return defined({
    ...blank(record),
    redacted: true,
    title: undefined,
    about: undefined,
    rivalries: undefined,
    probe: undefined,
    confined: undefined,
    retraction: retraction && defined({ ...retraction, ...NO_NOTES }),
    disputes: disputes?.map((dispute) => defined({ ...dispute, ...NO_NOTES })),
    effect:
      effect && defined({ ...effect, input: undefined, result: undefined, error: undefined, erased: true as const }),
    inferred: inferred?.map(([id, { rule }]) => [id, { rule, evidence: "" }] as const),
    selections: selections && redactSupports([selections])[0],
    accepted:
      accepted &&
      defined({
        ...accepted,
        supports: redactSupports(accepted.supports),
        disputes: accepted.disputes?.map((dispute) => defined({ ...dispute, ...NO_NOTES })),
      }),
  });
}

/** What another item's record repeats of this one: the evidence for an inferred edge, and the notes of a supersession. */
function withoutTraces(record: ItemRecord, id: string): ItemRecord {
  const { inferred, accepted, retraction, supersededBy, selections } = record;
  return defined({
    ...record,
    inferred: inferred?.map(([member, how]) => [member, member === id ? { ...how, evidence: "" } : how] as const),
    selections: selections && redactSupports([selections], id)[0],
    accepted: accepted && { ...accepted, supports: redactSupports(accepted.supports, id) },
    retraction: retraction && supersededBy === id ? defined({ ...retraction, ...NO_NOTES }) : retraction,
  });
}

/** Forgets an item's content, so that a view that was open meanwhile equals a replay of the redacted history. */
export function redacted(draft: Draft, { id }: EventOf<"redacted">): void {
  const { view } = draft;
  const { records, engine, tables } = view;
  const node = view.node(id);
  draft.replace(node, { ...blankRecord(records.get(node)), seq: draft.stamp.seq });
  draft.rewrite(node, (records.lineage(node)?.versions ?? []).map(blank));

  // An accepted item can name a support that the engine does not link it to.
  const others =
    tables.slices.size > 0
      ? view.ids.names.keys()
      : [
          ...engine.graph.dependentsOf(node),
          ...(view.indexes.absences.get(id) ?? []),
          ...view.columns.ownStatus.where(STATUSES.indexOf("superseded")),
        ];
  for (const other of others) {
    const next = withoutTraces(records.get(other), id);
    if (!isDeepStrictEqual(next, records.get(other))) draft.replace(other, next);
  }
  erased(draft, { name: id });
}

function eraseReasons(draft: Draft, id: string, seqs: ReadonlySet<number>): void {
  const { records, tables } = draft.view;
  const node = draft.view.node(id);
  const without = <T extends { seq: number }>(note: T): T =>
    seqs.has(note.seq) ? defined({ ...note, reason: undefined }) : note;
  const ofVersion = <T extends Version>(version: T): T =>
    seqs.has(version.stamp.seq) ? defined({ ...version, reason: undefined }) : version;
  const record = ofVersion(records.get(node));
  const [retraction, disputes] = [record.retraction && without(record.retraction), record.disputes?.map(without)];
  draft.replace(node, defined({ ...record, retraction, disputes }));
  draft.rewrite(node, (records.lineage(node)?.versions ?? []).map(ofVersion));
  draft.setRow("givenUp", id, tables.givenUp.get(id)?.map(without));
}

/** Forgets what the tables say of a name. An open proposal of that name has been withdrawn by now. */
export function erased(draft: Draft, { name: id, reasonsAt }: Omit<EventOf<"erased">, "type">): void {
  if (reasonsAt) {
    eraseReasons(draft, id, new Set(reasonsAt));
    return;
  }
  const { tables } = draft.view;
  for (const [name, proposal] of tables.proposals) {
    const { commands } = proposal;
    const provenance = defined({ ...proposal.provenance, ...(isAbout(commands, id) && NO_NOTES) });
    draft.setRow("proposals", name, { ...proposal, provenance, commands: redactCommands(commands, id) });
  }
  if (tables.probes.has(id)) draft.setRow("probes", id, {});
  if (tables.givenUp.has(id)) draft.setRow("givenUp", id, undefined);
  const failure = tables.failures.get(id);
  // Set even where there is none: a draft that changes nothing is dropped, and history has yet to be rewritten.
  draft.setRow("failures", id, failure && { ...failure, error: "" });
}
