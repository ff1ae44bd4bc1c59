import { type Message, type Task, TaskState } from "@a2a-js/sdk";
import type { Client } from "@a2a-js/sdk/client";
import * as z from "zod";
import { messageOf, refuse } from "../../core/model/errors.js";
import * as field from "../../core/model/fields.js";
import { levelOf } from "../../core/model/item.js";
import { optionsOf, parse } from "../../core/model/parse.js";
import { quote } from "../../core/model/wording.js";
import { type Item, type Ledger, RelianceError, type Repair } from "../../index.js";
import { carriedBy, type TaskReply, textOfParts, URI } from "./extension.js";
import { followTask, isBareMessage, type PeerResponse } from "./follow.js";
import { type HandoffTerms, Handover } from "./handover.js";
import { Peer } from "./peer.js";

/** The options of `ledger.handoff`, where `to` defaults to the name on the peer's card, and these. */
export interface SendOptions extends Omit<HandoffTerms, "to"> {
  readonly to?: string;
  /** Refuses a peer without the extension, with `unsupported`. The default is `false`. */
  readonly requireExtension?: boolean;
  /** How long the peer may be out of reach before the call throws. The default is one minute. */
  readonly patienceMs?: number;
  /** Ends the wait, and not the task. Call again to go on. */
  readonly signal?: AbortSignal;
}

/** What came of a task. */
export interface TaskOutcome {
  readonly state: "completed" | "failed" | "rejected" | "canceled" | "input-required" | "auth-required";
  /** The answer of a completed task, as an item of the sender's ledger. It is `reopened` if its grounds have changed. */
  readonly answer?: Item;
  /** Whether there is something that the delegate had not been told when it ended, be it only a typo fix. */
  readonly outdated: boolean;
  /** What the peer said of a task that did not complete. */
  readonly reason?: string;
  /** What taking in the peer's work changed, if this call took any in. */
  readonly repair?: Repair;
  /** The peer's own account. It is absent when the stored answer stood. */
  readonly response?: Task | Message;
}

const options = z.looseObject({
  id: field.id,
  to: field.id.optional(),
  requireExtension: z.boolean().default(false),
  patienceMs: field.amount.default(60_000),
  signal: z.instanceof(AbortSignal).optional(),
});

const STATES: Partial<Record<TaskState, TaskOutcome["state"]>> = {
  [TaskState.TASK_STATE_COMPLETED]: "completed",
  [TaskState.TASK_STATE_REJECTED]: "rejected",
  [TaskState.TASK_STATE_CANCELED]: "canceled",
  [TaskState.TASK_STATE_INPUT_REQUIRED]: "input-required",
  [TaskState.TASK_STATE_AUTH_REQUIRED]: "auth-required",
};

/** A task's state, its words on that, and what holds its output. A bare message is a whole answer. */
function read(
  response: PeerResponse,
): Pick<TaskOutcome, "state" | "reason"> & { outputs: Pick<Message, "parts" | "metadata">[]; said?: Message } {
  if (response === undefined) return { state: "failed", reason: "The peer no longer knows the task.", outputs: [] };
  if (isBareMessage(response)) return { state: "completed", outputs: [response] };
  const { status, artifacts } = response;
  const state = (status && STATES[status.state]) ?? "failed";
  const said = status?.message;
  return { state, outputs: artifacts, said, reason: (state !== "completed" && textOfParts(said?.parts)) || undefined };
}

async function collect(handover: Handover, response: PeerResponse, requireExtension: boolean): Promise<TaskOutcome> {
  const { state, reason, outputs, said } = read(response);
  const { progress, ledger } = handover;
  const reply = [...(said ? [said] : []), ...outputs].map(carriedBy<TaskReply>).findLast(Boolean);
  const isCompleted = state === "completed";
  const answered = reply ? String(reply.revision) : progress.revision;
  const [seq, wasCurrent] = [ledger.seq, answered === handover.revision];
  if (isCompleted && !reply && requireExtension) {
    await handover.note({ round: progress.round, ended: "rejected" });
    throw new RelianceError("unsupported", `${quote(progress.to)} declares ${URI}, but answered without a result.`);
  }
  const parts = outputs.flatMap((output) => output.parts);
  let repair: Repair | undefined;
  if (reply) repair = await ledger.merge(reply.result as TaskReply["result"], { prefix: `${handover.id}/` });
  else if (isCompleted) repair = await handover.recordAnswer(parts, said?.parts ?? []);
  // The delegate's own effects and rules join the slice once they are merged, and are no news to it.
  const revision = wasCurrent && ledger.seq <= seq + 1 ? handover.revision : answered;
  if (!state.endsWith("-required")) await handover.note({ round: progress.round, revision, ended: state });
  const answer = isCompleted ? handover.answer : undefined;
  return { state, answer, outdated: revision !== handover.revision, reason, repair, response };
}

/**
 * Hands a task to an A2A peer, sends it corrections while it works, and takes in what it returns.
 * Called again with the same id, it goes on with a task that is under way, or returns the answer that still stands.
 */
export async function sendTask(sender: Ledger, client: Client, given: SendOptions): Promise<TaskOutcome> {
  const ledger = sender.untracked();
  const { requireExtension, patienceMs, signal, ...terms } = parse(options, optionsOf("sendTask", given), "sendTask");
  const peer = new Peer(client, patienceMs, signal);
  const { card, isPartial } = await peer.card();
  await ledger.sync();
  const handover = new Handover(ledger, { ...terms, to: terms.to ?? card.name });
  // Only the extended card may declare it, and a task that was sent again without its key would be done twice.
  const isDeclared = card.capabilities?.extensions?.some(({ uri }) => uri === URI);
  const hasExtension = isDeclared || (isPartial && handover.wasOffered);
  if (requireExtension && !hasExtension)
    refuse(
      "unsupported",
      `The card of ${quote(card.name)} does not declare ${URI}, so it would get the rules only as text.`,
    );

  const obtain = async (): Promise<TaskOutcome> => {
    await handover.revive(hasExtension);
    const { progress, answer, revision } = handover;
    const stands = answer !== undefined && levelOf(answer.status) > 0 && !handover.isWithdrawn;
    if (progress.ended === "completed" && progress.revision === revision && stands)
      return { state: "completed", answer, outdated: false };
    // Subscribing keeps the view up with other writers' corrections.
    const unsubscribe = ledger.subscribe(() => {});
    const collected = followTask(handover, peer, hasExtension).then((response) =>
      collect(handover, response, requireExtension),
    );
    return collected.finally(unsubscribe);
  };
  const outcome = await obtain().catch(async (error: unknown) => {
    await handover.noteFailure(`No answer has come: ${messageOf(error)}`).catch(() => {});
    throw error;
  });
  const { state, reason, answer } = outcome;
  const failure = `The task's state is ${state}${reason ? `: ${reason}` : "."}`;
  await (state === "completed" ? ledger.noteOutcome(terms.id, undefined) : handover.noteFailure(failure));
  // A step that sends the task relies on the answer, and not on all that was read on the way.
  return answer ? { ...outcome, answer: sender.get(answer.id) } : outcome;
}
