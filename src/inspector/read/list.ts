import type { Kind, Status } from "../../index.js";
import { type Card, cardAt } from "./cards.js";
import type { Facts, Source } from "./source.js";

export interface Filter {
  readonly kind?: Kind;
  readonly status?: Status;
  readonly offset: number;
}

export const PAGE = 100;

/** Reading an item is the cost here, so a rare status is fetched whole, and a common one is met on the way. */
function* candidates(source: Source, { kind, status }: Filter): Generator<Facts> {
  if (status && source.overview.counts[status] < source.listings.length / 30) yield* source.withStatus(status);
  else for (const listing of source.listings) if (!kind || listing.kind === kind) yield source.get(listing.id) as Facts;
}

/** One page of items, in creation order. */
export function listOf(source: Source, filter: Filter): { cards: Card[]; more: boolean } {
  const { kind, status, offset } = filter;
  const cards: Card[] = [];
  let passed = 0;
  for (const facts of candidates(source, filter)) {
    if ((kind && facts.kind !== kind) || (status && facts.status !== status) || passed++ < offset) continue;
    if (cards.length === PAGE) return { cards, more: true };
    cards.push(cardAt(source, facts.id));
  }
  return { cards, more: false };
}
