import { isWithdrawn, JUDGED, levelOf } from "../../core/model/item.js";
import { fits } from "../../core/model/selection.js";
import { type Cause, levelOfGrounds } from "../../core/reads/explain.js";
import type { Selection } from "../../index.js";
import { differencesOf } from "../present/spelling.js";
import { aroundDifference, clipValue } from "../present/text.js";
import { CARD_TEXT, cardOf, portionOf, speaksByData } from "./cards.js";
import type { Facts, Source } from "./source.js";

export type MemberCard = ReturnType<typeof memberOf>;
export type TroubledCard = ReturnType<typeof troubleAt>;

const DIFFERENCE_TEXT = 2000;

/** An item as one of another's supports, and how it differs from what that one rested on. */
export function memberOf(source: Source, { id, state, version, inferred, brokenBy }: Cause) {
  const now = source.get(id) as Facts;
  const was = state === "changed" ? source.versions(id).find((each) => each.version === version) : undefined;
  const differences = (was ? differencesOf(was, now) : []).map(({ field, ...whole }) => {
    const [before, after] = aroundDifference(whole.before, whole.after, DIFFERENCE_TEXT);
    return { field, before, after };
  });
  // Its present words may be from a later version than the one that broke the pin.
  const lastBy = brokenBy && brokenBy.version < now.version ? now.provenance : undefined;
  return { ...cardOf(source, now), state, pinnedVersion: version, inferred, differences, brokenBy, lastBy };
}

/** Whether only a selection brought a member in, so that selecting again decides whether it stays. */
function isSelected(source: Source, selections: readonly Selection[], { id, version, state }: Cause): boolean {
  const brings = (selection: Selection): boolean => {
    if ("pinned" in selection) {
      return state === "changed" && selection.pinned.some((pin) => pin.id === id && pin.version === version);
    }
    return "all" in selection && !selection.named?.includes(id) && fits(selection.all, source.get(id) as Facts);
  };
  return state === "added" || selections.some(brings);
}

/**
 * An item's support sets. `causes` has a set's members, and the items that a selection objects to. Those that were
 * `named` outright give the set again, with its `selections`. `obstacles` would keep it down even if it were pinned afresh.
 */
export function memberSetsOf(source: Source, item: Facts) {
  return source.grounds(item.id).map((causes, place) => {
    const selections = (item.selections ?? []).flatMap(({ set, ...each }): Selection[] =>
      set === place ? [each] : [],
    );
    const named = causes.filter((cause) => !isSelected(source, selections, cause));
    const obstacles = causes.flatMap((cause) => {
      if (cause.state === "holds" || cause.state === "doubtful") return [];
      const facts = source.get(cause.id) as Facts;
      const isBarred =
        cause.state === "added" && selections.some((each) => "unless" in each && each.unless === cause.id);
      const dropsOut = (isWithdrawn(facts.status) || facts.status === "gone") && isSelected(source, selections, cause);
      return isBarred || (levelOf(facts.status) === 0 && !dropsOut) ? facts : [];
    });
    return { causes, selections, named, obstacles };
  });
}

/** An item with all that has gone wrong beneath it: if no set stands, each member at fault, the changed ones first. */
export function troubleAt(source: Source, id: string) {
  const facts = source.get(id) as Facts;
  const card = cardOf(source, facts);
  const sets = memberSetsOf(source, facts);
  const grounds = sets.map(({ causes }) => causes);
  const suspects = levelOfGrounds(grounds) > 0 ? [] : grounds.flat();
  const faulty = ["changed", "added", "out"].flatMap((wanted) => suspects.filter(({ state }) => state === wanted));
  const distinct = new Map(faulty.map((cause) => [`${cause.version} ${cause.id}`, cause]));
  const fallen = sets.length === 1 && !facts.accepted && !facts.outdated ? sets[0].obstacles : undefined;
  const waitsFor = fallen?.every(({ status }) => status === "reopened") ? fallen.map((each) => each.id) : undefined;
  const value = facts.phase ? facts.input : facts.data;
  const isInRow = card.role !== undefined || (!facts.phase && card.name === id && speaksByData(facts));
  return {
    ...card,
    causes: portionOf(source, [...distinct.values()], (cause) => memberOf(source, cause)),
    /** What a step is now asked for with, and has yet to run with. */
    outdatedBy: facts.outdated && (facts.changed ?? [`its ${facts.outdated}`]),
    /** The members that a judge made it rest on, and that bring it down. */
    judged: [...new Set(faulty.flatMap((cause) => (cause.inferred?.rule === JUDGED ? cause.id : [])))],
    /** The start of an effect's input, or of the data that its row leaves out. Nobody can vouch for it without. */
    substance: value === undefined || isInRow ? undefined : clipValue(value, CARD_TEXT),
    /** It can be reaffirmed once these can. Absent if no reaffirming would make it stand. */
    waitsFor,
    canReaffirm: waitsFor?.length === 0,
  };
}
