import type { Scope } from "../core/model/scope.js";
import { quote } from "../core/model/wording.js";
import type { Ledger } from "../index.js";

/** The parts of a brief that a rewind bears on. Effects come first, since a reader with little room cuts from the end. */
const SECTIONS = ["stale", "givenUp"];

/**
 * What to tell a model of the rewinds since a position, line by line. Its conversation did not go back with the
 * ledger, so it would build on what was given up. There are no lines if there was no rewind.
 */
export async function rewindNews(ledger: Ledger, since: number, scope?: Scope): Promise<string[]> {
  const events = (await ledger.history(undefined, { after: since })).flatMap((transaction) => transaction.events);
  const last = events.findLast(({ type }) => type === "rewound" || type === "reverted");
  if (!last) return [];
  const { sections } = ledger.brief({ scope });
  return [
    `The work was rewound: ${quote(last.reason ?? "")}. This conversation was not, so do not trust it on what has been done. Files may have gone back too: read each again before you build on it.`,
    ...SECTIONS.flatMap((name) => sections.find((section) => section.name === name) ?? []).flatMap(
      ({ heading, entries }) => [heading, ...entries.map(({ line }) => line)],
    ),
  ];
}
