import type { Explanation } from "../../index.js";
import { levelOf } from "../../model/item.js";
import { stateOf } from "../read/cards.js";
import type { Facts, Link, Source } from "../read/source.js";

/**
 * The ledger's `why`, walked again from what a report holds. Storing each item's answer would take space by the
 * square of the ledger. No level is worked out here: statuses, pins and proofs are the ledger's own.
 */
export function whyIn(
  source: Pick<Source, "get" | "sets" | "versions">,
  proofOf: (id: string) => number | undefined,
  root: string,
): Explanation[] {
  const factsOf = (id: string) => source.get(id) as Facts;
  const level = (link: Link): number => (link.current ? levelOf(factsOf(link.id).status) : 0);
  const strength = (links: readonly Link[]) => links.reduce((least, link) => Math.min(least, level(link)), 2);
  const support = (id: string) => {
    const sets = source.sets(id);
    return sets.length === 0 ? 2 : sets.reduce((most, links) => Math.max(most, strength(links)), 0);
  };
  const holds = factsOf(root).status === "valid" && support(root) === 2;

  function trail(id: string): readonly (readonly Link[])[] {
    const { status, phase } = factsOf(id);
    const sets = source.sets(id);
    const endsHere = phase || (levelOf(status) === 0 && status !== "reopened");
    if (sets.length === 0 || (endsHere && id !== root)) return [];
    if (holds) return [sets[proofOf(id) ?? sets.findIndex((links) => strength(links) === 2)]];
    const best = support(id);
    return best === 2 ? [] : sets.map((links) => links.filter((link) => level(link) <= best));
  }

  const outdated = new Map([[root, new Set<number>()]]);
  const trails = new Map<string, ReturnType<typeof trail>>();
  for (const id of outdated.keys()) {
    const sets = trail(id);
    trails.set(id, sets);
    for (const link of sets.flat()) {
      if (!outdated.has(link.id)) outdated.set(link.id, new Set());
      if (!link.current) outdated.get(link.id)?.add(link.version);
    }
  }
  const causeOf = (link: Link) => {
    const { current: _, ...pin } = link;
    return { ...pin, state: stateOf(link, factsOf(link.id)) };
  };
  return [...trails].map(([id, sets]) => ({
    ...factsOf(id),
    because: sets.map((links) => links.map(causeOf)),
    was: source.versions(id).filter(({ version }) => outdated.get(id)?.has(version)),
  }));
}
