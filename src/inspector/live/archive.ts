import type { Folder } from "../../coding/folder.js";
import type { Item, Ledger, LedgerView } from "../../index.js";
import { type Archive, busiest, type Facts, type HistoryLine, idsUnder, type Source } from "../read/source.js";
import { enforcementOf } from "./enforcement.js";
import { historyOf, requestOf } from "./history.js";
import { outsideFinder } from "./outside.js";

/** A position and its neighbours, since a change is shown from both sides and people step through history. */
const PAST_VIEWS = 3;
/** Counting a hub's dependents takes time in proportion to them, so it waits until they may be off by this share. */
const TOLERANCE = 0.01;

/** Finds the items with the most dependents. After the first time, it counts only where the view has changed. */
function hubFinder(view: LedgerView): Source["hubs"] {
  const counts = new Map<string, number>();
  /** For each count, how many changed items there had been when it was taken. Each can move it by one. */
  const takenAt = new Map<string, number>();
  let leaders: readonly string[] = [];
  let [seq, changed] = [0, 0];
  return () => {
    const ids = view.changesSince(seq).map(({ id }) => id);
    if (ids.length === 0) return leaders;
    const members = seq === 0 ? ids : ids.flatMap((id) => idsUnder(view, id));
    [seq, changed] = [view.seq, changed + ids.length];
    // A change does not say which members it dropped, so the leaders are counted again too.
    for (const id of new Set([...members, ...leaders])) {
      if (changed - (takenAt.get(id) ?? 0) < (counts.get(id) ?? 0) * TOLERANCE) continue;
      const count = view.dependents(id).length;
      if (count < 2 && !counts.has(id)) continue;
      counts.set(id, count);
      takenAt.set(id, changed);
    }
    leaders = busiest(counts);
    return leaders;
  };
}

/** History says that an item was redacted only from then on, though its content is gone from all of it. */
export function withRedaction<T extends Facts>(item: T, present: LedgerView): T {
  return item.text === "" && present.get(item.id)?.redacted ? { ...item, redacted: true } : item;
}

/** These keep what they have found, so the present has one of each for all of its positions. */
const findersOf = (view: LedgerView) => ({ hubs: hubFinder(view), restsOnOutside: outsideFinder(view) });

/** Good until the view moves on. */
function sourceOf(view: LedgerView, present: LedgerView, finders = findersOf(view)): Source {
  const factsOf = ({ supports: _, ...facts }: Item): Facts => withRedaction(facts, present);
  return {
    overview: view.status(),
    ...finders,
    get(id) {
      const item = view.get(id);
      return item && factsOf(item);
    },
    items: (page) => view.items(page).map(factsOf),
    count: (filter) => view.count(filter),
    grounds: (id) => view.grounds(id),
    dependents: (id) => view.dependents(id),
    versions: (id) => view.versions(id),
    why: (id) => view.why(id),
    key: (id) => view.key(id),
  };
}

/** An open ledger, as the inspector reads it. */
export function archiveOf(ledger: Ledger, folder?: Folder): Archive {
  // They read every item and give only ids, so they are spared the masking.
  const finders = findersOf(ledger.untracked());
  const past = new Map<number, Promise<Source>>();
  /** The page asks for history again after every write, and one transaction can be huge, so each is read once. */
  let lines = new Map<number, HistoryLine>();
  let present: Source | undefined;
  let checked = ledger.seq;

  /** What was read before a redaction may hold words that are now gone. */
  async function forgetRedacted(): Promise<void> {
    const upTo = ledger.seq;
    if (upTo === checked) return;
    const transactions = await ledger.history(undefined, { after: checked, upTo });
    checked = Math.max(checked, upTo);
    if (!transactions.some(({ events }) => events.some(({ type }) => type === "redacted" || type === "erased"))) return;
    past.clear();
    lines = new Map();
  }

  async function replayed(seq: number): Promise<Source> {
    await forgetRedacted();
    const source = past.get(seq) ?? ledger.at(seq).then((view) => sourceOf(view, ledger));
    past.delete(seq);
    past.set(seq, source);
    source.catch(() => past.delete(seq));
    for (const oldest of [...past.keys()].slice(0, -PAST_VIEWS)) past.delete(oldest);
    return source;
  }

  return {
    async at(seq = ledger.seq) {
      if (seq !== ledger.seq) return replayed(seq);
      // A lease lapses with no write.
      if (present?.overview.seq !== seq || present.overview.attempts.some(({ live }) => live)) {
        present = { ...sourceOf(ledger, ledger, finders), enforcement: (id) => enforcementOf(ledger, id, folder) };
      }
      return present;
    },
    async history(upTo, limit) {
      await forgetRedacted();
      const [known, last] = [lines, Math.min(upTo, ledger.seq)];
      const wanted = Array.from({ length: Math.min(limit, last) }, (_, back) => last - back);
      const missing = wanted.filter((seq) => !known.has(seq));
      const read = missing.length > 0 ? await historyOf(ledger, missing[missing.length - 1] - 1, missing[0]) : [];
      for (const line of read) known.set(line.seq, line);
      return wanted.flatMap((seq) => known.get(seq) ?? []);
    },
    search: (words, limit) => ledger.search(words, { limit }),
    request: (proposal) => requestOf(ledger, proposal),
  };
}
