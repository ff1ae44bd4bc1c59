import type { Scope } from "./state.js";

type Point = Record<string, string | null>;

/** Every point that these scopes can tell apart. `null` stands for all the values that none of them names. */
export function points(...scopes: Scope[]): Point[] {
  let all: Point[] = [{}];
  for (const dimension of new Set(scopes.flatMap(Object.keys))) {
    const values = [null, ...new Set(scopes.flatMap((scope) => scope[dimension] ?? []))];
    all = all.flatMap((point) => values.map((value) => ({ ...point, [dimension]: value })));
  }
  return all;
}

export function covers(scope: Scope, point: Point): boolean {
  return Object.entries(scope).every(([name, values]) => [values].flat().some((value) => value === point[name]));
}

export function equalWithin(a: Scope, b: Scope, region: Scope = {}): boolean {
  return points(a, b, region).every((point) => !covers(region, point) || covers(a, point) === covers(b, point));
}

export function meets(a: Scope, b: Scope): boolean {
  return points(a, b).some((point) => covers(a, point) && covers(b, point));
}
