// What earlier releases ingested names no session.
import * as z from "zod";
import { handlesOf, Session } from "../../agent/session.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { ownItemsOf } from "../../hosts/transcripts/on-record.js";
import type { LoggedRun } from "../../hosts/transcripts/run.js";
import type { Item, Ledger } from "../../index.js";
import { adopt } from "../sessions.js";

/** Set once such items have been given a session, and so no longer show their age. */
const HAS_ADOPTED = new BookmarkFamily("ingest:adopted", () => z.literal(true));

/** Their items are older than all that name a session. */
export function holdsEarlierIngests(ledger: Ledger): boolean {
  const oldest = ["user-", "call-", "result-"].flatMap((prefix) => ledger.items({ prefix, limit: 1 }));
  return oldest.some(({ session }) => session === undefined) || HAS_ADOPTED.get(ledger) === true;
}

/** A judge reads by session, so what an earlier release recorded of a run is given one. */
export async function adoptEarlier(ledger: Ledger, run: LoggedRun): Promise<void> {
  if (ownItemsOf(run).every(({ session }) => session !== undefined)) return;
  const ids = new Set(Array.from(run.priorItems.values(), ({ id }) => id));
  const known = [...ids].flatMap((id) => [ledger.get(id) as Item, ...(run.rules.get(id) ?? [])]);
  await ledger.apply([HAS_ADOPTED.set(true)]);
  await adopt(new Session(handlesOf(ledger), run.session), known);
}
