import { outranks } from "../../model/authority.js";
import { ascending } from "../../model/collections.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { levelOf, type Pin } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import { isPresent, ownStatus } from "../../state/record.js";
import { triageKey } from "../../state/tables.js";
import type { Need, View } from "../../state/view.js";
import { lagsIn, listedIn, unread } from "../review.js";
import {
  type Common,
  checkUnchanged,
  type Deciding,
  notesOf,
  requireAuthority,
  type Target,
  target,
} from "./context.js";
import { asItIs, editedSets, withoutJudged } from "./pins.js";
import { amend } from "./revise.js";
import { seenVersion } from "./selections.js";

/** The reopened items and stale effects that would stand if it were not for one item. */
function brokenOnlyBy(view: View, change: number): Set<number> {
  const { graph } = view.engine;
  const id = view.id(change);
  const mended = new Set<number>();
  const judged = [...(view.indexes.absences.get(id) ?? [])].filter((node) =>
    view.records.get(node).selections?.some((each) => "unless" in each && each.unless === id && each.inferred),
  );
  const waiting = [...graph.dependentsOf(change), ...judged];
  for (const node of waiting) {
    const isFine = (need: Need): boolean =>
      (need.member === change && (!need.breach || judged.includes(node))) ||
      view.levelOf(need) > 0 ||
      (need.current && mended.has(need.member));
    const isBroken = view.engine.support(node) === 0 && levelOf(ownStatus(view.records.get(node))) > 0;
    if (mended.has(node) || !isBroken || !view.setsOf(node).some((needs) => needs.every(isFine))) continue;
    mended.add(node);
    for (const dependent of graph.dependentsOf(node)) waiting.push(dependent);
  }
  return mended;
}

function reaffirmUnder(context: Deciding, { id, node: change, record }: Target, command: Common): void {
  const { view, actor } = context;
  const now = isPresent(record) ? id : record.supersededBy;
  const afresh = (pin: Pin): Pin[] => {
    if (pin.id !== id) return [pin];
    return now === undefined ? [] : [{ ...pin, id: now, version: seenVersion(context, now) }];
  };
  for (const node of ascending(brokenOnlyBy(view, change))) {
    const { authority, accepted } = view.records.get(node);
    if (accepted || outranks(authority, actor.authority)) continue;
    const supports = editedSets(context, node, (set) => {
      const { pins, selections } = withoutJudged(set);
      return asItIs({ pins: pins.flatMap(afresh), selections });
    });
    // Only the pins to this item are renewed. Other supports may have changed too, and nobody has vouched for those.
    amend(context, view.id(node), { supports, authority, ...notesOf(command) });
  }
}

/** The rule or observation that a review names. It is refused if the item has changed since the actor saw it. */
function changeNamed(context: Deciding, id: string, command: Common): Target {
  const item = target(context, id, command);
  const { kind, seq } = item.record;
  if (kind !== "instruction" && kind !== "observation")
    refuse("invalid", `${quote(id)} is neither a rule nor an observation: its kind is ${kind}.`);
  requireAuthority(context, "agent", `Reviewing the work under ${quote(id)}`);
  if (seq !== context.draft.stamp.seq) checkUnchanged(id, seq, context.seen);
  return item;
}

/** Empties the review list as the actor has seen it. Only a person can answer for what no model has read. */
function reviewedAll(context: Deciding, command: Common): void {
  const { view, actor, seen } = context;
  requireAuthority(context, "agent", "Emptying the review list");
  const changes = new Set([...listedIn(view).values()].flat().map(({ node }) => view.id(node)));
  for (const name of changes) context.emit({ type: "reviewed", name, seq: seen, ...notesOf(command) });
  for (const node of outranks("user", actor.authority) ? [] : unread(view)) {
    const { stamp, authority } = view.records.get(node);
    if (stamp.seq <= seen) amend(context, view.id(node), { unread: false, authority, ...notesOf(command) });
  }
}

/** Someone has looked at the work that was done under an item, as the item is now, and all of it is still right. */
export function reviewed(context: Deciding, command: Checked<"reviewed">): void {
  const { view, draft, seen } = context;
  if (command.id === undefined) {
    reviewedAll(context, command);
    return;
  }
  const item = changeNamed(context, command.id, command);
  const { id, node, record } = item;
  if (record.seq === draft.stamp.seq) {
    refuse("invalid", `This transaction changes ${quote(id)}, so nobody has yet reviewed the work under it.`);
  }
  const isNews = (view.tables.reviews.get(id)?.seq ?? 0) < record.seq || lagsIn(view, { changes: [node] }).size > 0;
  reaffirmUnder(context, item, command);
  if (isNews) context.emit({ type: "reviewed", name: id, seq: seen, ...notesOf(command) });
}

export function noteTriage(context: Deciding, command: Checked<"triage">): void {
  const { view, draft, seen } = context;
  const { session, upTo } = command;
  const { id, record } = changeNamed(context, command.id, command);
  const last = view.tables.triages.get(triageKey(id, session));
  if (upTo === undefined) {
    const [first] = session === undefined ? view.columns.underRules.where(1) : view.inSession(session);
    const isOlder = first !== undefined && record.seq < view.records.firstVersion(first).stamp.seq;
    if (last || isOlder) return;
  } else {
    const lookedUpTo = last && last.seq >= record.seq ? view.ids.find(last.upTo ?? "") : undefined;
    if (view.node(upTo) <= (lookedUpTo ?? -1)) return;
  }
  const seq = Math.max(seen, record.seq === draft.stamp.seq ? record.seq : 0);
  context.emit({ type: "triaged", name: id, seq, session, upTo, ...notesOf(command) });
}
