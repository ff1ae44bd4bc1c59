import { defined } from "../core/model/json.js";
import type { Sighting, Widening } from "../core/model/probe.js";
import { fingerprintToStore } from "../core/rules/decide/adoption.js";
import type { View } from "../core/state/view.js";

/** What the first look by the present method makes of the stored fingerprints. Nothing new, if the methods agree. */
export function wideningOf(
  view: View,
  id: string,
  { fingerprint, former = [] }: Extract<Sighting, { outcome: "found" }>,
  isNewProbe: boolean,
): Widening | undefined {
  const { version, fingerprint: stored } = view.records.get(view.node(id));
  const earlier = view.tables.probes.get(id)?.widened;
  const isStored = (each: string): boolean => fingerprintToStore(view, id, each, earlier) === stored;
  const isUnchanged = !isNewProbe && former.some(isStored);
  if (isStored(fingerprint) || (!isUnchanged && former.includes(fingerprint))) return earlier;
  return defined({ version, adopted: isUnchanged ? fingerprint : undefined });
}
