import type { Probe, Widening } from "../../model/probe.js";
import type { View } from "../../state/view.js";

// Formats 1 and 2 took some fingerprints by narrower methods. The methods are compared once, at an item's first look by
// the present one. Comparing them again would hide every change that only the present one sees.

/** The older format whose method took an item's fingerprint, unless this probe's present method has looked since. */
export function olderFormatOf(view: View, id: string, probe: Probe | undefined): 1 | 2 | undefined {
  const [node, notes] = [view.ids.find(id), view.tables.probes.get(id)];
  if (node === undefined || view.records.get(node).fingerprint === undefined) return undefined;
  return !notes ? 1 : probe?.type === "tree" && !notes.modes ? 2 : undefined;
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
