import { refuse } from "../../model/errors.js";
import type { Ledger } from "../ledger.js";
import { type OpenOptions, openWith } from "../open.js";
import { filledLines, type Pieces } from "./lines.js";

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
    const { fillFrom } = await import("./read.js");
    return await openWith(location, options, fillFrom(first.value, lines));
  } finally {
    await lines.return(undefined);
  }
}
