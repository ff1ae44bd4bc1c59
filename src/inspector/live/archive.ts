import type { Ledger } from "../../index.js";
import { cardOf } from "../read/cards.js";
import type { Archive, Source } from "../read/source.js";
import { Catalogue } from "./catalogue.js";
import { rememberedMoments } from "./moments.js";
import { sourceOf } from "./source.js";

/** A position and its neighbours, since a change is shown from both sides and people step through history. */
const PAST_VIEWS = 3;

/** An open ledger, as the inspector reads it. */
export function archiveOf(ledger: Ledger): Archive {
  const catalogue = new Catalogue(ledger);
  const past = new Map<string, Promise<Source>>();
  let present: { key: string; source: Source } | undefined;
  let history: { redactedAt: number; read: Archive["moments"] } | undefined;

  function replayed(seq: number): Promise<Source> {
    const key = `${seq} ${catalogue.redactedAt}`;
    const source = past.get(key) ?? ledger.at(seq).then((view) => sourceOf(view, catalogue.listings(seq)));
    past.delete(key);
    past.set(key, source);
    source.catch(() => past.delete(key));
    for (const oldest of [...past.keys()].slice(0, -PAST_VIEWS)) past.delete(oldest);
    return source;
  }

  return {
    async at(seq) {
      const catalogued = await catalogue.catchUp();
      if (seq !== undefined && seq !== ledger.seq) return replayed(seq);
      const key = `${ledger.seq} ${catalogued}`;
      if (present?.key !== key) present = { key, source: sourceOf(ledger, catalogue.listings(catalogued)) };
      return present.source;
    },
    async moments(upTo, limit) {
      await catalogue.catchUp();
      const { redactedAt } = catalogue;
      if (history?.redactedAt !== redactedAt) history = { redactedAt, read: rememberedMoments(ledger) };
      return history.read(upTo, limit);
    },
    async search(words, limit) {
      const hits = await ledger.search(words, { limit });
      return hits.map((hit) => {
        const { phase, stale } = ledger.get(hit.id) ?? {};
        return { ...cardOf({ ...hit, phase, stale }), outdated: hit.outdated };
      });
    },
  };
}
