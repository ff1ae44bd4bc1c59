import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Ledger } from "../../index.js";
import { fieldsOf, listOf, stringOf, tryJson } from "../../session/loose.js";

/** Whether a Claude Code transcript shows that this call was refused permission. */
async function wasRefused(transcript: string, callId: string): Promise<boolean> {
  if (!(await stat(transcript)).isFile()) return false;
  const input = createReadStream(transcript);
  try {
    for await (const line of createInterface({ input })) {
      if (!line.includes(callId)) continue;
      const { message, permissionDecision } = fieldsOf(tryJson(line));
      const isItsResult = listOf(fieldsOf(message).content).some((block) => fieldsOf(block).tool_use_id === callId);
      if (isItsResult) return fieldsOf(permissionDecision).decision === "reject";
    }
    return false;
  } finally {
    input.destroy();
  }
}

/**
 * No hook fires when permission is refused, so such a call looks as if it had begun. Only the transcript tells.
 * This settles those, and gives the effects that are still in doubt.
 */
export async function settleRefused(ledger: Ledger): Promise<readonly string[]> {
  const { inDoubt, seq } = ledger.status();
  for (const id of inDoubt.filter((id) => id.startsWith("call:"))) {
    const [, transcript, callId] = /^(.+)#([^#]+)$/.exec(stringOf(ledger.get(id)?.provenance.source)) ?? [];
    // Without a transcript to read, it stays in doubt.
    if (transcript && (await wasRefused(transcript, callId).catch(() => false))) {
      await ledger.settle(id, { phase: "failed", error: "It was refused permission, and did not run." });
    }
  }
  return ledger.seq === seq ? inDoubt : ledger.status().inDoubt;
}
