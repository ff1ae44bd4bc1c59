import { type Entry, isRule, type Reason } from "./entry.js";

/**
 * The work that has no set of reasons left, oldest first, given the last line about each name. It shares nothing with
 * the engine: it compares cited values with present ones until nothing more falls. A name that is absent is taken to hold.
 */
export function fallen(latest: ReadonlyMap<string, Entry>): Set<string> {
  const out = new Set<string>();
  for (let before = -1; before < out.size; ) {
    before = out.size;
    for (const work of latest.values()) {
      const isBroken = (set: readonly Reason[]) => set.some((reason) => fails(reason, work, latest, out));
      if (work.reasons.length > 0 && work.reasons.every(isBroken)) out.add(work.name);
    }
  }
  return out;
}

export function fails(
  reason: Reason,
  work: Entry,
  latest: ReadonlyMap<string, Entry>,
  out: ReadonlySet<string>,
): boolean {
  const now = latest.get(reason.name);
  if (!now) return false;
  if (isRule(now)) return !work.regions.every((region) => now.regions.includes(region));
  return now.value !== reason.value || out.has(now.name);
}

/** The names given, and all that they rest on. Work that stands no longer rests on a set that has broken. */
export function withGrounds(names: readonly string[], latest: ReadonlyMap<string, Entry>): Set<string> {
  const [reached, out] = [new Set(names), fallen(latest)];
  for (const name of reached) {
    const work = latest.get(name);
    const sets = work?.reasons.filter(
      (set) => out.has(name) || !set.some((reason) => fails(reason, work, latest, out)),
    );
    for (const reason of sets?.flat() ?? []) reached.add(reason.name);
  }
  return reached;
}
