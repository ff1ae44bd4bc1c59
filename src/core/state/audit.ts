import { levelOf, type Status } from "../model/item.js";
import { digest, sameJson } from "../model/json.js";
import { Ancestry } from "./ancestry.js";
import { breachesOf } from "./breaches.js";
import { conflictFate, DISPUTED } from "./conflicts.js";
import { ownStatus, statusAt } from "./record.js";
import type { View } from "./view.js";

/** The nodes at or above a level, derived from the foundations up, with none of the engine's bookkeeping. */
function reaching(view: View, own: readonly Status[], level: 1 | 2): Uint8Array {
  const { graph } = view.engine;
  const reached = new Uint8Array(view.size);
  const queue: number[] = [];
  const reach = (node: number): void => {
    if (reached[node] || levelOf(own[node]) < level) return;
    reached[node] = 1;
    queue.push(node);
  };
  const waiting: { owner: number; missing: number }[][] = Array.from({ length: view.size }, () => []);
  for (let owner = 0; owner < view.size; owner++) {
    const breaches = view.records.get(owner).selections && breachesOf(view, owner, new Ancestry(graph));
    const sets = graph.setsOf(owner).filter((_, place) => !breaches?.[place].size);
    if (!graph.hasSets(owner) || sets.some((links) => links.length === 0) || view.records.get(owner).effect)
      reach(owner);
    for (const links of sets) {
      const set = { owner, missing: links.length };
      for (const { member, tag } of links) if (view.isCurrent(member, tag, owner)) waiting[member].push(set);
    }
  }
  for (const node of queue) for (const set of waiting[node]) if (--set.missing === 0) reach(set.owner);
  return reached;
}

/** The ids whose status is not what their records and pins come to. */
export function misjudged(view: View): string[] {
  const known = new Map<string, number>();
  const own = view.ids.names.map((_, node) =>
    ownStatus(view.records.get(node), conflictFate(view, node, known) === DISPUTED),
  );
  const [standing, holding] = [reaching(view, own, 1), reaching(view, own, 2)];
  return view.ids.names.filter((_, node) => {
    const level = holding[node] ? 2 : standing[node] ? 1 : 0;
    return view.status(node) !== statusAt(own[node], level);
  });
}

function stateOf(view: View, node: number): unknown {
  const id = view.id(node);
  const lineage = view.records.lineage(node);
  // An earlier version that is still in memory has the rest of its old record too, which nothing reads.
  const earlier = (lineage?.versions ?? []).map(
    ({ version, meaning, text, data, force, fingerprint, scope, stamp, source, reason }) =>
      digest([version, meaning, text, data, force, fingerprint, scope, stamp, source, reason]),
  );
  const columns = Object.values(view.columns).map(({ values }) => values[node]);
  return [id, view.ids.find(id), view.records.get(node), earlier, lineage?.turns ?? [], view.setsOf(node), columns];
}

/** The ids of the items, and the names of the rows, in which two views differ. */
export function differences(a: View, b: View): string[] {
  const [more, fewer] = a.size >= b.size ? [a, b] : [b, a];
  const items = more.ids.names.filter((_, node) => node >= fewer.size || !sameJson(stateOf(a, node), stateOf(b, node)));
  const rows = Object.entries(a.tables).flatMap(([name, table]) => {
    const other = b.tables[name as keyof View["tables"]];
    return [...table.keys(), ...other.keys()].filter((key) => !sameJson(table.get(key), other.get(key)));
  });
  return [...new Set([...items, ...rows])];
}
