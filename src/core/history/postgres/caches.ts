import { deleted } from "../faults.js";
import { covers, markIn, markText, UNINDEXED } from "../index-mark.js";
import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Index, IndexBatch, IndexMark, Store } from "../store.js";
import { has, headOf, insertAll, type LedgerRow, withNumbers } from "./schema.js";
import { patiently, type Query, type Server } from "./server.js";
import { SLOW } from "./silence.js";

type Progress = { readonly scrubbed: string };

/** A `tsvector` holds a megabyte at most, so a long entry takes several rows. */
const WORDS_PER_ROW = 2000;
const FIND = `SELECT entry FROM unnest($2::tsquery[]) WITH ORDINALITY AS wanted (word, number)
  JOIN reliance_words ON ledger = $1 AND terms @@ word
  GROUP BY entry HAVING count(DISTINCT number) = cardinality($2::tsquery[])
  ORDER BY sum(ts_rank(terms, word)::float8) / ln(max(words) + 1) DESC, max(place) DESC LIMIT $3`;

// The mark is the row at place 0, which has no words. A column for it would need a role that may alter tables.
const MARK = `SELECT indexed, entry FROM reliance_ledgers JOIN reliance_words USING (ledger) WHERE ledger = $1 AND place = 0`;
const SET_MARK = `INSERT INTO reliance_words OVERRIDING SYSTEM VALUE VALUES ($1, 0, $2, 0, '')
  ON CONFLICT (ledger, place) DO UPDATE SET entry = excluded.entry`;

/** The caches have this lock of their own, so filling them holds up no write but a redaction. */
function withCaches<T>(
  server: Server,
  ledger: number,
  work: (query: Query, progress: Progress) => Promise<T>,
): Promise<T> {
  // A history that has been cut short must not wait for ever for a scrub that it no longer has.
  const lock = `SELECT FROM reliance_ledgers WHERE ledger = ${ledger} FOR UPDATE;
    SELECT least(scrubbed, ${headOf(ledger)}) AS scrubbed FROM reliance_ledgers WHERE ledger = ${ledger}`;
  return patiently(() =>
    server.transaction<Progress, T>(lock, async (query, [progress]) => {
      if (!progress) throw deleted();
      return work(query, progress);
    }),
  );
}

function* rowsOf(ledger: number, entries: IndexBatch["entries"]): Generator<unknown[]> {
  for (const { words, ...entry } of entries) {
    for (let start = 0; start < words.length; start += WORDS_PER_ROW) {
      // Words arrive already split and folded, so they bypass the server's own parser.
      const terms = words.slice(start, start + WORDS_PER_ROW).map((word, at) => `'${word}':${at + 1}`);
      yield [ledger, JSON.stringify(entry), words.length, terms.join(" ")];
    }
  }
}

async function markOf(query: Query, row: LedgerRow): Promise<IndexMark> {
  const [stored] = await query<{ indexed: string; entry: string }>(MARK, [row.ledger]);
  const mark = stored && markIn(stored.entry, Number(stored.indexed));
  return mark && (await has(query, row, mark)) ? mark : UNINDEXED;
}

export function indexOf(server: Server, row: LedgerRow): Index {
  const { ledger } = row;
  return {
    mark: () => markOf(server.query, row),
    add: ({ after, upTo, source, entries }) =>
      withCaches(server, ledger, async (query, { scrubbed }) => {
        if (!(await has(query, row, source)) || source.seq < Number(scrubbed)) return false;
        if (markText(await markOf(query, row)) !== markText(after)) return false;
        if (after.seq === 0) await query("DELETE FROM reliance_words WHERE ledger = $1", [ledger], SLOW);
        await insertAll(query, "reliance_words (ledger, entry, words, terms)", rowsOf(ledger, entries));
        await query(SET_MARK, [ledger, markText(upTo)]);
        await query("UPDATE reliance_ledgers SET indexed = $2 WHERE ledger = $1", [ledger, upTo.seq]);
        return true;
      }),
    async find(words, limit, seq) {
      const prefixes = words.map((word) => `'${word}':*`);
      const rows = await server.query<{ entry: string }>(FIND, [ledger, prefixes, limit], SLOW);
      return covers(await markOf(server.query, row), seq) ? rows.map(({ entry }) => JSON.parse(entry)) : undefined;
    },
  };
}

export function snapshotsOf(server: Server, row: LedgerRow): Store["snapshots"] {
  const { ledger } = row;
  const load = "SELECT seq, part, checksum, bytes FROM reliance_snapshots WHERE ledger = $1 ORDER BY part";
  const insert = "INSERT INTO reliance_snapshots VALUES ($1, $2, $3, $4, $5)";
  return {
    load: async () => fromParts((await server.query<SnapshotPart>(load, [ledger])).map(withNumbers)),
    save: (snapshot) =>
      withCaches(server, ledger, async (query, { scrubbed }) => {
        if (!(await has(query, row, snapshot)) || snapshot.seq < Number(scrubbed)) return;
        await query("DELETE FROM reliance_snapshots WHERE ledger = $1", [ledger], SLOW);
        for (const { part, seq, checksum, bytes } of toParts(snapshot)) {
          await query(insert, [ledger, part, seq, checksum, bytes]);
        }
      }),
  };
}

/** Change the ledger's own row first. That waits for whoever is filling a cache, so this sees what they added. */
export async function dropCaches(query: Query, ledger: number): Promise<void> {
  for (const table of ["reliance_words", "reliance_snapshots"]) {
    await query(`DELETE FROM ${table} WHERE ledger = $1`, [ledger], SLOW);
  }
}
