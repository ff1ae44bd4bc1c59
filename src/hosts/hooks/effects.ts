import type { Item } from "../../index.js";
import { hasCode } from "../../model/errors.js";
import { literal, quote } from "../../model/wording.js";
import { excerpt, shortInput } from "../../session/text/excerpt.js";
import type { Call } from "./call.js";
import type { CallEvent } from "./event.js";
import { knownFiles, namesOf } from "./files.js";
import { type Answer, within } from "./hosts.js";
import type { Outcome } from "./outcome.js";
import { settleRefused } from "./refusals.js";
import { type Session, shortDigest, transcriptOf } from "./session.js";
import { supportsFor } from "./supports.js";

const LONGEST_TEXT = 200;

/** The same before and after the call. Where the host names no call, a repeat of a settled one takes the next number. */
function effectId({ ledger, key }: Session, event: CallEvent): string {
  const stem = `call:${key}:${event.tool_use_id ?? shortDigest([event.tool_name, event.tool_input])}`;
  // Some providers number their calls from 1 again, so before a call even a given name may be taken.
  let [id, last] = [stem, stem];
  for (let number = 2; ledger.get(id); number++) [id, last] = [`${stem}:${number}`, id];
  return event.hook_event_name === "PreToolUse" && ledger.get(last)?.phase !== "in-doubt" ? id : last;
}

async function record(session: Session, event: CallEvent, call: Call, outcome?: Outcome): Promise<string> {
  const id = effectId(session, event);
  const transcript = transcriptOf(event);
  const input = shortInput(event.tool_input);
  await session.ledger.record({
    id,
    kind: "effect",
    text: excerpt(call.line ?? `${event.tool_name} ${JSON.stringify(input)}`, LONGEST_TEXT),
    data: { tool: event.tool_name },
    input,
    reliesOn: await supportsFor(session, event, knownFiles(session, namesOf(session, call.touches))),
    source: transcript && `${transcript}#${event.tool_use_id ?? ""}`,
    // Whether the host will let it run is not known yet, and no process stays behind to renew a lease.
    ...(outcome ?? { phase: "in-doubt" }),
  });
  return id;
}

/** Records that an irreversible call is about to run, or has the person asked while an earlier one is in doubt. */
export async function beforeEffect(session: Session, event: CallEvent, call: Call): Promise<Answer> {
  const { ledger } = session;
  let inDoubt = await settleRefused(session);
  if (inDoubt.length === 0) {
    const id = await record(session, event, call);
    // Another hook may have got in first.
    ({ inDoubt } = ledger.status());
    inDoubt = inDoubt.slice(0, Math.max(0, inDoubt.indexOf(id)));
    // Codex is told to refuse the call, so it will not run.
    if (inDoubt.length > 0 && session.host === "codex") await ledger.settle(id, { phase: "failed" });
  }
  return inDoubt.length === 0 ? {} : ask(session, inDoubt);
}

/** Codex cannot ask from a hook, and would let the call through. There it is refused, and the model does the asking. */
function ask({ ledger, host }: Session, inDoubt: readonly string[]): Answer {
  const lines = inDoubt.map((id) => `- ${literal(id)}: ${quote((ledger.get(id) as Item).text)}`);
  const id = inDoubt.length === 1 && /^\w[\w:./-]{0,300}$/.test(inDoubt[0]) ? inDoubt[0] : "ID";
  const permissionDecisionReason = [
    "An earlier irreversible call is in doubt. It began and has no outcome, so it may have happened:",
    within(host, 3000, lines),
    host === "codex" ? "Ask the user whether it happened before you go on." : "Check that before allowing this one.",
    `To say what became of it, run \`reliance settle ${id} done\` or \`reliance settle ${id} failed\`.`,
  ].join("\n");
  const permissionDecision = host === "codex" ? "deny" : "ask";
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason } };
}

/** A call that the person was asked about is first recorded here, since until now it may not have run. */
export async function afterEffect(session: Session, event: CallEvent, call: Call, outcome: Outcome): Promise<void> {
  const { ledger } = session;
  const id = effectId(session, event);
  const known = ledger.get(id);
  if (!known) {
    await record(session, event, call, outcome).catch((error) => {
      if (!hasCode(error, "exists")) throw error;
    });
  }
  // The hook before the call may have been slow, and have recorded it only just now.
  if (ledger.get(id)?.phase !== "done") await ledger.settle(id, outcome);
}
