import type { ItemEvent, LedgerEvent, Transaction } from "../../model/events.js";
import type { Repair } from "../../model/repair.js";
import { Draft } from "../../state/draft.js";
import { publish } from "../../state/publish.js";
import type { View } from "../../state/view.js";
import { repairOf } from "../repair.js";
import { accepted } from "./accepted.js";
import { intended, replaced, settled } from "./effects.js";
import { erased, redacted } from "./redacted.js";
import { reverted, rewound } from "./rewind.js";
import { confirmed, disputed, expired, probed, retracted } from "./standing.js";
import { revived, stepped, swept } from "./steps.js";
import { evolveTables } from "./tables.js";
import { justified, reaffirmed, recorded, revised } from "./versions.js";

type Evolvers = { [Event in ItemEvent as Event["type"]]: (draft: Draft, event: Event) => void };

const ITEM_EVOLVERS: Evolvers = {
  recorded,
  revised,
  reaffirmed,
  justified,
  retracted,
  disputed,
  confirmed,
  probed,
  expired,
  intended,
  settled,
  replaced,
  accepted,
  redacted,
  stepped,
  swept,
  revived,
  reverted,
  rewound,
};

/** Applies one fact. It decides nothing and reads no clock. */
export function evolve(draft: Draft, event: LedgerEvent): void {
  if ("id" in event) ITEM_EVOLVERS[event.type](draft, event as never);
  else if (event.type === "erased") erased(draft, event);
  else evolveTables(draft, event);
}

function draftOf(view: View, { actor, time, seq, events }: Transaction): Draft {
  const draft = new Draft(view, { actor, time, seq });
  try {
    for (const event of events) evolve(draft, event);
    draft.checkPins();
  } catch (error) {
    draft.undo();
    throw error;
  }
  return draft;
}

/** Takes in the next committed transaction. */
export function follow(view: View, transaction: Transaction): Repair {
  const draft = draftOf(view, transaction);
  const repair = repairOf(draft);
  draft.keep(transaction);
  return repair;
}

/** Like `follow`, for a transaction whose `Repair` is known already. */
export function redo(view: View, transaction: Transaction): void {
  const draft = draftOf(view, transaction);
  draft.link();
  publish(view, draft.touched());
  draft.keep(transaction);
}

/** Takes in many transactions and propagates once. The view must not be read until it is done. */
export async function replay(
  view: View,
  transactions: AsyncIterable<Transaction> | Iterable<Transaction>,
): Promise<void> {
  const touched = new Set<number>();
  const firstNew = view.size;
  for await (const transaction of transactions) {
    const draft = draftOf(view, transaction);
    draft.link();
    draft.keep(transaction);
    for (const node of draft.before.keys()) if (node < firstNew) touched.add(node);
  }
  publish(view, [...touched].concat(Array.from({ length: view.size - firstNew }, (_, at) => firstNew + at)));
}
