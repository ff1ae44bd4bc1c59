import { digest } from "../../model/json.js";
import { isEverywhere } from "../../model/scope.js";
import type { Version } from "../../state/record.js";

type Said = Pick<Version, "text" | "data" | "force" | "fingerprint" | "scope">;

/** Two ledgers number an item's versions differently, so versions are matched by this. */
export function keyOf({ text, data, force, fingerprint, scope }: Said): string {
  return digest({ text, data, force, fingerprint, scope: scope && !isEverywhere(scope) ? scope : undefined });
}
