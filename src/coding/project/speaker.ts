// An MCP server is not told which session calls it. The hook before the call is, and leaves a note.
import * as z from "zod";
import type { Ruling } from "../../agent/findings/finding.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { defined } from "../../core/model/json.js";
import type { Item, Ledger, LedgerView } from "../../index.js";
import { type Folder, scopeOf } from "../folder.js";
import { HostNames } from "../names.js";
import type { CodingSession } from "../session.js";

/** What the person is to be told of a ruling. It names words by their item, for `redact`'s sake. */
export type ReportedRuling = Pick<Ruling, "does" | "id" | "proposal">;

const SPEAKER = new BookmarkFamily("correcting", () =>
  z
    .object({
      promptId: z.string(),
      seq: z.number(),
      ruling: z.object({
        does: z.enum(["adds", "doubts", "lifts", "proposes", "revises"]),
        id: z.string(),
        proposal: z.string().optional(),
      }),
    })
    .partial(),
);

export async function noteSpeaker({ ledger, names }: CodingSession): Promise<void> {
  await ledger.apply([SPEAKER.set({ promptId: names.prompt(1), seq: ledger.seq })]);
}

/** Leaves a ruling for the hook after the call. */
export async function noteRuling(ledger: Ledger, { does, id, proposal }: Ruling): Promise<void> {
  await ledger.apply([SPEAKER.set({ ...SPEAKER.get(ledger), ruling: defined({ does, id, proposal }) })]);
}

export const rulingOfCall = (ledger: Ledger): ReportedRuling | undefined => SPEAKER.get(ledger)?.ruling;

/** Of any session. */
export const latestPrompt = (ledger: LedgerView): Item | undefined =>
  ledger.items({ kind: "observation", prefix: "prompt:", newestFirst: true, limit: 1 })[0];

/** The session whose model is pointing at the user's words. With no note since the latest prompt, it is that prompt's. */
export function speakerIn(ledger: LedgerView): HostNames | undefined {
  const latest = latestPrompt(ledger);
  const { promptId, seq = -1 } = SPEAKER.get(ledger) ?? {};
  const id = seq >= (latest?.provenance.seq ?? 0) ? promptId : latest?.id;
  return id ? new HostNames({ promptId: id }) : undefined;
}

/** The scope of the rules that bind the present work in a folder. Those that were heard in earlier sessions do not. */
export function presentScope(ledger: LedgerView, folder: Folder): Record<string, string[]> {
  const session = speakerIn(ledger)?.session;
  return { ...scopeOf(folder), ...(session && { session: [session] }) };
}
