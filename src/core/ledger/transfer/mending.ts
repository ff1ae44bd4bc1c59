import { randomUUID } from "node:crypto";
import { problemOf } from "../../history/faults.js";
import type { History } from "../../history/store.js";
import { refuse } from "../../model/errors.js";
import { FORMAT, type LedgerEvent, type Transaction } from "../../model/events.js";
import { follow } from "../../rules/evolve/evolve.js";
import { View } from "../../state/view.js";
import { checkFit, remainsOf } from "./remains.js";

/** Transactions from `seq` to `upTo` that a salvage left out. */
export interface Omission {
  readonly seq: number;
  readonly upTo: number;
  /** Not there at all, there but failing its checksum, or whole but resting on something that is lost. */
  readonly cause: "missing" | "unreadable" | "misfit";
  /** For a misfit: why, and all that it said. */
  readonly reason?: string;
  readonly transaction?: Transaction;
}

/** Each missing position takes a transaction, and a wider gap is more likely a damaged number. */
const WIDEST_GAP = 10_000_000;

/** A history that replays, out of one that does not. Each transaction that is left out gives way to a stand-in. */
export async function* mended(source: History): AsyncGenerator<[Transaction, Omission?]> {
  const view = new View(source.identity);
  const unreadable = new Set<number>();
  let [time, isAfterDamage] = [new Date(0).toISOString(), false];

  function standIn(omission: Omit<Omission, "seq" | "upTo">, remains: LedgerEvent[] = []): [Transaction, Omission] {
    const [seq, actor] = [view.seq + 1, { name: "salvage", authority: "user" } as const];
    const mark: LedgerEvent = { type: "bookmarked", name: "salvage", value: { seq, cause: omission.cause } };
    const transaction = { format: FORMAT, seq, id: randomUUID(), actor, time, events: [mark, ...remains] };
    follow(view, transaction);
    isAfterDamage = true;
    return [transaction, { seq, upTo: seq, ...omission }];
  }

  function* bridge(upTo: number): Generator<[Transaction, Omission]> {
    if (upTo - view.seq > WIDEST_GAP)
      refuse("limit", `History leaps from seq ${view.seq} to ${upTo}, and salvage bridges ${WIDEST_GAP} at most.`);
    while (view.seq < upTo) yield standIn({ cause: unreadable.delete(view.seq + 1) ? "unreadable" : "missing" });
  }

  function take(transaction: Transaction): [Transaction, Omission?] {
    try {
      if (isAfterDamage) checkFit(view, transaction);
      follow(view, transaction);
    } catch (error) {
      return standIn({ cause: "misfit", reason: problemOf(error), transaction }, remainsOf(view, transaction));
    }
    // An id vouches for all that came before it, and that is no longer the same.
    return [isAfterDamage ? { ...transaction, id: randomUUID() } : transaction];
  }

  for await (const transaction of source.read({ onDamage: (seq) => unreadable.add(seq) })) {
    time = transaction.time;
    yield* bridge(transaction.seq - 1);
    yield take(transaction);
  }
  yield* bridge([...unreadable].at(-1) ?? 0);
}
