import { freeze } from "immer";
import type { Link } from "../engine/graph.js";
import { type Item, LEVELS, type Pin, type Wording } from "../model/item.js";
import { defined } from "../model/json.js";
import type { View } from "../state/view.js";
import { linkLevel } from "../state/weakness.js";
import { factsOf, wordingOf } from "./items.js";
import { shortestProofs } from "./proof.js";

/** A member, and what it gives to its set. `changed` means that the pin is no longer current. */
export interface Cause extends Pin {
  readonly state: "holds" | "doubtful" | "out" | "changed";
}

/** One item in an explanation. Each id in `because` has an entry of its own in the same list. */
export interface Explanation extends Omit<Item, "supports"> {
  /** In a proof, the one set that holds the item up. Otherwise each set's weak members. Empty where the trail ends. */
  readonly because: readonly (readonly Cause[])[];
  /** The outdated versions that others in this list are pinned to. */
  readonly was: readonly Wording[];
}

type Trail = (node: number) => readonly (readonly Link[])[];

function proofTrail(view: View, root: number): Trail {
  const intact = view.engine.graph.setsOf(root).find((links) => links.every((link) => linkLevel(view, link) === 2));
  const ofEffect = view.engine.isFixed(root) ? intact : undefined;
  const proofs = shortestProofs(view, ofEffect?.map(({ member }) => member) ?? [root]);
  return (node) => {
    const links = (node === root && ofEffect) || proofs.get(node);
    return links?.length ? [links] : [];
  };
}

function weaknessTrail(view: View, root: number): Trail {
  return (node) => {
    const support = view.engine.support(node);
    const endsHere = view.engine.isFixed(node) || (view.engine.level(node) === 0 && view.status(node) !== "reopened");
    if (support === 2 || (endsHere && node !== root)) return [];
    return view.engine.graph.setsOf(node).map((links) => links.filter((link) => linkLevel(view, link) <= support));
  };
}

/** The item asked about comes first, then what it leads to, nearest first. */
export function why(view: View, root: number): readonly Explanation[] {
  const holds = view.status(root) === "valid" && view.engine.support(root) === 2;
  const trail = holds ? proofTrail(view, root) : weaknessTrail(view, root);
  const outdated = new Map([[root, new Set<number>()]]);
  const explained = new Map<number, Cause[][]>();
  for (const node of outdated.keys()) {
    const inferred = new Map(view.records.get(node).inferred);
    const causeOf = (link: Link): Cause => {
      const { member, tag: version, current } = link;
      const id = view.id(member);
      if (!outdated.has(member)) outdated.set(member, new Set());
      if (!current) outdated.get(member)?.add(version);
      return defined({
        id,
        version,
        state: current ? LEVELS[linkLevel(view, link)] : "changed",
        inferred: inferred.get(id),
      });
    };
    explained.set(
      node,
      trail(node).map((links) => links.map(causeOf)),
    );
  }

  const entries = [...explained].map(([node, because]) => {
    const versions = [...(outdated.get(node) ?? [])].sort((a, b) => a - b);
    const was = versions.flatMap((version) => view.records.version(node, version) ?? []).map(wordingOf);
    return Object.assign(factsOf(view, node), { because, was });
  });
  return freeze(entries, true);
}
