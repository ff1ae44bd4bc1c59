import * as z from "zod";
import type { IndexEntry } from "../history/search-index.js";
import { wordsIn } from "../model/characters.js";
import * as field from "../model/fields.js";
import type { Item, Wording } from "../model/item.js";
import { frozen } from "../model/json.js";
import { parse } from "../model/parse.js";
import { wordingOf } from "../reads/items.js";
import type { Writer } from "../writer/writer.js";
import { updateIndex, versionOf } from "./indexing.js";

/** One version that has the words, and how its item stands now. */
export interface Hit extends Wording, Pick<Item, "id" | "kind" | "authority" | "status"> {
  /** The item has a later version, which says something else or applies elsewhere. */
  readonly outdated: boolean;
}

const query = z.strictObject({ words: z.string().max(10_000), limit: field.ordinal.max(10_000).default(20) });

async function find(writer: Writer, words: readonly string[], limit: number): Promise<IndexEntry[]> {
  writer.checkOpen();
  for (;;) {
    const seq = await updateIndex(writer);
    // A redaction may drop the index in between.
    const found = seq === 0 ? [] : await writer.store.index.find(words, limit, seq);
    if (found) return found;
  }
}

export async function searchLedger(writer: Writer, request: z.input<typeof query>): Promise<readonly Hit[]> {
  const { view } = writer;
  const { words, limit } = parse(query, request, "search");
  const wanted = [...new Set(wordsIn(words))];
  if (wanted.length === 0) return [];
  const hits = (await find(writer, wanted, limit)).flatMap((entry): Hit[] => {
    const found = versionOf(view, entry);
    if (!found) return [];
    const node = view.node(entry.id);
    const { kind, authority, version } = view.records.get(node);
    const standing = { status: view.status(node), authority, outdated: version !== found.version };
    return [{ id: entry.id, kind, ...standing, ...wordingOf(found) }];
  });
  return frozen(hits);
}
