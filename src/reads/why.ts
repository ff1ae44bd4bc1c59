import { freeze } from "immer";
import type { Link } from "../engine/graph.js";
import { LEVELS } from "../model/item.js";
import type { View } from "../state/view.js";
import { linkLevel } from "../state/weakness.js";
import { type Cause, type Evidence, type Explanation, explain } from "./explain.js";
import { factsOf, wordingOf } from "./items.js";

export type { Explanation };

/** An item's support sets, with what each member gives to its set. */
export function groundsOf(view: View, node: number): Cause[][] {
  const inferences = new Map(view.records.get(node).inferred);
  const causeOf = (link: Link): Cause => {
    const id = view.id(link.member);
    const cause = { id, version: link.tag, state: link.current ? LEVELS[linkLevel(view, link)] : "changed" } as const;
    return inferences.has(id) ? { ...cause, inferred: inferences.get(id) } : cause;
  };
  return view.engine.graph.setsOf(node).map((links) => links.map(causeOf));
}

export function why(view: View, root: number): readonly Explanation[] {
  const evidence: Evidence = {
    facts: (id) => factsOf(view, view.node(id)),
    isEffect: (id) => view.engine.isFixed(view.node(id)),
    grounds: (id) => groundsOf(view, view.node(id)),
    wording(id, version) {
      const found = view.records.version(view.node(id), version);
      return found && wordingOf(found);
    },
  };
  return freeze(explain(evidence, view.id(root)), true);
}
