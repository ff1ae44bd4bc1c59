import * as z from "zod";
import { AUTHORITIES } from "./authority.js";
import { lazily } from "./collections.js";
import { KINDS } from "./item.js";
import { copyJson, defined } from "./json.js";
import { LIMITS } from "./limits.js";
import { normalScope, type ScopeInput } from "./scope.js";

// Every import of the library would pay for building a schema, so the larger ones are built on first use.

export const id = z.string().min(1).max(LIMITS.idLength);
/** It leaves room for the number in each of its effects' ids. */
export const series = id.max(LIMITS.idLength - 16);
export const text = z.string().max(LIMITS.contentLength);
export const authority = z.enum(AUTHORITIES);
export const kind = z.enum(KINDS);
export const actor = z.strictObject({ name: id, authority });
export const seq = z.int().nonnegative();
export const ordinal = z.int().positive();
export const amount = z.number().nonnegative();
/** Timers take no more than this. */
export const leaseMs = z
  .number()
  .positive()
  .max(2 ** 31 - 1);

export const callable = <T>() => z.custom<T>((value) => typeof value === "function", { error: "expected a function" });

export const json = (field: string) => z.unknown().transform((value) => copyJson(value, field));

export const instant = () =>
  z
    .union([z.date(), z.number().min(0).max(8.64e15), z.iso.datetime({ offset: true }), z.iso.date()], {
      error: 'expected a time such as "2027-01-31T12:00:00Z", a Date, or milliseconds since 1970',
    })
    .transform((value) => new Date(value).toISOString());

/** Like `z.record`, which would drop a key named `__proto__` without a word. */
function dictionary<T>(fits: (value: unknown) => boolean, error: string): z.ZodType<T, T> {
  const isDictionary = (value: unknown): value is object => Object.prototype.toString.call(value) === "[object Object]";
  return z.custom<T>((value) => isDictionary(value) && Object.values(value).every(fits), { error });
}

const scopeValues = z.lazy(() => z.union([z.string(), z.array(z.string()).min(1)]));
export const scope = dictionary<ScopeInput>(
  (value) => scopeValues.safeParse(value).success,
  'expected a string or a non-empty list of strings for each dimension, as in { region: ["EU"], env: "prod" }',
).transform((value) => normalScope(copyJson(value, "scope") as ScopeInput));

export const cost = dictionary<Readonly<Record<string, number>>>(
  (value) => amount.safeParse(value).success,
  "expected an amount of zero or more for each budget, as in { usd: 0.02 }",
).transform((value) => ({ ...value }));

const selectorIn = <Scope extends z.ZodType>(scope: Scope) =>
  z.strictObject({ kind: kind.optional(), prefix: z.string().optional(), scope: scope.optional() });
export const selector = selectorIn(scope).transform(defined);

export const inference = lazily(() => z.strictObject({ rule: id, evidence: text }));
export const pin = lazily(() => z.strictObject({ id, version: ordinal, inferred: inference().optional() }));

/** The three forms of a selection. `set` is the place of its support set. */
function selections<Place extends z.ZodType, All extends z.ZodType, Scope extends z.ZodType>(
  set: Place,
  all: All,
  scope: Scope,
) {
  const placed = { set, since: seq.optional() };
  return [
    z.strictObject({ ...placed, all, named: z.array(id).readonly().optional() }),
    z.strictObject({ ...placed, unless: id, inferred: inference().optional() }),
    z.strictObject({ ...placed, pinned: z.array(pin()).readonly(), scope: scope.optional() }),
  ] as const;
}

/** A selection as events and slices hold it. */
export const placedSelection = <Scope extends z.ZodType>(scope: Scope) =>
  z.union(selections(seq, selectorIn(scope), scope));

/** An item in a support set. The form with a version is not strict, so that an item can be passed as it was read. */
export const members = () => {
  const inferred = inference().optional();
  return [id, z.object({ id, version: ordinal, inferred }), z.strictObject({ id, inferred })] as const;
};

const support = lazily(() =>
  z.union([...members(), ...selections(seq.optional(), selector, scope)], {
    error: "expected an id, an item with its id and version, { all: { kind, prefix, scope } } or { unless: id }",
  }),
);

export const reliesOn = () => z.array(support()).readonly();

const FLAT = 'expected a list. Write reliesOn: ["a", "b"] for a and b, or supports: [["a"], ["b"]] for a or b';
const EMPTY = "a support set cannot be empty. For a foundation, write supports: []";
export const supports = () =>
  z.array(z.array(support(), { error: FLAT }).min(1, { error: EMPTY }).readonly()).readonly();
