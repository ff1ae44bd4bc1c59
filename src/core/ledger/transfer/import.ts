import { problemOf } from "../../history/faults.js";
import { positionOf } from "../../history/position.js";
import { refuse } from "../../model/errors.js";
import type { Transaction } from "../../model/events.js";
import { follow } from "../../rules/evolve/evolve.js";
import { emptyView, type Loaded } from "../../writer/load.js";
import { saveSnapshot } from "../../writer/saver.js";
import type { Ledger } from "../ledger.js";
import { type OpenOptions, openWith } from "../open.js";
import { filledLines, type Pieces } from "./lines.js";

/** Lets through only a history that replays, since one that did not could never be opened. */
async function* replayed(loaded: Loaded, history: AsyncIterable<Transaction>): AsyncGenerator<Transaction> {
  for await (const transaction of history) {
    try {
      follow(loaded.view, transaction);
      loaded.position = positionOf(transaction);
    } catch (error) {
      const misfit = `The transaction at seq ${transaction.seq} does not fit the ones before it`;
      refuse("invalid", `${misfit}: ${problemOf(error)}`);
    }
    yield transaction;
  }
}

function checkSource(source: unknown): void {
  const isPath = typeof source === "string" && /^[^{[\n]+$/.test(source.trim());
  if (isPath || !(Symbol.iterator in Object(source) || Symbol.asyncIterator in Object(source)))
    refuse("invalid", "In importLedger, source: expected an export's text, createReadStream(path) or ledger.export().");
}

/**
 * Opens a new or empty ledger, and gives it the history and the identity in an export, all or nothing.
 * `source` is the text of the export, whole or in pieces: a file's read stream, or another ledger's `export()`.
 */
export async function importLedger(location: string, source: Pieces, options: OpenOptions = {}): Promise<Ledger> {
  checkSource(source);
  const lines = filledLines(source);
  try {
    // The source is read first, so that a stream's error has someone to hear it.
    const first = await lines.next();
    const { identity, history } = (await import("./read.js")).readExport(first.value, lines);
    return await openWith(location, options, async (database, name) => {
      const loaded = emptyView({ identity });
      await database.fill(name, identity, replayed(loaded, history));
      const store = await database.store(name);
      await saveSnapshot(loaded.view, loaded.position, store);
      return store;
    });
  } finally {
    await lines.return(undefined);
  }
}
