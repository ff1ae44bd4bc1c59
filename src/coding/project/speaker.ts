// An MCP server is not told which session calls it. The hook before the call is, and leaves a note.

import { fieldsOf, stringOf } from "../../agent/loose.js";
import { HostNames } from "../../agent/names.js";
import type { Ledger } from "../../index.js";
import type { CodingSession } from "../session.js";

const SPEAKER = "correcting";

export const isCorrecting = (tool: string): boolean => tool.endsWith("ledger_correct");

export async function noteSpeaker({ ledger, names }: CodingSession): Promise<void> {
  await ledger.apply([{ op: "bookmark", name: SPEAKER, value: { promptId: names.prompt(1), seq: ledger.seq } }]);
}

/** The position just before the latest call of `ledger_correct`. */
export const lastCorrectingAt = (ledger: Ledger): number =>
  Number(fieldsOf(ledger.bookmark(SPEAKER)).seq ?? ledger.seq);

/** The session whose model is calling `ledger_correct`. With no note since the latest prompt, it is that prompt's. */
export function speakerIn(ledger: Ledger): HostNames | undefined {
  const [latest] = ledger.items({ kind: "observation", prefix: "prompt:", newestFirst: true, limit: 1 });
  if (!latest) return undefined;
  const { promptId, seq } = fieldsOf(ledger.bookmark(SPEAKER));
  return new HostNames({ promptId: Number(seq) >= latest.provenance.seq ? stringOf(promptId) : latest.id });
}
