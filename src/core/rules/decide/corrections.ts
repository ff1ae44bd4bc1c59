// A script puts the same ids on every run, and a person corrects some of them in between. No put undoes that unseen.

import { outranks } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { defined, digest } from "../../model/json.js";
import { sameWords } from "../../model/rivalry.js";
import { quote } from "../../model/wording.js";
import type { Stamp, Version, VersionContent } from "../../state/record.js";
import { wasProposed } from "../../state/tables.js";
import type { View } from "../../state/view.js";
import { authorityAfter, type Deciding, type Target } from "./context.js";

/** What a `record` or a `put` would have an item say. */
export type Said = VersionContent & Pick<Version, "scope">;

const isPersons = ({ actor }: Stamp): boolean => !outranks("user", actor.authority);

/** The version that was last put, or else recorded. */
export function lastPut(view: View, { node, record }: Target): Version {
  return view.records.version(node, record.put ?? 1) ?? record;
}

/** Whether a put is a person's correction of what a script put. The script's next run is then still a repeat. */
export function isCorrection(context: Deciding, item: Target, command: Checked<"put">): boolean {
  const { view, actor, draft, isApproved } = context;
  if (item.record.put === undefined || command.ifSeq !== undefined || isApproved || !isPersons(draft.stamp))
    return false;
  return (command.typed && !item.record.typed) || outranks(actor.authority, lastPut(view, item).stamp.actor.authority);
}

/** What other words would undo, if that is a person's correction or the put of a run that overlaps this one. */
function wouldUndo({ view, putByOthers }: Deciding, item: Target, said: Said): string | undefined {
  const { id, node, record } = item;
  const { retraction, expired, step, stamp } = record;
  if (step || sameWords(record, said)) return undefined;
  if (retraction && !expired && isPersons(retraction)) return `was withdrawn at seq ${retraction.seq}`;
  const lineage = view.records.lineage(node);
  if (!sameWords(record, lastPut(view, item))) {
    // The versions since the words last changed are a probe's, whoever looked.
    const earlier = lineage?.findLast((version) => !sameWords(version, record))?.version ?? 0;
    const revision = (view.records.version(node, earlier + 1) ?? record).stamp;
    return isPersons(revision) ? `was corrected at seq ${revision.seq}` : undefined;
  }
  // The slower of two runs read its input first, and now brings back what the faster one has replaced.
  const goesBack = putByOthers?.get(id) === stamp.seq && lineage?.findLast((version) => sameWords(version, said));
  return goesBack ? `was put by another run at seq ${stamp.seq}` : undefined;
}

/**
 * Says whether a put is held back. It then waits as a proposal, in place of any earlier put of that id, and holds up
 * `complete`. The proposal is named after the disagreement, so one that was declined is not made on each run.
 */
export function holdPut(context: Deciding, item: Target, command: Checked<"put">, said?: Said): boolean {
  const { view, seen, emit, isApproved } = context;
  const { proposals, proposalsByItem } = view.tables;
  const { id, record } = item;
  const loss = said && command.ifSeq === undefined && !isApproved ? wouldUndo(context, item, said) : undefined;
  const name = loss && `proposal-${digest([id, loss, said]).slice(0, 12)}`;
  for (const other of proposalsByItem.get(id) ?? []) {
    if (other !== name && proposals.get(other)?.held) emit({ type: "withdrawn", name: other });
  }
  if (!name) return false;
  authorityAfter(context, item, command);
  if (wasProposed(view.tables, name)) return true;
  const reason = `${quote(id)} ${loss}, and this put would undo that.`;
  const needs = record.authority === "system" ? "system" : "user";
  const commands = [defined({ ...command, fence: undefined })];
  emit({ type: "proposed", name, commands, seen, needs, reason, held: true });
  return true;
}
