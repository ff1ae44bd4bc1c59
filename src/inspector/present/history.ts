import type { LedgerEvent } from "../../core/model/events.js";
import { listed } from "./text.js";

/** What an event did to its item's supports, if it did more than pin them afresh: `added a and b; removed c`. */
export function describeEdges(event: LedgerEvent, nameOf: (id: string) => string, most: number): string {
  const { came = [], went = [] } = ((event.type === "revised" || event.type === "reaffirmed") && event.edges) || {};
  const added = event.type === "justified" ? [...new Set(event.supports.flat().map(({ id }) => id))] : came;
  return Object.entries({ added, removed: went })
    .flatMap(([verb, ids]) => (ids.length > 0 ? `${verb} ${listed(ids.slice(0, most).map(nameOf), ids.length)}` : []))
    .join("; ");
}

/** A `reaffirmed` event is any that leaves an item's words as they are. Before format 3, it does not say which. */
export function isRewiring(event: LedgerEvent, format: number): boolean {
  return event.type === "reaffirmed" && (event.edges !== undefined || (format < 3 && event.supports !== undefined));
}
