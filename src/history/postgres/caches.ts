import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Index, Store } from "../store.js";
import { headOf, insertAll, withNumbers } from "./schema.js";
import type { Query, Server } from "./server.js";

type Marks = Record<"indexed" | "scrubbed", string>;

/** A `tsvector` holds a megabyte at most, so a long entry takes several rows. */
const WORDS_PER_ROW = 2000;
const FIND = `SELECT entry FROM unnest($2::tsquery[]) WITH ORDINALITY AS wanted (word, number)
  JOIN reliance_words ON ledger = $1 AND terms @@ word
  GROUP BY entry HAVING count(DISTINCT number) = cardinality($2::tsquery[])
  ORDER BY sum(ts_rank(terms, word)::float8) / ln(max(words) + 1) DESC, max(place) DESC LIMIT $3`;

/** The caches have this lock of their own, so filling them holds up no write but a redaction. */
const lockMarks = (ledger: number): string =>
  `SELECT indexed, scrubbed FROM reliance_ledgers WHERE ledger = ${ledger} FOR UPDATE`;

function* rowsOf(ledger: number, entries: Parameters<Index["add"]>[2]): Generator<unknown[]> {
  for (const { words, ...entry } of entries) {
    for (let start = 0; start < words.length; start += WORDS_PER_ROW) {
      // Words arrive already split and folded, so they bypass the server's own parser.
      const terms = words.slice(start, start + WORDS_PER_ROW).map((word, at) => `'${word}':${at + 1}`);
      yield [ledger, JSON.stringify(entry), words.length, terms.join(" ")];
    }
  }
}

export function indexOf(server: Server, ledger: number): Index {
  return {
    async position() {
      const [marks] = await server.query<Marks>("SELECT indexed FROM reliance_ledgers WHERE ledger = $1", [ledger]);
      return Number(marks.indexed);
    },
    add: (after, upTo, entries) =>
      server.transaction<Marks>(lockMarks(ledger), async (query, [{ indexed, scrubbed }]) => {
        if (Number(indexed) !== after || upTo < Number(scrubbed)) return;
        await insertAll(query, "reliance_words (ledger, entry, words, terms)", rowsOf(ledger, entries));
        await query("UPDATE reliance_ledgers SET indexed = $2 WHERE ledger = $1", [ledger, upTo]);
      }),
    async find(words, limit) {
      const rows = await server.query<{ entry: string }>(FIND, [ledger, words.map((word) => `'${word}':*`), limit]);
      return rows.map(({ entry }) => JSON.parse(entry));
    },
  };
}

export function snapshotsOf(server: Server, ledger: number): Store["snapshots"] {
  // One that is ahead of the history describes something else.
  const load = `SELECT seq, part, checksum, bytes FROM reliance_snapshots
    WHERE ledger = $1 AND seq <= ${headOf("$1")} ORDER BY part`;
  const position = "SELECT seq FROM reliance_snapshots WHERE ledger = $1 LIMIT 1";
  return {
    position: async () => Number((await server.query<{ seq: string }>(position, [ledger]))[0]?.seq ?? 0),
    load: async () => fromParts((await server.query<SnapshotPart>(load, [ledger])).map(withNumbers)),
    save: (snapshot) =>
      server.transaction<Marks>(lockMarks(ledger), async (query, [{ scrubbed }]) => {
        if (snapshot.seq < Number(scrubbed)) return;
        await query("DELETE FROM reliance_snapshots WHERE ledger = $1", [ledger]);
        for (const { part, seq, checksum, bytes } of toParts(snapshot)) {
          await query("INSERT INTO reliance_snapshots VALUES ($1, $2, $3, $4, $5)", [
            ledger,
            part,
            seq,
            checksum,
            bytes,
          ]);
        }
      }),
  };
}

/** The update comes first: it waits for whoever is filling a cache, so the deletions see what they added. */
export async function dropCaches(query: Query, ledger: number, seq: number): Promise<void> {
  await query(`UPDATE reliance_ledgers SET indexed = 0, scrubbed = ${seq} WHERE ledger = ${ledger};
    DELETE FROM reliance_words WHERE ledger = ${ledger};
    DELETE FROM reliance_snapshots WHERE ledger = ${ledger}`);
}
