import type { Ledger, Transaction } from "../../index.js";
import { type LedgerEvent, subjectOf } from "../../model/events.js";
import { clip } from "../read/cards.js";
import type { Moment } from "../read/source.js";

const SETTLED = { done: "completed", failed: "failed at", "in-doubt": "lost track of", compensated: "compensated" };

/** An event's type alone can mislead: a step that threw has "finished", and an effect in doubt is "settled". */
function verbOf(event: LedgerEvent): string {
  if (event.type === "settled") return SETTLED[event.phase];
  if (event.type === "finished" && event.error !== undefined) return "failed at";
  return event.type === "intended" ? "began" : event.type;
}

function momentOf({ seq, time, actor, events }: Transaction): Moment {
  const attempted = new Set(events.filter(({ type }) => type === "intended" || type === "settled").map(subjectOf));
  const byVerb = new Map<string, Set<string>>();
  for (const event of events) {
    // An attempt at an effect says it all.
    if (["recorded", "leased", "released"].includes(event.type) && attempted.has(subjectOf(event))) continue;
    const verb = verbOf(event);
    byVerb.set(verb, (byVerb.get(verb) ?? new Set()).add(subjectOf(event)));
  }
  const deeds = [...byVerb].map(([verb, names]) => ({ verb, names: [...names].slice(0, 2), total: names.size }));
  const reason = events.find((event) => event.reason)?.reason;
  return { seq, time, actor: actor.name, reason: reason && clip(reason), deeds };
}

/** Newest first. */
export async function momentsOf(ledger: Ledger, upTo: number, limit: number): Promise<Moment[]> {
  const transactions = await ledger.history(undefined, { after: Math.max(0, upTo - limit), upTo });
  return transactions.map(momentOf).reverse();
}

/** Like `momentsOf`, but reads each transaction once: the page asks again after every write, and one can be huge. */
export function rememberedMoments(ledger: Ledger): (upTo: number, limit: number) => Promise<Moment[]> {
  const known = new Map<number, Moment>();
  return async (upTo, limit) => {
    const last = Math.min(upTo, ledger.seq);
    const wanted = Array.from({ length: Math.min(limit, last) }, (_, back) => last - back);
    const missing = wanted.filter((seq) => !known.has(seq));
    if (missing.length > 0) {
      const span = missing[0] - missing[missing.length - 1] + 1;
      for (const moment of await momentsOf(ledger, missing[0], span)) known.set(moment.seq, moment);
    }
    return wanted.flatMap((seq) => known.get(seq) ?? []);
  };
}
