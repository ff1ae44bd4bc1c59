import { addTo, removeFrom } from "../model/collections.js";
import { EVERYWHERE, type Scope } from "../model/scope.js";

/** The nodes whose scopes name the same dimensions. */
interface ScopeGroup {
  readonly dimensions: readonly string[];
  readonly all: Set<number>;
  readonly byValue: Map<string, Set<number>>;
}

/** Nodes filed under a key and a scope. It is plain data, so that a snapshot holds it as it is. */
export type ScopeIndex = Map<string, Map<string, ScopeGroup>>;

const groupKey = (scope: Scope): string => JSON.stringify(Object.keys(scope));
const valueKeys = (scope: Scope, dimension: string): string[] =>
  scope[dimension].map((value) => JSON.stringify([dimension, value]));
const allValueKeys = (scope: Scope): string[] => Object.keys(scope).flatMap((name) => valueKeys(scope, name));

export function file(index: ScopeIndex, key: string, node: number, scope: Scope = EVERYWHERE): void {
  const groups = index.get(key) ?? new Map<string, ScopeGroup>();
  const name = groupKey(scope);
  const group = groups.get(name) ?? { dimensions: Object.keys(scope), all: new Set(), byValue: new Map() };
  index.set(key, groups.set(name, group));
  group.all.add(node);
  for (const value of allValueKeys(scope)) addTo(group.byValue, value, node);
}

export function unfile(index: ScopeIndex, key: string, node: number, scope: Scope = EVERYWHERE): void {
  const groups = index.get(key);
  const group = groups?.get(groupKey(scope));
  if (!groups || !group) return;
  group.all.delete(node);
  for (const value of allValueKeys(scope)) removeFrom(group.byValue, value, node);
  if (group.all.size === 0) groups.delete(groupKey(scope));
  if (groups.size === 0) index.delete(key);
}

/** Every node under the key whose scope meets this one, and perhaps others. One may come more than once. */
export function* near(index: ScopeIndex, key: string, scope: Scope = EVERYWHERE): Generator<number> {
  const count = (sets: readonly Set<number>[]): number => sets.reduce((sum, { size }) => sum + size, 0);
  for (const { dimensions, all, byValue } of index.get(key)?.values() ?? []) {
    // Any dimension that both name will do, so take the one that rules out most.
    let fewest = [all];
    for (const dimension of dimensions.filter((name) => Object.hasOwn(scope, name))) {
      const sets = valueKeys(scope, dimension).flatMap((value) => byValue.get(value) ?? []);
      if (count(sets) < count(fewest)) fewest = sets;
    }
    for (const nodes of fewest) yield* nodes;
  }
}
