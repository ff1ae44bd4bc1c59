import type { Item, Ledger, Repair } from "../index.js";

/** Several writes as one. What one of them reopened only until the next is no news. */
export function combined(ledger: Ledger, repairs: readonly Repair[]): Repair {
  // Reading back each item of a long run would take a tenth of its ingest, so only those that moved again are read.
  const latest = new Map<string, Repair["changed"][number] | undefined>();
  for (const { changed, reopened, uncertain, restored } of repairs) {
    for (const id of [...reopened, ...uncertain, ...restored]) if (latest.has(id)) latest.set(id, undefined);
    for (const item of changed) latest.set(item.id, item);
  }
  const stateOf = (id: string) => latest.get(id) ?? (ledger.get(id) as Item);
  const all = (list: Exclude<keyof Repair, "seq" | "changed">): string[] => [
    ...new Set(repairs.flatMap((repair) => repair[list])),
  ];
  const fallen = new Set([...all("reopened"), ...all("uncertain")]);
  const risen = new Set(repairs[0]?.restored);
  const listed = new Set(all("review").length > 0 ? ledger.status().review.map(({ id }) => id) : []);
  return {
    seq: ledger.seq,
    changed: Array.from(latest.keys(), stateOf).map(({ id, version, status }) => ({ id, version, status })),
    reopened: all("reopened").filter((id) => stateOf(id).status === "reopened"),
    uncertain: all("uncertain").filter((id) => stateOf(id).status === "uncertain"),
    restored: all("restored").filter((id) => stateOf(id).status === "valid" && (risen.has(id) || !fallen.has(id))),
    preserved: all("preserved").filter((id) => stateOf(id).status === "valid"),
    effects: all("effects").filter((id) => ledger.get(id)?.stale),
    review: all("review").filter((id) => listed.has(id)),
  };
}
