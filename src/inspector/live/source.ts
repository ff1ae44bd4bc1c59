import type { Item, LedgerView } from "../../index.js";
import { busiest, type Facts, type Source } from "../read/source.js";

const factsOf = ({ supports: _, ...facts }: Item): Facts => facts;

/** Finds the items with the most dependents. After the first time, it counts only where the view has changed. */
export function hubFinder(view: LedgerView): Source["hubs"] {
  const counts = new Map<string, number>();
  let counted = 0;
  return () => {
    const changes = view.changesSince(counted);
    const members = changes.flatMap(({ id }) => view.grounds(id).flatMap((set) => set.map((cause) => cause.id)));
    // A change does not say which members it dropped, so the leaders are counted again too.
    for (const id of new Set([...members, ...busiest(counts)])) counts.set(id, view.dependents(id).length);
    counted = view.seq;
    return busiest(counts);
  };
}

/** Good until the view moves on. */
export function sourceOf(view: LedgerView, hubs = hubFinder(view)): Source {
  return {
    overview: view.status(),
    hubs,
    get(id) {
      const item = view.get(id);
      return item && factsOf(item);
    },
    items: (page) => view.items(page).map(factsOf),
    count: (filter) => view.count(filter),
    grounds: (id) => view.grounds(id),
    dependents: (id) => view.dependents(id),
    versions: (id) => view.versions(id),
    why: (id) => view.why(id),
  };
}
