import type { Ledger, Transaction } from "../../index.js";
import { clip } from "../read/cards.js";
import type { Moment } from "../read/source.js";

function momentOf({ seq, time, actor, events }: Transaction): Moment {
  const byType = new Map<string, Set<string>>();
  for (const event of events) {
    byType.set(event.type, (byType.get(event.type) ?? new Set()).add("id" in event ? event.id : event.name));
  }
  const deeds = [...byType].map(([type, names]) => ({ type, names: [...names].slice(0, 2), total: names.size }));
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
