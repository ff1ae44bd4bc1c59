import { wordsIn } from "../../model/characters.js";
import { type LedgerEvent, notedItemOf } from "../../model/events.js";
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
 * Tells the events whose reason repeats a person, on items that stay: a shared price may have been disputed with
 * "Ann of 12 Elm Road paid less". A reason costs little to lose, so less is asked of it than of an item's own words.
 */
export function repeatingReasons(view: View, gone: ReadonlySet<string>): (event: LedgerEvent, seq: number) => boolean {
  const messages = messagesAmong(view, view.nodesOf([...gone])).sort((a, b) => b.seq - a.seq);
  const firstSaidAt = new Map(messages.flatMap(({ text, seq }) => phrasesIn(text).map((phrase) => [phrase, seq])));
  return (event, seq) => {
    const id = notedItemOf(event);
    if (id === undefined || event.type === "redacted" || !event.reason || gone.has(id)) return false;
    if (gone.has(event.source ?? "")) return true;
    const node = view.node(id);
    // Another customer who says the same thing has not repeated it, and neither has a reason that quotes its own item.
    if (view.columns.owned.values[node]) return false;
    const repeated = phrasesIn(event.reason).filter((phrase) => (firstSaidAt.get(phrase) ?? Infinity) <= seq);
    if (repeated.length === 0) return false;
    const own = new Set(versionsOf(view, node).flatMap(({ text }) => phrasesIn(text)));
    return repeated.some((phrase) => !own.has(phrase));
  };
}
