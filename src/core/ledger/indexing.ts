import { covers, type IndexBatch, type IndexEntry, type IndexMark } from "../history/search-index.js";
import { wordsOfVersion } from "../model/characters.js";
import type { Transaction } from "../model/events.js";
import type { Version } from "../state/record.js";
import type { View } from "../state/view.js";
import type { Writer } from "../writer/writer.js";

/** The store is locked while it takes a batch, so a batch ends at about this many words. */
const BATCH_WORDS = 30_000;
/** What an entry costs the store apart from its words, in words. */
const ENTRY_WORDS = 10;

export function versionOf(view: View, { id, version }: IndexEntry): Version | undefined {
  const node = view.ids.find(id);
  return node === undefined ? undefined : view.records.version(node, version);
}

function entriesIn({ events }: Transaction): IndexEntry[] {
  return events.flatMap((event) => {
    const version = event.type === "recorded" ? 1 : "version" in event ? event.version : undefined;
    return version !== undefined && "id" in event ? [{ id: event.id, version }] : [];
  });
}

/** What the index lacks of the writer's view. A large transaction takes several batches. */
async function* batchesAfter({ store, view, position: source }: Writer, from: IndexMark): AsyncGenerator<IndexBatch> {
  let [after, upTo] = [from, from];
  let entries: IndexBatch["entries"][number][] = [];
  let size = 0;
  for await (const transaction of store.read({ after: from.left > 0 ? from.seq - 1 : from.seq, upTo: source.seq })) {
    const { seq, id } = transaction;
    const all = entriesIn(transaction);
    for (let left = seq === from.seq ? from.left : all.length; left > 0; left--) {
      if (size >= BATCH_WORDS) {
        upTo = { seq, id, left };
        yield { after, upTo, source, entries };
        [after, entries, size] = [upTo, [], 0];
      }
      const entry = all[all.length - left];
      const words = wordsOfVersion(entry.id, versionOf(view, entry) as Version);
      entries.push({ ...entry, words });
      size += ENTRY_WORDS + words.length;
    }
    upTo = { seq, id, left: 0 };
  }
  if (upTo !== after) yield { after, upTo, source, entries };
}

/** The index catches up when someone searches, so writes never pay for it. Says how far it now reaches. */
export async function updateIndex(writer: Writer): Promise<number> {
  const { store, clock } = writer;
  // Asked first, since a search does not wait for a server that is down, and catching up would.
  let mark = await store.index.mark();
  await writer.catchUp();
  const goal = writer.position.seq;
  while (!covers(mark, goal)) {
    for await (const batch of batchesAfter(writer, mark)) {
      if (!(await store.index.add(batch))) break;
      // SQLite never awaits, and this process has leases to renew.
      await new Promise<void>((resolve) => clock.after(0, resolve));
    }
    mark = await store.index.mark();
    if (!covers(mark, goal)) await writer.catchUp();
  }
  return goal;
}
