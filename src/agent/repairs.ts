import type { Item, Ledger, Repair } from "../index.js";

/** Several writes as one. What one of them reopened only until the next is no news. */
export function combined(ledger: Ledger, repairs: readonly Repair[]): Repair {
  const all = (list: Exclude<keyof Repair, "seq" | "changed">, holds: (item: Item) => unknown): string[] =>
    [...new Set(repairs.flatMap((repair) => repair[list]))].filter((id) => holds(ledger.get(id) as Item));
  const fallen = new Set(repairs.flatMap(({ reopened, uncertain }) => [...reopened, ...uncertain]));
  const risen = new Set(repairs[0].restored);
  const named = new Set(repairs.flatMap(({ changed }) => changed.map(({ id }) => id)));
  const listed = new Set(ledger.status().review.map(({ id }) => id));
  return {
    seq: ledger.seq,
    changed: [...named].map((id) => ledger.get(id) as Item).map(({ id, version, status }) => ({ id, version, status })),
    reopened: all("reopened", ({ status }) => status === "reopened"),
    uncertain: all("uncertain", ({ status }) => status === "uncertain"),
    restored: all("restored", ({ id, status }) => status === "valid" && (risen.has(id) || !fallen.has(id))),
    preserved: all("preserved", ({ status }) => status === "valid"),
    effects: all("effects", ({ stale }) => stale),
    review: all("review", ({ id }) => listed.has(id)),
  };
}
