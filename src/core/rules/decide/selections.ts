import { refuse } from "../../model/errors.js";
import type { Pin } from "../../model/item.js";
import { defined } from "../../model/json.js";
import { fits, type Selection, type Selector } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import { Ancestry } from "../../state/ancestry.js";
import { alwaysBriefed, candidates, fitsAt, matchedAt, matches } from "../../state/matches.js";
import type { View } from "../../state/view.js";
import type { Deciding } from "./context.js";

type All = Extract<Selection, { all: Selector }>;

/** The version that the writer could have seen. */
export function seenVersion(context: Deciding, id: string): number {
  const { view, draft, read } = context;
  const [version, lastRead] = [versionAsOf(context, id), read?.get(id)];
  if (lastRead === undefined || lastRead >= version) return version;
  return view.records.get(view.node(id)).stamp.seq === draft.stamp.seq ? version : lastRead;
}

function versionAsOf({ view, draft, seen }: Deciding, id: string): number {
  const node = view.ids.find(id);
  if (node === undefined) return 1;
  const isSeen = node < draft.firstNew && view.lastEvents.values[node] <= seen && !draft.before.has(node);
  if (isSeen) return view.records.versionNumber(node);
  const present = view.records.get(node);
  if (present.stamp.seq === draft.stamp.seq) return present.version;
  return (view.records.versionAt(node, seen) ?? view.records.firstVersion(node)).version;
}

/** Whether a pin is one of the matches of a selector. */
export function isMatch(view: View, selector: Selector, { id, version }: Pin): boolean {
  const node = view.ids.find(id);
  return node !== undefined && fitsAt(view, selector, node, version);
}

/** Whether a set has this pin only because one of its selections matched it. */
export function isOnlySelected(view: View, selections: readonly Selection[]): (pin: Pin) => boolean {
  const selectors = selections.flatMap((selection) => ("all" in selection ? [selection] : []));
  const named = new Set(selectors.flatMap((selection) => selection.named ?? []));
  return (pin) => !named.has(pin.id) && selectors.some(({ all }) => isMatch(view, all, pin));
}

/** What the writer could have seen a selection select for an item, in order of id. */
function matchesFor(context: Deciding, id: string, { all, since }: All, ancestry: Ancestry): Pin[] {
  const { view, draft, seen } = context;
  const dependent = view.ids.find(id);
  const isSelected = (node: number): boolean => {
    const isOwnWriting = view.records.get(node).seq === draft.stamp.seq;
    if (!(isOwnWriting ? matches(view, all, node) : matchedAt(view, all, node, seen))) return false;
    if (since !== undefined && matchedAt(view, all, node, since)) return false;
    return dependent === undefined || !ancestry.restsOn(node, dependent);
  };
  const ids = view.idsOf(candidates(view, all).filter(isSelected));
  return ids.sort().map((match) => ({ id: match, version: seenVersion(context, match) }));
}

/** A selection as it is stored, and the pins that it adds to a set that names `named`. */
export function select(
  context: Deciding,
  id: string,
  wanted: Selection,
  named: readonly Pin[],
): { selection: Selection; pins: Pin[] } {
  const { view } = context;
  const { since } = wanted;
  if ("unless" in wanted) {
    if (wanted.unless === id) refuse("invalid", `${quote(id)} cannot rely on its own absence.`);
    return { selection: defined({ unless: wanted.unless, inferred: wanted.inferred }), pins: [] };
  }
  if ("pinned" in wanted) {
    const pinned = alwaysBriefed(view, wanted.scope)
      .filter((node) => view.id(node) !== id && view.records.versionAt(node, context.seen))
      .map((node) => ({ id: view.id(node), version: seenVersion(context, view.id(node)) }));
    return { selection: defined({ pinned, scope: wanted.scope, since }), pins: [] };
  }
  context.selecting?.set(id, context);
  const ids = new Set(named.map((pin) => pin.id));
  const pins = matchesFor(context, id, wanted, new Ancestry(context.draft)).filter((pin) => !ids.has(pin.id));
  // An item that is recorded later in the transaction may turn out to match.
  const couldMatch = (pin: Pin): boolean =>
    view.ids.find(pin.id) === undefined
      ? fits({ prefix: wanted.all.prefix }, { id: pin.id, kind: "artifact" })
      : isMatch(view, wanted.all, pin);
  const both = [...new Set(named.filter(couldMatch).map((pin) => pin.id))];
  return { selection: defined({ all: wanted.all, named: both.length > 0 ? both : undefined, since }), pins };
}

/**
 * Makes an item's selections again as a transaction ends. A later command may have added a match, or made a match rest
 * on the item.
 */
export function selectAgain(context: Deciding, id: string): void {
  const { view, draft } = context;
  const node = view.node(id);
  const { selections = [], authority } = view.records.get(node);
  const ancestry = new Ancestry(draft);
  let isNews = false;
  const supports = draft.pins(node).map((old, place) => {
    const ofSet = selections.filter(({ set }) => set === place);
    const isSelected = isOnlySelected(view, ofSet);
    const kept = old.filter((pin) => !isSelected(pin) || !ancestry.restsOn(view.node(pin.id), node));
    const pins = new Map(kept.map((pin) => [pin.id, pin]));
    const late = ofSet
      .flatMap((selection) => ("all" in selection ? matchesFor(context, id, selection, ancestry) : []))
      .filter((pin) => view.records.get(view.node(pin.id)).seq === draft.stamp.seq)
      .filter((pin) => !pins.has(pin.id) && pins.set(pin.id, pin));
    isNews ||= kept.length < old.length || late.length > 0;
    return [...kept, ...late];
  });
  if (isNews) context.emit({ type: "reaffirmed", id, authority, supports, selections });
}
