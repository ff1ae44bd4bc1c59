import { Message, type Task, TaskState } from "@a2a-js/sdk";
import { A2AError } from "@a2a-js/sdk/errors";
import { hasCode, messageOf, RelianceError } from "../../core/model/errors.js";
import { quote } from "../../core/model/wording.js";
import { requestFor } from "./extension.js";
import type { Handover } from "./handover.js";
import type { Peer } from "./peer.js";

const TICK_MS = 50;
const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 1000;
const FIRST_REMINDER_MS = 30_000;
/** Past this, it is likelier that the peer keeps no tasks, or that this one kills it. */
const MOST_LOSSES = 5;

/** What a peer has to show. Nothing, if it has lost the task. */
export type PeerResponse = Task | Message | undefined;

export const isBareMessage = (response: Task | Message): response is Message => "messageId" in response;

function isUnderWay(response: PeerResponse): response is Task {
  if (response === undefined || isBareMessage(response)) return false;
  const { TASK_STATE_UNSPECIFIED, TASK_STATE_SUBMITTED, TASK_STATE_WORKING } = TaskState;
  return [undefined, TASK_STATE_UNSPECIFIED, TASK_STATE_SUBMITTED, TASK_STATE_WORKING].includes(response.status?.state);
}

/** A peer without the extension cannot know a task that it has had before, so sending is an effect, and happens at most once. */
async function sendPlainly(handover: Handover, peer: Peer, round: number): Promise<PeerResponse> {
  const { slice, revision, grounds } = await handover.renew();
  let fresh: Task | undefined;
  const run = async (): Promise<{ taskId?: string; message?: unknown } | undefined> => {
    await handover.note({ round, revision, grounds });
    const response = await peer.sendOnce(requestFor(slice));
    if (isBareMessage(response)) return { message: Message.toJSON(response) };
    fresh = response;
    return { taskId: response.id };
  };
  const sending = {
    id: handover.sendingId(round),
    text: `Send the task to ${handover.progress.to}.`,
    reliesOn: [],
    run,
  };
  const sent = await peer
    .untilTaken(() => handover.ledger.effect(sending))
    .catch((cause: unknown) => {
      if (peer.isAborted || handover.ledger.get(sending.id)?.phase !== "in-doubt") throw cause;
      const reason = hasCode(cause, "in-doubt") ? "." : `: ${messageOf(cause)}`;
      const advice = `Find out whether it did. Settle ${quote(sending.id)} as failed to send again, or as done with the result { taskId } to follow that task.`;
      throw new RelianceError("in-doubt", `The peer may have taken the task${reason.replace(/\.?$/, ".")}`, {
        advice,
        cause,
      });
    });
  if (sent?.taskId === undefined) return sent?.message ? Message.fromJSON(sent.message) : undefined;
  await handover.note({ ...handover.progress, taskId: sent.taskId });
  return fresh ?? peer.task(sent.taskId);
}

/** Takes a handoff's task as far as it goes: begins it or finds it again, and keeps the delegate told. */
export async function followTask(handover: Handover, peer: Peer, hasExtension: boolean): Promise<PeerResponse> {
  /** What the delegate was last told by this process. */
  let told: { revision: string; outages: number } | undefined;
  let [reminderMs, remindAtMs] = [FIRST_REMINDER_MS, Date.now() + FIRST_REMINDER_MS];
  let hasCanceled = false;

  async function offer(taskId?: string) {
    const { slice, revision, grounds } = await handover.renew();
    const message = requestFor(slice, taskId, { key: await handover.key(), revision, slice });
    const response = await peer.offer(message).catch(async (error: unknown) => {
      // A task that has just ended takes no more messages. What it answered arrives on its old grounds.
      if (!taskId || !(error instanceof A2AError) || isUnderWay(await peer.task(taskId))) throw error;
      return undefined;
    });
    told = { revision, outages: peer.outages };
    return { response, revision, grounds };
  }

  async function begin(): Promise<PeerResponse> {
    const { ended, round: last } = handover.progress;
    const round = ended || last === 0 ? last + 1 : last;
    if (!hasExtension) return sendPlainly(handover, peer, round);
    const { response, ...sent } = await offer();
    await handover.note({ round, ...sent, taskId: response && !isBareMessage(response) ? response.id : undefined });
    return response;
  }

  /** A peer that restarts may still list the task as working, while nothing works on it. A reminder starts it again. */
  function hasNews(): boolean {
    if (handover.isWithdrawn) return !hasCanceled;
    return (
      hasExtension &&
      (told?.outages !== peer.outages || Date.now() >= remindAtMs || told.revision !== handover.revision)
    );
  }

  function tell(taskId: string): Promise<unknown> {
    if (handover.isWithdrawn) {
      hasCanceled = true;
      return peer.cancel(taskId);
    }
    // Each reminder stays in the task's history, so they grow rarer.
    if (Date.now() >= remindAtMs) [reminderMs, remindAtMs] = [2 * reminderMs, Date.now() + 2 * reminderMs];
    return offer(taskId);
  }

  const { taskId, ended } = handover.progress;
  let response = taskId === undefined || ended ? await begin() : await peer.task(taskId);
  for (let pollMs = FIRST_POLL_MS, losses = 0; ; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
    // The key leads a new task to the ledger of the lost one, so nothing is done twice.
    if (!response && hasExtension && !handover.isWithdrawn && losses++ < MOST_LOSSES) response = await begin();
    if (!isUnderWay(response)) return response;
    if (hasNews()) await tell(response.id);
    for (let waitedMs = 0; waitedMs === 0 || (waitedMs < pollMs && !hasNews()); waitedMs += TICK_MS)
      await peer.pause(Math.min(pollMs, TICK_MS));
    response = await peer.task(response.id);
  }
}
