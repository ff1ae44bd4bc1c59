// A call's id comes from all that went before it, so two runs that begin alike give their calls one id. If the calls
// returned different things, they were two calls, and the one that comes to the record later gets an id of its own.
import { idFrom, idsOf } from "../../agent/ids.js";
import type { Log } from "../../agent/steps.js";
import { TIES } from "../../coding/logs/prior-items.js";
import { reachableFrom } from "../../core/model/collections.js";
import type { Ledger } from "../../index.js";
import { idInThread } from "./read/pairing.js";

/** The runs that came before. */
interface EarlierRuns {
  /** The id under which they hold a step, if they do. */
  find(stepId: string): string | undefined;
  /** The ids of what followed a step that they hold, in its own run. */
  after(id: string): readonly string[];
}

function partedIds({ session, steps }: Log, ids: readonly string[], earlier: EarlierRuns): readonly string[] {
  // A log that names its session is one run, even if its host has since shortened a result.
  if (session !== undefined) return ids;
  const [parted, calls] = [[...ids], new Map<string, number>()];
  let own: Set<string | undefined> | undefined;

  function wentOnOtherwise(callId: string): boolean {
    own ??= new Set(ids.map(earlier.find));
    return earlier.after(callId).some((id) => /^(?:result|user)-/.test(id) && !own?.has(id));
  }

  for (const [at, step] of steps.entries()) {
    if (step.type === "call") calls.set(idInThread(step), at);
    const made = step.type === "result" ? calls.get(idInThread(step)) : undefined;
    const known = made === undefined ? undefined : earlier.find(parted[made]);
    if (made === undefined || known === undefined) continue;
    const apart = idFrom("call", parted[made], ids[at]);
    if (earlier.find(ids[at]) ? earlier.find(apart) : wentOnOtherwise(known)) parted[made] = apart;
  }
  return parted;
}

/** The ids of a run's steps in a ledger, given those that it has alone. */
export function idsInLedger(ledger: Ledger, run: Log, ids: readonly string[]): readonly string[] {
  return partedIds(run, ids, {
    find: (id) => (ledger.get(id) ? id : TIES.get(ledger, id)),
    after(id) {
      const session = ledger.get(id)?.session;
      const later = ledger.items({ session, after: id }).map((item) => item.id);
      // What an earlier release ingested names no session, so there the next message may begin another run.
      const end = session === undefined ? later.findIndex((each) => /^(?:user|host)-/.test(each)) : -1;
      return end < 0 ? later : later.slice(0, end);
    },
  });
}

/** The ids of each run's steps in an empty ledger that takes the runs in turn. */
export function idsInTurn(runs: readonly Log[]): (readonly string[])[] {
  const next = new Map<string, string[]>();
  const earlier: EarlierRuns = {
    find: (id) => (next.has(id) ? id : undefined),
    after: (id) => [...reachableFrom([id], (each) => next.get(each) ?? [])],
  };
  return runs.map((run) => {
    const ids = partedIds(run, idsOf(run), earlier);
    for (const [at, id] of ids.entries()) if (!next.get(id)?.length) next.set(id, ids.slice(at + 1, at + 2));
    return ids;
  });
}
