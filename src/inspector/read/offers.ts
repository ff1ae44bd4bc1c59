import { nameOf, roleOf } from "../present/names.js";
import type { Card } from "./cards.js";
import { turnOf } from "./run.js";
import type { Facts, Source } from "./source.js";

/**
 * Items that could become supports of `owner`. A run repeats its calls, so each is told apart by its turn.
 * Those that rest on `owner` come last, since they would close a circle.
 */
export function offersOf(source: Source, cards: readonly Card[], owner?: string) {
  const above = new Set(owner !== undefined && source.get(owner) ? [owner] : []);
  for (const id of above) for (const dependent of source.dependents(id)) above.add(dependent);
  const offers = cards.map((card) => {
    const role = roleOf(source.get(card.id) as Facts);
    const turn = role && role !== "user" ? turnOf(source, card.id) : undefined;
    return { card, turn: turn && nameOf(turn), restsOnOwner: above.has(card.id) };
  });
  return offers.sort((a, b) => Number(a.restsOnOwner) - Number(b.restsOnOwner));
}
