import { reachableFrom } from "../../core/model/collections.js";
import { displayName } from "../present/names.js";
import { aroundDifference, clip } from "../present/text.js";
import { CARD_TEXT, type Card, cardOf, MOST } from "./cards.js";
import { detailOf } from "./detail.js";
import { impactBetween } from "./impact.js";
import { memberOf, memberSetsOf } from "./members.js";
import { pictureOf } from "./picture.js";
import { promptBefore, type RunRequest, runOf } from "./run.js";
import type { Archive, Facts, ListFilter, Source } from "./source.js";
import { ledgerSummaryOf } from "./summary.js";

export type Queries = ReturnType<typeof queriesOf>;

type At = { readonly at?: number; readonly most?: number };

export const PAGE = 100;
export const MOST_MATCHES = 1000;
const EXCERPT = 120;

/**
 * Items that could become supports of `owner`. A run repeats its calls, so each is told apart by its turn, and by how it
 * differs from another of its name. Those that rest on `owner` come last, since they would close a circle.
 */
function offersOf(source: Source, cards: readonly Card[], owner?: string) {
  const above = reachableFrom(owner !== undefined && source.get(owner) ? [owner] : [], source.dependents);
  const substanceOf = ({ id }: Card): string => {
    const { input, data, text } = source.get(id) as Facts;
    return JSON.stringify(input ?? Object(data).input) ?? text;
  };
  const offers = cards.map((card) => {
    const turn = card.role && card.role !== "user" ? promptBefore(source, card.id) : undefined;
    const namesake = cards.find(({ id, name }) => name === card.name && id !== card.id);
    const excerpt = namesake && aroundDifference(substanceOf(card), substanceOf(namesake), EXCERPT)[0];
    return { card, turn: turn && displayName(turn), excerpt, restsOnOwner: above.has(card.id) };
  });
  return offers.sort((a, b) => Number(a.restsOnOwner) - Number(b.restsOnOwner));
}

/** Everything that the page can ask. Each answer stays small, however large the ledger is. */
export function queriesOf(archive: Archive) {
  const read = async ({ at, most }: At): Promise<Source> => ({ ...(await archive.at(at)), most });
  async function search({ words, most = MOST }: { words: string; most?: number }) {
    const found = await archive.search(words, Math.min(most, MOST_MATCHES));
    const source = await archive.at();
    const matches = found.map(({ id, version, text, scope, force }) => {
      const card = cardOf(source, id);
      const outdated = version !== card.version;
      return { ...card, version, text: outdated ? clip(text, CARD_TEXT) : card.text, scope, force, outdated };
    });
    if (!source.get(words)) return matches;
    return [
      { ...cardOf(source, words), outdated: false },
      ...matches.filter(({ id, outdated }) => outdated || id !== words),
    ];
  }
  return {
    search,
    summary: async (input: At) => ledgerSummaryOf(await read(input), archive),
    detail: async (input: At & { id: string; version?: number }) =>
      detailOf(await read(input), input.id, input.version),
    picture: async (input: At & { around?: string; reach: number }) =>
      pictureOf(await read(input), input.around, input.reach),
    run: async (input: At & RunRequest) => runOf(await read(input), input),
    history: ({ upTo, limit }: { upTo: number; limit: number }) => archive.history(upTo, limit),
    change: async (input: At & { at: number }) => impactBetween(await archive.at(input.at - 1), await read(input)),
    /** One page of items, in creation order. A list that has shrunk past `offset` gives its last page. */
    async list({ kind, status, offset: wanted, at }: At & ListFilter & { offset: number }) {
      const source = await archive.at(at);
      const total = source.count({ kind, status });
      const offset = wanted < total ? wanted : Math.max(0, Math.ceil(total / PAGE) - 1) * PAGE;
      const items = source.items({ kind, status, limit: offset + PAGE }).slice(offset);
      return { cards: items.map((facts) => cardOf(source, facts)), offset, total };
    },
    /** All of an item's sets, whole, for the form that changes them. */
    async sets({ id }: { id: string }) {
      const source = await archive.at();
      const item = source.get(id);
      const sets = item ? memberSetsOf(source, item) : [];
      return sets.map(({ named, selections }) => ({
        members: named.map((each) => memberOf(source, each)),
        selections,
      }));
    },
    async offers({ words, owner }: { words: string; owner?: string }) {
      const all = await search({ words });
      const found = all.filter(({ id, outdated }) => !outdated && id !== owner);
      return { offers: offersOf(await archive.at(), found, owner), isCut: all.length >= MOST };
    },
  };
}
