import { upcast } from "../../../upgrade/events.js";
import type { LedgerEvent, Transaction } from "../../model/events.js";
import type { Repair } from "../../model/repair.js";
import { Draft } from "../../state/draft.js";
import { publish } from "../../state/publish.js";
import type { View } from "../../state/view.js";
import { checkPins } from "../check-pins.js";
import { repairOf } from "../repair.js";
import { EFFECTS } from "./effects.js";
import type { ItemEvolvers } from "./evolvers.js";
import { redacted } from "./redacted.js";
import { STANDING } from "./standing.js";
import { TABLES } from "./tables.js";
import { accepted, recorded, VERSIONS } from "./versions.js";

const ITEMS: ItemEvolvers = { ...VERSIONS, ...STANDING, ...EFFECTS };

/** Applies one fact. It decides nothing and reads no clock. */
export function evolve(draft: Draft, event: LedgerEvent): void {
  if (event.type === "recorded") recorded(event, draft);
  else if (event.type === "accepted") accepted(event, draft);
  else if (event.type === "redacted") redacted(event, draft);
  else if ("id" in event) {
    const node = draft.view.node(event.id);
    draft.update(node, ITEMS[event.type](event as never, draft.view.records.get(node), draft, node));
  } else TABLES[event.type](event as never, draft);
  draft.events.push(event);
}

function draftOf(view: View, transaction: Transaction): Draft {
  const { actor, time, seq } = transaction;
  const draft = new Draft(view, { actor, time, seq });
  try {
    for (const event of upcast(transaction)) evolve(draft, event);
    checkPins(draft);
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
  publish(view, draft.link());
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
