import { losesConflict } from "./conflicts.js";
import { equalWithin } from "./scopes.js";
import { breaches } from "./selections.js";
import { type Entry, find, type Pin, present, type State } from "./state.js";

const PHASE_LEVELS = { done: 2, running: 1, "in-doubt": 1, failed: 0, compensated: 0 };

export interface Standing {
  level: number;
  /** The level of each support set. */
  sets: number[];
  support: number;
  status: string;
  stale: boolean;
}

export function isCurrent(state: State, dependent: Entry, pin: Pin): boolean {
  const member = find(state, pin.id);
  const [then, now] = [member.versions[pin.version - 1], present(member)];
  if (then === now) return true;
  return then.meaning === now.meaning && equalWithin(then.scope, now.scope, present(dependent).scope);
}

function own(entry: Entry, isDisputed: boolean): number {
  if (entry.out) return 0;
  return isDisputed || entry.unverified ? 1 : 2;
}

function statusOf(entry: Entry, isDisputed: boolean, support: number): string {
  if (entry.phase) return ["retracted", "uncertain", "valid"][PHASE_LEVELS[entry.phase]];
  if (entry.out) return entry.out.by ? "superseded" : "retracted";
  if (support === 0) return "reopened";
  if (isDisputed) return "disputed";
  if (entry.unverified) return "unverified";
  return support === 1 ? "uncertain" : "valid";
}

/** The least solution: everything starts out, and is raised until nothing moves. */
export function evaluate(state: State): Map<string, Standing> {
  const standings = new Map<string, Standing>();
  const levelOf = (id: string) => standings.get(id)?.level ?? 0;
  const entries = [...state.values()].map((entry) => ({
    entry,
    isDisputed: entry.disputes.length > 0 || losesConflict(state, entry),
    isBreached: entry.supports.map((set) => set.selections.length > 0 && breaches(state, entry, set).length > 0),
  }));
  for (let moved = true; moved; ) {
    moved = false;
    for (const { entry, isDisputed, isBreached } of entries) {
      const member = (pin: Pin) => (isCurrent(state, entry, pin) ? levelOf(pin.id) : 0);
      const sets = entry.supports.map(({ pins }, at) => (isBreached[at] ? 0 : Math.min(2, ...pins.map(member))));
      const support = sets.length === 0 ? 2 : Math.max(...sets);
      const level = entry.phase ? PHASE_LEVELS[entry.phase] : Math.min(own(entry, isDisputed), support);
      moved ||= level !== levelOf(entry.id);
      const stale = entry.phase === "done" && support === 0;
      standings.set(entry.id, { level, sets, support, status: statusOf(entry, isDisputed, support), stale });
    }
  }
  return standings;
}
