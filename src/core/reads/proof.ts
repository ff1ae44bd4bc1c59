import { appendTo } from "../model/collections.js";

interface Candidate<Member> {
  readonly id: string;
  readonly set: readonly Member[];
  /** Its place among its owner's sets. */
  readonly place: number;
  unproved: number;
}

/**
 * For each item that `roots` could rest on, the set of its shortest proof, and the earliest of those.
 * The engine's own proofs will not do: they depend on the path that led to this state.
 */
export function shortestProofs<Member extends { readonly id: string }>(
  roots: readonly string[],
  intactSets: (id: string) => readonly (readonly Member[])[],
): Map<string, readonly Member[]> {
  const waitingOn = new Map<string, Candidate<Member>[]>();
  let complete: Candidate<Member>[] = [];
  const reached = new Set(roots);
  for (const id of reached) {
    const sets = intactSets(id);
    (sets.length > 0 ? sets : [[]]).forEach((set, place) => {
      const candidate = { id, set, place, unproved: set.length };
      if (set.length === 0) complete.push(candidate);
      for (const member of set) {
        reached.add(member.id);
        appendTo(waitingOn, member.id, candidate);
      }
    });
  }

  const proofs = new Map<string, readonly Member[]>();
  while (complete.length > 0) {
    const round = complete.sort((a, b) => a.place - b.place);
    complete = [];
    for (const { id, set } of round) {
      if (proofs.has(id)) continue;
      proofs.set(id, set);
      for (const candidate of waitingOn.get(id) ?? []) if (--candidate.unproved === 0) complete.push(candidate);
    }
  }
  return proofs;
}
