import { hash } from "node:crypto";
import { refuse } from "./errors.js";
import { LIMITS } from "./limits.js";
import { quote } from "./wording.js";

/** What `data` may hold. */
export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

export function pathText(path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey, at: number): string => {
    if (typeof key !== "string") return `[${String(key)}]`;
    return /^[A-Za-z_]\w{0,60}$/.test(key) ? `${at === 0 ? "" : "."}${key}` : `[${quote(key)}]`;
  };
  return path.map(step).join("");
}

function describe(value: unknown): string {
  if (value === undefined || typeof value === "number") return String(value);
  if (typeof value === "bigint") return "a BigInt";
  return `a ${typeof value === "object" ? (value?.constructor?.name ?? "class instance") : typeof value}`;
}

function isPlain(value: object): boolean {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** A plain object with these keys, but for those that are `undefined`, each with what `map` makes of its value. */
function mapFields<Value>(
  object: object,
  keys: string[],
  map: (key: string, value: unknown) => Value,
): Record<string, Value> {
  let mapped: Record<string, Value> = {};
  for (const key of keys) {
    const value = object[key as keyof object];
    if (value === undefined) continue;
    // Assigning to this key would set the prototype.
    if (key === "__proto__") mapped = { ...mapped, [key]: map(key, value) };
    else mapped[key] = map(key, value);
  }
  return mapped;
}

/**
 * A private copy of a caller's value, refused unless JSON would give it back as it is.
 * Properties set to `undefined` are left out. The nesting limit bounds the recursion.
 */
export function copyJson(root: unknown, field: string): Json {
  const path: PropertyKey[] = [field];
  const parents: object[] = [];
  let room = LIMITS.contentLength;

  function child(key: string | number, value: unknown): Json {
    if (typeof key === "string") room -= key.length;
    path.push(key);
    const copied = copy(value);
    path.pop();
    return copied;
  }

  function copy(value: unknown): Json {
    room -= typeof value === "string" ? value.length + 1 : 2;
    if (room < 0)
      refuse("limit", `${field} is larger than ${LIMITS.contentLength} characters.`, "Store a reference to it.");
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number" && Number.isFinite(value)) return value === 0 ? 0 : value;
    if (typeof value !== "object" || !(Array.isArray(value) || isPlain(value))) {
      refuse("invalid", `${pathText(path)} is ${describe(value)}, which JSON cannot hold.`);
    }
    if (parents.includes(value)) refuse("invalid", `${pathText(path)} loops back on itself, which JSON cannot hold.`);
    if (parents.push(value) > LIMITS.nesting) refuse("limit", `${field} is nested more than ${LIMITS.nesting} deep.`);
    const copied = Array.isArray(value)
      ? Array.from(value, (element, at) => child(at, element))
      : mapFields(value, Object.keys(value), child);
    parents.pop();
    return copied;
  }

  return copy(root);
}

function withSortedKeys(given: unknown): unknown {
  if (typeof given !== "object" || given === null) return given;
  if ("toJSON" in given && typeof given.toJSON === "function") return withSortedKeys(given.toJSON());
  if (Array.isArray(given)) return given.map(withSortedKeys);
  return mapFields(given, Object.keys(given).sort(), (_, value) => withSortedKeys(value));
}

/** JSON that is the same for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(withSortedKeys(value));
}

export function sameJson(a: unknown, b: unknown): boolean {
  if (a === b || typeof a !== "object" || typeof b !== "object") return a === b;
  return canonical(a) === canonical(b);
}

export function digest(value: unknown): string {
  return hash("sha256", canonical(value));
}

/** Drops the properties that are `undefined`, so that a value equals what its JSON gives back. */
export function defined<T extends object>(value: T): T {
  const kept = {} as T;
  for (const key in value) if (value[key] !== undefined) kept[key] = value[key];
  return kept;
}

/** Freezes a JSON value through and through. It stops at what is frozen, so stored content is walked only once. */
export function frozen<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  if (Array.isArray(value)) for (const element of value) frozen(element);
  else for (const key in value) frozen(value[key]);
  return Object.freeze(value);
}
