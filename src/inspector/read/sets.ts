import { isWithdrawn, levelOf } from "../../core/model/item.js";
import { fits } from "../../core/model/selection.js";
import type { Cause } from "../../core/reads/explain.js";
import type { Selection } from "../../index.js";
import { describeSelection } from "../present/selections.js";
import { scopeText } from "./differences.js";
import type { Facts, Source } from "./source.js";

/** One of an item's support sets. */
export interface SupportSet {
  /** Its members, and the items that a selection objects to. */
  readonly causes: readonly Cause[];
  readonly selections: readonly Selection[];
}

export function setsAt(source: Source, { id, selections = [] }: Facts): SupportSet[] {
  return source.grounds(id).map((causes, place) => ({
    causes,
    selections: selections.filter(({ set }) => set === place).map(({ set: _, ...selection }) => selection),
  }));
}

/** Whether only a selection brought a member in, so that selecting again decides whether it stays. */
function isSelected(source: Source, { selections }: SupportSet, { id, version, state }: Cause): boolean {
  const brings = (selection: Selection): boolean => {
    if ("pinned" in selection) {
      return state === "changed" && selection.pinned.some((pin) => pin.id === id && pin.version === version);
    }
    return "all" in selection && !selection.named?.includes(id) && fits(selection.all, source.get(id) as Facts);
  };
  return state === "added" || selections.some(brings);
}

/** The members that were named outright. With its selections, they give the set again. */
export function namedIn(source: Source, set: SupportSet): Cause[] {
  return set.causes.filter((cause) => !isSelected(source, set, cause));
}

/** The items that would keep a set down even if it were pinned afresh. */
export function obstaclesTo(source: Source, set: SupportSet): Facts[] {
  const isBarred = ({ id, state }: Cause) =>
    state === "added" && set.selections.some((each) => "unless" in each && each.unless === id);
  return set.causes.flatMap((cause) => {
    if (cause.state === "holds" || cause.state === "doubtful") return [];
    const facts = source.get(cause.id) as Facts;
    const dropsOut = (isWithdrawn(facts.status) || facts.status === "gone") && isSelected(source, set, cause);
    return isBarred(cause) || (levelOf(facts.status) === 0 && !dropsOut) ? facts : [];
  });
}

/** What a selection needs, to follow "Rests on". */
export function selectionText(selection: Selection): string {
  return describeSelection(selection, { id: (id) => `“${id}”`, scope: scopeText });
}
