import type { Wording } from "../../core/model/item.js";
import type { Scope } from "../../core/model/scope.js";

/** What a version says, without who said it. */
export type Saying = Pick<Wording, "text" | "data" | "force" | "scope" | "fingerprint">;

/** One field in old and new words. The text has no label. */
export interface Difference {
  readonly label: string;
  readonly before: string;
  readonly after: string;
}

export const pretty = (value: unknown): string => JSON.stringify(value, undefined, 2) ?? "";

export function scopeText(scope: Scope = {}): string {
  return Object.entries(scope)
    .map(([name, values]) => `${name}: ${values.join(", ")}`)
    .join(" · ");
}

const FIELDS: Record<string, (saying: Saying) => string> = {
  "": ({ text }) => text,
  Data: ({ data }) => pretty(data),
  Force: ({ force }) => force ?? "",
  Scope: ({ scope }) => scopeText(scope) || "everywhere",
  Fingerprint: ({ fingerprint }) => fingerprint ?? "",
};

export function differencesOf(old: Saying, now: Saying): Difference[] {
  return Object.entries(FIELDS)
    .map(([label, of]) => ({ label, before: of(old), after: of(now) }))
    .filter(({ before, after }) => before !== after);
}
