// An irreversible call is an effect. It is in doubt from the hook before it until something shows how it ended.
import * as z from "zod";
import { callIn } from "../../agent/action.js";
import { fieldsOf, stringOf, textOf } from "../../agent/loose.js";
import type { Ending } from "../../agent/steps.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { quote } from "../../core/model/wording.js";
import type { Item } from "../../index.js";
import { parseCall } from "../calls/action.js";
import { exitCodeIn, type Settlement, settlementOf } from "../calls/outcome.js";
import { askRemote, type Push } from "../project/pushes.js";
import { doneBefore, noteRuns, runsIn } from "../project/repeats.js";
import type { CodingCall } from "../session.js";
import { type CallEvent, isInBackground } from "./event.js";
import { hostNamed } from "./hosts/all.js";
import type { Host } from "./hosts/host.js";
import { canAsk, howToSettle, isAllowed, ofDoubt, ofRepeat, type ReasonToAsk } from "./questions.js";
import type { HookSession } from "./session.js";
import { loggedEnding } from "./transcript.js";

/** By id, the effects whose calls went on in the background. */
const IN_BACKGROUND = new BookmarkFamily("background:", () => z.literal(true));
/** A push that has not reported may be waiting for the person's leave, or still be running. */
const LONGEST_PUSH_MS = 600_000;
/** How many pushes one hook asks their remotes about. A remote that cannot be reached takes seconds. */
const MOST_ASKED = 2;

/** The questions that an irreversible call raises. If there are none, and the call `isFree` of other questions, it is recorded. */
export async function beginEffect(
  session: HookSession,
  event: CallEvent,
  call: CodingCall,
  isFree: boolean,
): Promise<ReasonToAsk[]> {
  const { ledger, host, irreversible } = session;
  const ingested = session.ingested(call)?.id;
  const inDoubt = (await settleUnreported(session)).filter((id) => id !== ingested);
  const runs = await runsIn(session, call, irreversible.entries, "before");
  const repeated = ingested ? undefined : doneBefore(ledger, runs);
  const questions = [
    ...(inDoubt.length > 0 ? [ofDoubt(session, inDoubt)] : []),
    ...(repeated ? [ofRepeat(repeated)] : []),
  ].filter((question) => !isAllowed(session, question));
  if (questions.length > 0 || !isFree || ingested) return questions;

  const id = await session.begin(call, runs[0]?.push);
  await noteRuns(ledger, runs, id);
  // Another hook may have got in first.
  const now = session.inDoubt();
  const rivals = now.slice(0, Math.max(0, now.indexOf(id))).filter((each) => !inDoubt.includes(each));
  if (rivals.length === 0) return [];
  // The host is told to refuse the call, so it will not run.
  if (!canAsk(host, event)) await ledger.settle(id, { phase: "failed" });
  return [ofDoubt(session, rivals)];
}

export function endingIn(event: CallEvent, host: Host, { line, callId }: CodingCall): Ending {
  const response = fieldsOf(event.tool_response);
  const hasStreams = "stdout" in response;
  const streams = [response.stdout, response.stderr].map(stringOf).filter(Boolean).join("\n");
  const text = event.error ?? (hasStreams ? streams : textOf(event.tool_response));
  if (event.is_interrupt || response.interrupted) return { outcome: "running", text: `It was interrupted. ${text}` };
  if (response.backgroundTaskId) return { outcome: "running", text: "It went on in the background." };
  const hasFailed = event.hook_event_name === "PostToolUseFailure" || response.isError === true;
  const isBareOutput = line !== undefined && typeof event.tool_response === "string";
  const transcript = isBareOutput && host.transcriptOf(event);
  const logged = transcript && callId ? loggedEnding(host, transcript, callId) : undefined;
  if (logged) return { ...logged, text };
  const written = hasStreams || line === undefined ? undefined : exitCodeIn(text);
  const exitCode = typeof response.exit_code === "number" ? response.exit_code : written;
  // Claude Code takes a `grep` that found nothing for a success, whichever command of the line gave the code.
  const lacksStatus = exitCode === undefined && (isBareOutput || "returnCodeInterpretation" in response);
  return { outcome: hasFailed || exitCode ? "failed" : "done", text, exitCode, lacksStatus };
}

/** Gives an irreversible call its outcome. Now is when the remote or the model can best find out one that is in doubt. */
export async function endEffect(session: HookSession, event: CallEvent, call: CodingCall): Promise<string> {
  const { ledger, host } = session;
  const [list, goesOn] = [session.irreversible.entries, isInBackground(event, call.line)];
  const shown = settlementOf(call, endingIn(event, host, call), list);
  const runs = shown.phase === "failed" ? [] : await runsIn(session, call, list, "after");
  const push = shown.phase === "in-doubt" ? runs[0]?.push : undefined;
  const found = push && (await askRemote(push, !goesOn));
  const settlement = found ?? shown;
  const id = await session.end(call, settlement, push);
  if (settlement.phase === "in-doubt" && goesOn) await ledger.apply([IN_BACKGROUND.set(true, id)]);
  if (settlement.phase !== "failed") await noteRuns(ledger, runs, id);
  const { title, phase } = ledger.get(id) as Item;
  if (found?.phase === "failed") return `${quote(title)} did not go through. ${found.error}`;
  if (phase !== "in-doubt") return "";
  const doubt = `Neither the exit status nor the output shows whether ${quote(title)} went through.`;
  return `${doubt} Find that out before you go on, and do not just repeat it. ${howToSettle([id])}`;
}

/** No hook fires when permission is refused, nor in Codex for a command that the model never polls. The transcript tells. */
function loggedSettlement(item: Item, list: readonly string[]): Settlement | undefined {
  const { source, actor } = item.provenance;
  const [, transcript, callId] = /^(.+)#([^#]+)$/.exec(stringOf(source)) ?? [];
  const host = hostNamed(actor.name);
  const ending = host && transcript ? loggedEnding(host, transcript, callId) : undefined;
  if (!ending) return undefined;
  const text = ending.refused ? "It was refused permission, and did not run." : ending.text;
  const call = parseCall(callIn(item), () => true);
  const settlement = settlementOf(call, { ...ending, text }, list);
  return settlement.phase === "in-doubt" ? undefined : settlement;
}

/** Settles the calls in doubt of which the transcript or a remote knows more, and gives the effects that are left. */
export async function settleUnreported(session: HookSession, isStart = false): Promise<readonly string[]> {
  const { ledger, irreversible } = session;
  const [inDoubt, { seq }] = [session.inDoubt(), ledger];
  const calls = inDoubt.filter((id) => id.startsWith("call:")).map((id) => ledger.get(id) as Item);
  const pushes = calls.filter(({ data }) => fieldsOf(data).push).slice(-MOST_ASKED);
  const isOver = ({ id, provenance }: Item): boolean =>
    Date.parse(provenance.time) < Date.now() - LONGEST_PUSH_MS ||
    (!IN_BACKGROUND.get(ledger, id) && (isStart || provenance.seq < (session.lastPrompt?.provenance.seq ?? 0)));
  for (const item of calls) {
    const push = pushes.includes(item) ? (fieldsOf(item.data).push as Push) : undefined;
    const settlement = loggedSettlement(item, irreversible.entries) ?? (push && (await askRemote(push, isOver(item))));
    if (settlement) await ledger.settle(item.id, settlement);
  }
  return ledger.seq === seq ? inDoubt : session.inDoubt();
}
