import { callIn } from "../../agent/action.js";
import { stringOf } from "../../agent/loose.js";
import type { Item, Ledger } from "../../index.js";
import { actionOf } from "../calls/action.js";
import { settlementOf } from "../calls/outcome.js";
import { hostNamed } from "./hosts/all.js";
import { loggedEnding } from "./transcript.js";

/**
 * No hook fires when permission is refused, nor in Codex for a command that the model never polls. Such a call looks as
 * if it had only begun, and the transcript tells the rest. This settles those, and gives the effects still in doubt.
 */
export async function settleUnreported(ledger: Ledger, list: readonly string[]): Promise<readonly string[]> {
  const { inDoubt, seq } = ledger.status();
  for (const id of inDoubt.filter((id) => id.startsWith("call:"))) {
    const item = ledger.get(id) as Item;
    const { source, actor } = item.provenance;
    const [, transcript, callId] = /^(.+)#([^#]+)$/.exec(stringOf(source)) ?? [];
    const host = hostNamed(actor.name);
    const ending = host && transcript ? loggedEnding(host, transcript, callId) : undefined;
    if (!ending) continue;
    const text = ending.refused ? "It was refused permission, and did not run." : ending.text;
    const settlement = settlementOf(
      actionOf(callIn(item), () => true),
      { ...ending, text },
      list,
    );
    if (settlement.phase !== "in-doubt") await ledger.settle(id, settlement);
  }
  return ledger.seq === seq ? inDoubt : ledger.status().inDoubt;
}
