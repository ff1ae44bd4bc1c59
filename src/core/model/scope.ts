/** Where an item applies, as a caller writes it. A dimension left out means every value. */
export type ScopeInput = Readonly<Record<string, string | readonly string[]>>;

/** A scope as it is stored: dimensions and values sorted, and each value once. */
export type Scope = Readonly<Record<string, readonly string[]>>;

export const EVERYWHERE: Scope = Object.freeze({});

export function normalScope(input: ScopeInput): Scope {
  const dimensions = Object.keys(input).sort();
  return Object.fromEntries(dimensions.map((name) => [name, [...new Set([input[name]].flat())].sort()]));
}

export function isEverywhere(scope: Scope): boolean {
  return scope === EVERYWHERE || Object.keys(scope).length === 0;
}

export function sameScope(a: Scope = EVERYWHERE, b: Scope = EVERYWHERE): boolean {
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}

/** The points in both, or `undefined` when there are none. */
function intersect(a: Scope, b: Scope): Scope | undefined {
  const shared = new Map(Object.entries(a));
  for (const [name, values] of Object.entries(b)) {
    const allowed = new Set(shared.get(name) ?? values);
    const both = values.filter((value) => allowed.has(value));
    if (both.length === 0) return undefined;
    shared.set(name, both);
  }
  return normalScope(Object.fromEntries(shared));
}

/** Both lists are sorted. */
function shareValue(a: readonly string[], b: readonly string[]): boolean {
  for (let left = 0, right = 0; left < a.length && right < b.length; ) {
    if (a[left] === b[right]) return true;
    if (a[left] < b[right]) left++;
    else right++;
  }
  return false;
}

export function meets(a: Scope = EVERYWHERE, b: Scope = EVERYWHERE): boolean {
  for (const name in a) if (Object.hasOwn(b, name) && !shareValue(a[name], b[name])) return false;
  return true;
}

/** Whether `a` and `b` cover the same points of `region`. */
export function equalWithin(a: Scope = EVERYWHERE, b: Scope = EVERYWHERE, region: Scope = EVERYWHERE): boolean {
  const [left, right] = [intersect(a, region), intersect(b, region)];
  return left && right ? sameScope(left, right) : left === right;
}

/** Whether `now` covers a point of `region` that `old` does not. */
export function widensWithin(old: Scope | undefined, now: Scope = EVERYWHERE, region: Scope = EVERYWHERE): boolean {
  const reach = intersect(now, region);
  return reach !== undefined && !equalWithin(old, EVERYWHERE, reach);
}
