import type { Link } from "../engine/graph.js";
import { appendTo } from "../model/collections.js";
import type { View } from "../state/view.js";
import { linkLevel } from "../state/weakness.js";

interface Candidate {
  readonly node: number;
  readonly links: readonly Link[];
  /** Its place among its owner's sets. */
  readonly place: number;
  unproved: number;
}

/**
 * For each item that `roots` could rest on, the set of its shortest proof, and the earliest of those.
 * The engine's own proofs will not do: they depend on the path that led to this state.
 */
export function shortestProofs(view: View, roots: readonly number[]): Map<number, readonly Link[]> {
  const waitingOn = new Map<number, Candidate[]>();
  let complete: Candidate[] = [];
  const reached = new Set(roots);
  for (const node of reached) {
    // Repair stops at an effect, and so does a proof.
    const sets = view.engine.isFixed(node) ? [] : view.engine.graph.setsOf(node);
    (sets.length > 0 ? sets : [[]]).forEach((links, place) => {
      if (links.some((link) => linkLevel(view, link) < 2)) return;
      const candidate = { node, links, place, unproved: links.length };
      if (links.length === 0) complete.push(candidate);
      for (const { member } of links) {
        reached.add(member);
        appendTo(waitingOn, member, candidate);
      }
    });
  }

  const proofs = new Map<number, readonly Link[]>();
  while (complete.length > 0) {
    const round = complete.sort((a, b) => a.place - b.place);
    complete = [];
    for (const { node, links } of round) {
      if (proofs.has(node)) continue;
      proofs.set(node, links);
      for (const candidate of waitingOn.get(node) ?? []) if (--candidate.unproved === 0) complete.push(candidate);
    }
  }
  return proofs;
}
