import { wordsIn } from "../../model/characters.js";
import { addTo } from "../../model/collections.js";
import type { LedgerEvent, Transaction } from "../../model/events.js";
import { defined } from "../../model/json.js";
import { versionsOf } from "../../reads/items.js";
import type { View } from "../../state/view.js";
import { messagesAmong } from "./traces.js";

const PHRASE_WORDS = 4;

/** What two texts seldom share by chance: four words in a row, or one long word with a digit, such as an account's number. */
function phrasesIn(text: string): string[] {
  const words = wordsIn(text);
  const runs = words.slice(PHRASE_WORDS - 1).map((_, at) => words.slice(at, at + PHRASE_WORDS).join(" "));
  return [...runs, ...words.filter((word) => word.length > 4 && /\d/.test(word))];
}

/**
 * Finds in history the reasons that repeat a person, on items that stay: a shared price may have been disputed with
 * "Ann of 12 Elm Road paid less". A reason costs little to lose, so less is asked of it than of an item's own words.
 */
export class RepeatedReasons {
  /** By item, the positions at which they were given. */
  readonly found = new Map<string, Set<number>>();
  readonly #view: View;
  readonly #gone: ReadonlySet<string>;
  /** The position at which the person first said each phrase. */
  readonly #saidAt = new Map<string, number>();

  constructor(view: View, gone: ReadonlySet<string>) {
    this.#view = view;
    this.#gone = gone;
    const messages = messagesAmong(
      view,
      Array.from(gone, (id) => view.node(id)),
    );
    for (const { text, seq } of messages.sort((a, b) => b.seq - a.seq)) {
      for (const phrase of phrasesIn(text)) this.#saidAt.set(phrase, seq);
    }
  }

  /** Takes the next transaction. The view must have it already. */
  note({ seq, events }: Transaction): void {
    for (const event of events) {
      if (!("id" in event) || event.type === "redacted" || !event.reason || this.#gone.has(event.id)) continue;
      const isTheirs = this.#gone.has(event.source ?? "") || this.#repeats(event.id, event.reason, seq);
      if (isTheirs) addTo(this.found, event.id, seq);
    }
  }

  /** An event of the transaction at `seq` without those reasons, also where a rewind has copied them. */
  removedFrom(event: LedgerEvent, seq: number): LedgerEvent {
    const seqs = "id" in event && this.found.get(event.id);
    if (!seqs) return event;
    const without = <T extends object>(note: T, at: number): T =>
      seqs.has(at) ? defined({ ...note, reason: undefined }) : note;
    if (event.type !== "reverted") return without(event, seq);
    return defined({
      ...without(event, seq),
      retraction: event.retraction && without(event.retraction, event.retraction.seq),
      disputes: event.disputes?.map((dispute) => without(dispute, dispute.seq)),
    });
  }

  #repeats(id: string, reason: string, seq: number): boolean {
    const node = this.#view.node(id);
    // Another customer who says the same thing has not repeated it, and neither has a reason that quotes its own item.
    if (this.#view.columns.owned.values[node]) return false;
    const repeated = phrasesIn(reason).filter((phrase) => (this.#saidAt.get(phrase) ?? Infinity) <= seq);
    if (repeated.length === 0) return false;
    const own = new Set(versionsOf(this.#view, node).flatMap(({ text }) => phrasesIn(text)));
    return repeated.some((phrase) => !own.has(phrase));
  }
}
