import type { LedgerRow } from "../landmarks.js";
import type { Position } from "../position.js";
import { covers, type IndexBatch, type IndexMark, markText, type SearchIndex, UNINDEXED } from "../search-index.js";
import { fromParts, type SnapshotPart, toParts } from "../snapshot-parts.js";
import type { Snapshots } from "../store.js";
import { headOf, insertAll, serverHas } from "./schema.js";
import type { Query, Server } from "./server.js";
import { SLOW_MS } from "./silence.js";

/** A `tsvector` holds a megabyte at most, so a long entry takes several rows. */
const WORDS_PER_ROW = 2000;
const FIND = `SELECT entry FROM unnest($2::tsquery[]) WITH ORDINALITY AS wanted (word, number)
  JOIN reliance_words ON ledger = $1 AND terms @@ word
  GROUP BY entry HAVING count(DISTINCT number) = cardinality($2::tsquery[])
  ORDER BY sum(ts_rank(terms, word)::float8) / ln(max(words) + 1) DESC, max(place) DESC LIMIT $3`;

// The mark is the row at place 0, which has no words. A column for it would need a role that may alter tables.
const MARK = "SELECT entry FROM reliance_words WHERE ledger = $1 AND place = 0";
const SET_MARK = `INSERT INTO reliance_words OVERRIDING SYSTEM VALUE VALUES ($1, 0, $2, 0, '')
  ON CONFLICT (ledger, place) DO UPDATE SET entry = excluded.entry`;

/**
 * Fills a cache from a view at a position, unless history lacks that position or has been scrubbed since.
 * The caches have the lock on the ledger's row to themselves, so filling them holds up no write but a redaction.
 */
function fill(server: Server, row: LedgerRow, source: Position, work: (query: Query) => Promise<boolean>) {
  // A history that has been cut short must not wait for ever for a scrub that it no longer has.
  const scrubbedSince = `SELECT FROM reliance_ledgers WHERE ledger = ${row.ledger} FOR UPDATE;
    SELECT FROM reliance_ledgers WHERE ledger = ${row.ledger} AND least(scrubbed, ${headOf(row.ledger)}) > ${source.seq}`;
  return server.transaction(async (query) => {
    const scrubs = await query(scrubbedSince);
    return (await serverHas(query, row, source)) && scrubs.length === 0 && work(query);
  });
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
  const [stored] = await query<{ entry: string }>(MARK, [row.ledger]);
  const mark = stored && JSON.parse(stored.entry);
  return mark && (await serverHas(query, row, mark)) ? mark : UNINDEXED;
}

export function postgresIndex(server: Server, row: LedgerRow): SearchIndex {
  const { ledger } = row;
  return {
    mark: () => markOf(server.query, row),
    add: ({ after, upTo, source, entries }) =>
      fill(server, row, source, async (query) => {
        if (markText(await markOf(query, row)) !== markText(after)) return false;
        if (after.seq === 0) await query("DELETE FROM reliance_words WHERE ledger = $1", [ledger], SLOW_MS);
        await insertAll(query, "reliance_words (ledger, entry, words, terms)", rowsOf(ledger, entries));
        await query(SET_MARK, [ledger, markText(upTo)]);
        return true;
      }),
    async find(words, limit, seq) {
      const prefixes = words.map((word) => `'${word}':*`);
      const rows = await server.query<{ entry: string }>(FIND, [ledger, prefixes, limit], SLOW_MS);
      return covers(await markOf(server.query, row), seq) ? rows.map(({ entry }) => JSON.parse(entry)) : undefined;
    },
  };
}

export function postgresSnapshots(server: Server, row: LedgerRow): Snapshots {
  const { ledger } = row;
  const load = "SELECT seq, part, checksum, bytes FROM reliance_snapshots WHERE ledger = $1 ORDER BY part";
  const insert = "INSERT INTO reliance_snapshots VALUES ($1, $2, $3, $4, $5)";
  return {
    load: async () => fromParts(await server.query<SnapshotPart>(load, [ledger])),
    async save(snapshot) {
      await fill(server, row, snapshot, async (query) => {
        await query("DELETE FROM reliance_snapshots WHERE ledger = $1", [ledger], SLOW_MS);
        for (const { part, seq, checksum, bytes } of toParts(snapshot)) {
          await query(insert, [ledger, part, seq, checksum, bytes]);
        }
        return true;
      });
    },
  };
}

/** Change the ledger's own row first. That waits for whoever is filling a cache, so this sees what they added. */
export async function dropServerCaches(query: Query, ledger: number): Promise<void> {
  for (const table of ["reliance_words", "reliance_snapshots"]) {
    await query(`DELETE FROM ${table} WHERE ledger = $1`, [ledger], SLOW_MS);
  }
}
