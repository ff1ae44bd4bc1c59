// Work that a coding agent did rests on files that no probe watches: those that it read, and its rule files.
import { type Holdup, hasCheckouts } from "../model/checkouts.js";
import type { Repair } from "../model/repair.js";
import { MEMORY } from "../platform/location.js";
import type { Handle } from "../work/handle.js";
import type { Ledger } from "./ledger.js";

/** What a look at the checkouts found, before the probes ran. */
export interface CheckoutFindings {
  /** Adds the look's own changes to those of the probes. */
  addTo(repair: Repair): Repair;
  /** Why the work is not complete, where no list of an overview shows that. */
  readonly holdups: readonly Holdup[];
}

/** Only a ledger that hooks have written to has checkouts, and only such a ledger loads the code that reads them. */
export async function lookAtCheckouts(ledger: Ledger, { writer, surroundings }: Handle): Promise<CheckoutFindings> {
  await writer.catchUp();
  if (!hasCheckouts(ledger)) return { addTo: (repair) => repair, holdups: [] };
  const [location = MEMORY] = surroundings.ignore;
  return (await import("../../coding/hooks/outside.js")).lookOutside(ledger, location);
}
