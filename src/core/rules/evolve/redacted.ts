import type { EventOf } from "../../model/events.js";
import { STATUSES } from "../../model/item.js";
import { sameJson } from "../../model/json.js";
import { isAbout, redactCommands, without, withoutContent, withoutReasonsAt } from "../../model/redaction.js";
import type { Draft } from "../../state/draft.js";
import type { ItemRecord, Version } from "../../state/record.js";

/** Forgets an item's content, so that a view that was open meanwhile equals a replay of the redacted history. */
export function redacted({ id }: EventOf<"redacted">, draft: Draft): void {
  const { view } = draft;
  const { records, engine, tables } = view;
  const node = view.node(id);
  const cleaned = (record: ItemRecord, owner: string): ItemRecord => ({
    ...without(record, id, owner),
    accepted: record.accepted && without(record.accepted, id, owner),
  });
  const own = cleaned(records.get(node), id);
  const effect = own.effect && { ...withoutContent(own.effect), erased: true as const };
  const gone = { rivalries: undefined, confined: undefined };
  draft.replace(node, { ...own, ...gone, effect, redacted: true, seq: draft.stamp.seq });
  draft.rewrite(node, withoutContent);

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
    const old = records.get(other);
    if (other === node || !(old.inferred ?? old.selections ?? old.accepted ?? old.supersededBy)) continue;
    const next = cleaned(old, view.id(other));
    if (!sameJson(next, old)) draft.replace(other, next);
  }
  erased({ name: id }, draft);
}

function eraseReasons(draft: Draft, id: string, seqs: ReadonlySet<number>): void {
  const node = draft.view.node(id);
  const ofVersion = <T extends Version>(old: T): T => withoutReasonsAt(old, old.stamp.seq, seqs);
  draft.replace(node, ofVersion(draft.view.records.get(node)));
  draft.rewrite(node, ofVersion);
  const givenUp = draft.view.tables.givenUp.get(id)?.map((row) => withoutReasonsAt(row, row.seq, seqs));
  draft.setRow("givenUp", id, givenUp);
}

/** Forgets what the tables say of a name. An open proposal of that name has been withdrawn by now. */
export function erased({ name: id, reasonsAt }: Omit<EventOf<"erased">, "type">, draft: Draft): void {
  if (reasonsAt) {
    eraseReasons(draft, id, new Set(reasonsAt));
    return;
  }
  const { tables } = draft.view;
  for (const [name, proposal] of tables.proposals) {
    const provenance = isAbout(proposal.commands, id) ? withoutContent(proposal.provenance) : proposal.provenance;
    draft.setRow("proposals", name, { ...proposal, provenance, commands: redactCommands(proposal.commands, id) });
  }
  const failure = tables.failures.get(id);
  draft.setRow("failures", id, failure && { ...failure, error: "" });
  draft.setRow("probes", id, tables.probes.get(id) && {});
  draft.setRow("givenUp", id, undefined);
}
