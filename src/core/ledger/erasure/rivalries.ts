import { addTo, appendTo } from "../../model/collections.js";
import type { LedgerEvent, Transaction } from "../../model/events.js";
import { isRival } from "../../model/rivalry.js";
import type { View } from "../../state/view.js";

type OpenRivalry = { id: string; from: number; until?: number };

/** The subject that an item has after an event. */
function subjectAfter(event: LedgerEvent, before: string | undefined): string | undefined {
  if (event.type === "reverted" || event.type === "accepted") return event.about ?? undefined;
  return "about" in event && event.about !== undefined ? (event.about ?? undefined) : before;
}

/**
 * Works out from history when some items disagreed with which others. An item's subject and its words are what show
 * that, and a redaction takes both, so `at` would otherwise show the other side of an old conflict as valid.
 */
export class Rivalries {
  readonly #view: View;
  readonly #ids: ReadonlySet<string>;
  readonly #subjects = new Map<string, string | undefined>();
  /** By subject, the items that have ever had it: all of them, and those among `#ids`. */
  readonly #holders = new Map<string, Set<string>>();
  readonly #erasedHolders = new Map<string, Set<string>>();
  readonly #found = new Map<string, OpenRivalry[]>();
  readonly #lasting = new Map<string, OpenRivalry>();

  constructor(view: View, ids: ReadonlySet<string>) {
    this.#view = view;
    this.#ids = ids;
  }

  /** Takes the next transaction. The view must have it already. */
  note({ seq, events }: Transaction): void {
    const touched = new Map<string, Set<string>>();
    for (const event of events) {
      if (!("id" in event)) continue;
      const before = this.#subjects.get(event.id);
      const after = subjectAfter(event, before);
      if (after !== before) this.#subjects.set(event.id, after);
      for (const subject of [before, after]) {
        if (subject === undefined) continue;
        addTo(touched, subject, event.id);
        addTo(this.#holders, subject, event.id);
        if (this.#ids.has(event.id)) addTo(this.#erasedHolders, subject, event.id);
      }
    }
    for (const [subject, named] of touched) {
      for (const id of this.#erasedHolders.get(subject) ?? []) {
        for (const other of (named.has(id) && this.#holders.get(subject)) || named) this.#compare(id, other, seq);
      }
    }
  }

  /** An event, with the rivalries of the item if it recorded one. */
  addedTo(event: LedgerEvent): LedgerEvent {
    const found = event.type === "recorded" && this.#found.get(event.id);
    return found ? { ...event, rivalries: [...(event.rivalries ?? []), ...found] } : event;
  }

  #compare(id: string, other: string, seq: number): void {
    const saidBy = (name: string) => this.#view.records.versionAt(this.#view.node(name), seq) ?? {};
    const subject = this.#subjects.get(id);
    const disagree =
      subject !== undefined && subject === this.#subjects.get(other) && isRival(saidBy(id), saidBy(other));
    const pair = JSON.stringify([id, other]);
    const lasting = this.#lasting.get(pair);
    if (disagree && !lasting) {
      const rivalry = { id: other, from: seq };
      this.#lasting.set(pair, rivalry);
      appendTo(this.#found, id, rivalry);
    } else if (lasting && !disagree) {
      lasting.until = seq;
      this.#lasting.delete(pair);
    }
  }
}
