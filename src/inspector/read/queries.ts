import { cardAt, isMet } from "./cards.js";
import { detailOf } from "./detail.js";
import { impactBetween } from "./impact.js";
import { type Filter, listOf } from "./list.js";
import { pictureOf } from "./picture.js";
import type { Archive } from "./source.js";
import { summaryOf } from "./summary.js";

export const MATCHES = 50;

export type Queries = ReturnType<typeof queriesOf>;

type At = { readonly at?: number };

/** Everything that the page can ask. Each answer stays small, however large the ledger is. */
export function queriesOf(archive: Archive) {
  return {
    summary: async ({ at }: At) => summaryOf(await archive.at(at)),
    list: async ({ at, ...filter }: At & Filter) => listOf(await archive.at(at), filter),
    detail: async ({ at, id }: At & { id: string }) => detailOf(await archive.at(at), id),
    picture: async ({ at, around, reach }: At & { around?: string; reach: number }) =>
      pictureOf(await archive.at(at), around, reach),
    moments: ({ upTo, limit }: { upTo: number; limit: number }) => archive.moments(upTo, limit),
    change: async ({ at }: { at: number }) => impactBetween(await archive.at(at - 1), await archive.at(at)),
    async search({ words }: { words: string }) {
      const found = await archive.search(words, MATCHES);
      const source = await archive.at();
      const matches = found.map((match) => ({ ...match, met: isMet(source, match) }));
      if (!source.get(words)) return matches;
      const others = matches.filter(({ id, outdated }) => outdated || id !== words);
      return [{ ...cardAt(source, words), outdated: false }, ...others];
    },
  };
}
