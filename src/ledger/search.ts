import { freeze } from "immer";
import * as z from "zod";
import type { Entry } from "../history/store.js";
import { wordsIn, wordsOfVersion } from "../model/characters.js";
import * as field from "../model/fields.js";
import type { Item, Wording } from "../model/item.js";
import { parse } from "../model/parse.js";
import { wordingOf } from "../reads/items.js";
import type { Version } from "../state/record.js";
import type { View } from "../state/view.js";
import type { Writer } from "../writer/writer.js";

/** One version that has the words, and how its item stands now. */
export interface Hit extends Wording, Pick<Item, "id" | "kind" | "authority" | "status"> {
  /** The item has a later version, which says something else or applies elsewhere. */
  readonly outdated: boolean;
}

const query = z.strictObject({ words: z.string().max(10_000), limit: field.ordinal.max(10_000).default(20) });

function versionOf(view: View, { id, version }: Entry): Version | undefined {
  const node = view.ids.find(id);
  return node === undefined ? undefined : view.records.version(node, version);
}

function* withWords(view: View, entries: readonly Entry[]): Generator<Entry & { words: string[] }> {
  for (const entry of entries) {
    yield { ...entry, words: wordsOfVersion(entry.id, versionOf(view, entry) as Version) };
  }
}

/** The index catches up when someone searches, so writes never pay for it. */
async function updateIndex(writer: Writer): Promise<void> {
  const { store, view } = writer;
  await writer.catchUp();
  const goal = view.seq;
  for (let after = await store.index.position(); after < goal; after = await store.index.position()) {
    await writer.catchUp();
    const upTo = view.seq;
    const entries: Entry[] = [];
    for await (const { events } of store.read({ after, upTo })) {
      for (const event of events) {
        const version = event.type === "recorded" ? 1 : "version" in event ? event.version : undefined;
        if (version !== undefined && "id" in event) entries.push({ id: event.id, version });
      }
    }
    await store.index.add(after, upTo, { [Symbol.iterator]: () => withWords(view, entries) });
  }
}

export async function search(writer: Writer, request: z.input<typeof query>): Promise<readonly Hit[]> {
  const { store, view } = writer;
  const { words, limit } = parse(query, request, "search");
  const wanted = [...new Set(wordsIn(words))];
  if (wanted.length === 0) return [];
  await updateIndex(writer);
  const hits = (await store.index.find(wanted, limit)).flatMap((entry): Hit[] => {
    const found = versionOf(view, entry);
    if (!found) return [];
    const node = view.node(entry.id);
    const { kind, authority, version } = view.records.get(node);
    const standing = { status: view.status(node), authority, outdated: version !== found.version };
    return [{ id: entry.id, kind, ...standing, ...wordingOf(found) }];
  });
  return freeze(hits, true);
}
