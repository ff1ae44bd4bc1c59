import { LEVELS } from "../model/item.js";
import { defined, frozen } from "../model/json.js";
import { sameScope } from "../model/scope.js";
import { provenanceOf, type Version } from "../state/record.js";
import type { Need, View } from "../state/view.js";
import { type Cause, type Evidence, type Explanation, explain } from "./explain.js";
import { factsOf, wordingOf } from "./items.js";

export type { Explanation };

/** The change since which a pin has been outdated. An earlier change that was undone is not the cause. */
export function breakOf(view: View, member: number, version: number, dependent: number): Cause["brokenBy"] {
  return firstMisfit(view, member, version, (later) => view.isCurrent(member, version, dependent, later));
}

/**
 * The change of scope that took a match out of a selection. The pin itself may be current, so `breakOf` finds nothing.
 */
function moveOf(view: View, member: number, version: number): Cause["brokenBy"] {
  const scope = view.records.version(member, version)?.scope;
  return firstMisfit(view, member, version, (later) => sameScope(later.scope, scope));
}

function firstMisfit(view: View, member: number, pinned: number, fits: (later: Version) => boolean): Cause["brokenBy"] {
  const fitsPin = (later: Version): boolean => later.version <= pinned || fits(later);
  const present = view.records.get(member);
  if (fitsPin(present)) return undefined;
  let breaking: Version = present;
  view.records.lineage(member)?.findLast((earlier) => {
    if (fitsPin(earlier)) return true;
    breaking = earlier;
    return false;
  });
  return { ...provenanceOf(breaking.stamp, breaking), version: breaking.version };
}

/** An item's support sets, with what each member gives to its set. */
export function groundsOf(view: View, node: number): Cause[][] {
  const { selections = [] } = view.records.get(node);
  const inferences = new Map(view.inferences(node));
  for (const each of selections) if ("unless" in each && each.inferred) inferences.set(each.unless, each.inferred);
  const causeOf = (link: Need): Cause => {
    const id = view.id(link.member);
    return defined({
      id,
      version: link.tag,
      state: link.current ? LEVELS[view.levelOf(link)] : (link.breach ?? "changed"),
      inferred: inferences.get(id),
      brokenBy: link.current
        ? undefined
        : (breakOf(view, link.member, link.tag, node) ??
          (link.breach === "added" ? undefined : moveOf(view, link.member, link.tag))),
    });
  };
  return view.setsOf(node).map((links) => links.map(causeOf));
}

export function why(view: View, root: number, most?: number): readonly Explanation[] {
  const evidence: Evidence = {
    facts: (id) => factsOf(view, view.node(id)),
    isEffect: (id) => view.engine.isFixed(view.node(id)),
    grounds: (id) => groundsOf(view, view.node(id)),
    wording(id, version) {
      const found = view.records.version(view.node(id), version);
      return found && wordingOf(found);
    },
  };
  return frozen(explain(evidence, view.id(root), most));
}
