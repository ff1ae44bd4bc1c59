import type { Item, Ledger } from "../../index.js";
import { firstFew, literal, quote } from "../../model/wording.js";
import { isIrreversible } from "../../session/calls/irreversible.js";
import { settlementOf } from "../../session/calls/outcome.js";
import type { CodingCall, CodingSession } from "../../session/coding.js";
import { endingIn } from "./call.js";
import type { CallEvent } from "./event.js";
import { type Answer, type HostTraits, tellModel, within } from "./hosts.js";
import { settleRefused } from "./refusals.js";

/** Records that an irreversible call is about to run, or has the person asked while an earlier one is in doubt. */
export async function beforeTool(
  session: CodingSession,
  host: HostTraits,
  call: CodingCall,
  list: readonly string[],
): Promise<Answer> {
  const { ledger } = session;
  await session.workspace.check([...call.edits, ...call.touches]);
  if (!isIrreversible(list, call)) return {};
  const ingested = session.ingested(call)?.id;
  let inDoubt = (await settleRefused(ledger)).filter((id) => id !== ingested);
  if (inDoubt.length === 0 && !ingested) {
    const id = await session.begin(call);
    // Another hook may have got in first.
    const now = ledger.status().inDoubt;
    inDoubt = now.slice(0, Math.max(0, now.indexOf(id)));
    // The host is told to refuse the call, so it will not run.
    if (inDoubt.length > 0 && !host.canAsk) await ledger.settle(id, { phase: "failed" });
  }
  return inDoubt.length === 0 ? {} : ask(ledger, host, inDoubt);
}

/** A host that cannot ask would let the call through. There it is refused, and the model does the asking. */
function ask(ledger: Ledger, host: HostTraits, inDoubt: readonly string[]): Answer {
  const lines = inDoubt.map((id) => `- ${literal(id)}: ${quote((ledger.get(id) as Item).title)}`);
  const id = inDoubt.length === 1 && /^\w[\w:./-]{0,300}$/.test(inDoubt[0]) ? inDoubt[0] : "ID";
  const permissionDecisionReason = [
    "An earlier irreversible call is in doubt. It began and has no outcome, so it may have happened:",
    within(host, 3000, lines),
    host.canAsk ? "Check that before allowing this one." : "Ask the user whether it happened before you go on.",
    `To say what became of it, run \`reliance settle ${id} done\` or \`reliance settle ${id} failed\`.`,
  ].join("\n");
  const permissionDecision = host.canAsk ? "ask" : "deny";
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}

export async function afterTool(
  session: CodingSession,
  event: CallEvent,
  call: CodingCall,
  list: readonly string[],
): Promise<Answer> {
  const { workspace } = session;
  if (isIrreversible(list, call)) await session.end(call, settlementOf(call, endingIn(event, call), list));
  // A command line can change a file and fail afterwards.
  const hasFailed = event.hook_event_name === "PostToolUseFailure";
  await workspace.noteOwnChanges([...(hasFailed ? [] : call.edits), ...call.touches]);
  if (hasFailed) return {};

  const repair = await workspace.noteSeen([...call.edits, ...call.reads]);
  if (call.edits.length > 0) await session.edit(call);
  if (!repair?.reopened.length) return {};
  const files = firstFew(repair.changed.map(({ id }) => id));
  return tellModel(
    "PostToolUse",
    `${files} changed since it was last read. Look again at ${firstFew(repair.reopened, 10)}.`,
  );
}
