import { addTo, appendTo } from "../../model/collections.js";
import type { LedgerEvent } from "../../model/events.js";
import { isRival, type Rivalry } from "../../model/rivalry.js";
import type { Writer } from "../../writer/writer.js";

/** The subject that an item has after an event. */
export function subjectAfter(event: LedgerEvent, before?: string): string | undefined {
  if (event.type === "reverted" || event.type === "accepted") return event.about ?? undefined;
  return "about" in event && event.about !== undefined ? (event.about ?? undefined) : before;
}

/**
 * Works out from history when each of some items disagreed with which others. An item's subject and its words are what
 * show that, and a redaction takes both, so `at` would otherwise show the other side of an old conflict as valid.
 */
export async function pastRivalries(writer: Writer, ids: ReadonlySet<string>): Promise<Map<string, Rivalry[]>> {
  const { view, store } = writer;
  const subjects = new Map<string, string | undefined>();
  // By subject, the items that have ever had it: all of them, and those among `ids`.
  const [holders, erasedHolders] = [new Map<string, Set<string>>(), new Map<string, Set<string>>()];
  const [found, lasting] = [new Map<string, Rivalry[]>(), new Map<string, Rivalry>()];

  function compare(id: string, other: string, seq: number): void {
    const saidBy = (name: string) => view.records.versionAt(view.node(name), seq) ?? {};
    const [subject, pair] = [subjects.get(id), JSON.stringify([id, other])];
    const disagree = subject !== undefined && subject === subjects.get(other) && isRival(saidBy(id), saidBy(other));
    const rivalry = lasting.get(pair) ?? { id: other, from: seq };
    if (!disagree && lasting.delete(pair)) rivalry.until = seq;
    if (!disagree || lasting.has(pair)) return;
    lasting.set(pair, rivalry);
    appendTo(found, id, rivalry);
  }

  await writer.catchUp();
  for await (const { seq, events } of store.read({ upTo: view.seq })) {
    const touched = new Map<string, Set<string>>();
    for (const event of events) {
      if (!("id" in event)) continue;
      const before = subjects.get(event.id);
      const after = subjectAfter(event, before);
      if (after !== before) subjects.set(event.id, after);
      for (const subject of [before, after].filter((each) => each !== undefined)) {
        for (const index of [touched, holders]) addTo(index, subject, event.id);
        if (ids.has(event.id)) addTo(erasedHolders, subject, event.id);
      }
    }
    for (const [subject, named] of touched) {
      for (const id of erasedHolders.get(subject) ?? []) {
        for (const other of (named.has(id) && holders.get(subject)) || named) compare(id, other, seq);
      }
    }
  }
  return found;
}
