import type { LedgerListing } from "../history/store.js";
import { type OpenOptions, refuseUnknown, withDatabase } from "./open.js";

/**
 * Removes a ledger for good, with its history and its caches, and says what it was. Other ledgers in the database
 * stay as they are, and handles that have it open refuse from then on, as `open` does without `create: true`.
 * One that is not there is refused with `storage`.
 */
export function deleteLedger(
  location: string,
  options: Pick<OpenOptions, "name" | "pool"> = {},
): Promise<LedgerListing> {
  return withDatabase("deleteLedger", location, options, async (database, name) => {
    return (await database.remove(name)) ?? refuseUnknown(database, name);
  });
}
