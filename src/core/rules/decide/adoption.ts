import { defined } from "../../model/json.js";
import type { ProbeNotes, Sighting, Widening } from "../../model/probe.js";
import type { Version } from "../../state/record.js";
import type { View } from "../../state/view.js";

// Formats 1 and 2 took some fingerprints by narrower methods. The methods are compared once, at an item's first look by
// the present one. Comparing them again would hide every change that only the present one sees.

/** What the first look by the present method makes of the stored fingerprints. Nothing, if the methods agree. */
export function wideningOf(
  { version, fingerprint: stored }: Version,
  { fingerprint, former = [] }: Extract<Sighting, { outcome: "found" }>,
  isNewProbe: boolean,
): Widening | undefined {
  if (stored === undefined || stored === fingerprint) return undefined;
  const isUnchanged = !isNewProbe && former.includes(stored);
  if (!isUnchanged && former.includes(fingerprint)) return undefined;
  return defined({ version, adopted: isUnchanged ? fingerprint : undefined });
}

/** As `wideningOf`, for an item that format 2 has looked at. That did not see a tree's executable bits. */
export function wideningToModes(
  view: View,
  id: string,
  { widened, modes }: ProbeNotes,
  { fingerprint, withoutModes = fingerprint }: Extract<Sighting, { outcome: "found" }>,
  isNewProbe: boolean,
): Widening | undefined {
  const { version, fingerprint: stored } = view.records.get(view.node(id));
  if (modes || withoutModes === fingerprint || stored === undefined) return widened;
  const isUnchanged = !isNewProbe && fingerprintToStore(view, id, withoutModes, widened) === stored;
  return defined({ version, adopted: isUnchanged ? fingerprint : undefined });
}

/** An adopted fingerprint goes by the stored one, so that no version, pin or slice has to change. */
export function fingerprintToStore(view: View, id: string, fingerprint: string, widened?: Widening): string {
  if (!widened) return fingerprint;
  const node = view.node(id);
  if (fingerprint === widened.adopted) return view.records.version(node, widened.version)?.fingerprint ?? fingerprint;
  // A tree that loses a file which only the present method sees looks just as the whole tree did to the narrower one.
  const versions = [view.records.get(node), ...(view.records.lineage(node)?.versions ?? [])];
  const isTaken = versions.some((each) => each.version <= widened.version && each.fingerprint === fingerprint);
  return isTaken ? `${fingerprint}+` : fingerprint;
}
