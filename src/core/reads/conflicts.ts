import { groupBy } from "../model/collections.js";
import { defined } from "../model/json.js";
import { DISPUTED, PREVAILS, rivalsByName, rivalsBySubject } from "../state/conflicts.js";
import type { View } from "../state/view.js";

/** Standing items that cannot all be right. It ends when one is revised to agree, narrowed or withdrawn. */
export interface Conflict {
  /** The subject, if they all have the same. */
  readonly about?: string;
  /** In the order in which they came to say what they do, so the last is the latest. */
  readonly items: readonly string[];
  /** Those that no greater authority puts above their rivals. */
  readonly disputed: readonly string[];
}

/** Orders two items by when each came to say what it does. Those of one slice go by their sender's history. */
export function byWording(view: View, a: number, b: number): number {
  const [left, right] = [view.records.get(a), view.records.get(b)];
  return left.stamp.seq - right.stamp.seq || (left.accepted?.saidAt ?? 0) - (right.accepted?.saidAt ?? 0) || a - b;
}

/** The nodes of each conflict, earliest wording first. Items that are linked by rivalries make one conflict. */
export function conflictGroups(view: View): number[][] {
  const { conflict } = view.columns;
  const nodes = [...conflict.where(PREVAILS), ...conflict.where(DISPUTED)].sort((a, b) => a - b);
  const aboutOf = (node: number): string | undefined => view.records.get(node).about;
  const left = new Map([...groupBy(nodes, aboutOf)].map(([about, some]) => [about, new Set(some)]));
  const take = (node: number): boolean => left.get(aboutOf(node))?.delete(node) ?? false;
  return nodes.flatMap((first) => {
    if (!take(first)) return [];
    const group = [first];
    for (const node of group) {
      const record = view.records.get(node);
      // Once all on its subject are placed, comparing each with each would find nothing more.
      const bySubject = left.get(record.about)?.size ? rivalsBySubject(view, record) : [];
      for (const rival of [...rivalsByName(view, node, record), ...bySubject]) if (take(rival)) group.push(rival);
    }
    return [group.sort((a, b) => byWording(view, a, b))];
  });
}

export function conflicts(view: View): Conflict[] {
  return conflictGroups(view).map((nodes) => {
    const { about } = view.records.get(nodes[0]);
    return defined({
      about: nodes.every((node) => view.records.get(node).about === about) ? about : undefined,
      items: view.idsOf(nodes),
      disputed: view.idsOf(nodes.filter((node) => view.columns.conflict.values[node] === DISPUTED)),
    });
  });
}
