import { cardOf } from "./cards.js";
import type { Filter, Source } from "./source.js";

export const PAGE = 100;

/** One page of items, in creation order. A list that has shrunk past `offset` gives its last page. */
export function listOf(source: Source, filter: Filter, wanted: number) {
  const total = source.count(filter);
  const offset = wanted < total ? wanted : Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
  const items = source.items({ ...filter, limit: offset + PAGE }).slice(offset);
  return { cards: items.map((facts) => cardOf(source, facts)), more: offset + PAGE < total, offset, total };
}
