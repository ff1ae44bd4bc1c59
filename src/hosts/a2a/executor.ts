import { randomUUID } from "node:crypto";
import { Role, Task, TaskStatus } from "@a2a-js/sdk";
import type { AgentExecutor, ExecutionEventBus, RequestContext } from "@a2a-js/sdk/server";
import * as z from "zod";
import * as field from "../../core/model/fields.js";
import { digest } from "../../core/model/json.js";
import { optionsOf, parse } from "../../core/model/parse.js";
import { MEMORY } from "../../core/platform/location.js";
import { type Gate, type Ledger, type OpenOptions, open, RelianceError } from "../../index.js";
import { artifactFor, carriedBy, type Offer, textOfParts, URI } from "./extension.js";
import { type TaskEnding, type TaskRequest, TaskRun, type Work } from "./run.js";

/** Where the tasks' ledgers are kept. The rest is passed to `open`. */
export interface ExecutorOptions extends Omit<OpenOptions, "name" | "actor" | "create"> {
  /** A SQLite file or a `postgres://` URL. Each task gets a ledger of its own there. */
  readonly location: string;
  /** Hears what the work threw, which the caller is not told. The default is `console.error`. */
  readonly onError?: (error: unknown) => void;
}

const settings = z.object({
  work: field.callable(),
  location: z
    .string()
    .min(1)
    .refine((location) => location !== MEMORY, {
      error: "expected a file or a postgres:// URL, since a ledger must outlast its task",
    }),
  onError: field.callable().optional(),
});

/** A run, and the A2A tasks that wait for it. There are several when a sender died before it noted the first. */
interface RunningTask {
  readonly run: TaskRun;
  readonly tasks: Map<string, { readonly contextId: string; readonly bus: ExecutionEventBus }>;
  readonly ended: Promise<void>;
}

function requestOf({ task, userMessage }: RequestContext): TaskRequest {
  const messages = (task?.history ?? [userMessage]).filter(({ role }) => role !== Role.ROLE_AGENT);
  return {
    offer: messages.map(carriedBy<Offer>).findLast(Boolean),
    texts: messages.filter((message) => !carriedBy(message)).map(({ parts }) => textOfParts(parts)),
    message: userMessage,
  };
}

/** A task keeps the ledger that it began with, and no caller can name another's. */
function ledgerNameOf({ task, taskId, context }: RequestContext, { offer }: TaskRequest): string {
  const kept = task && carriedBy<{ ledger: string }>(task)?.ledger;
  const work = typeof offer?.key === "string" ? ["handoff", offer.key] : ["task", taskId];
  return kept ?? `a2a-${digest([context.tenant ?? "", context.user?.userName ?? "", ...work]).slice(0, 32)}`;
}

function statusOf(state: TaskEnding["state"] | "working", text?: string): TaskStatus {
  const message = text && { messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
  const timestamp = new Date().toISOString();
  return TaskStatus.fromJSON({ state: `TASK_STATE_${state.toUpperCase()}`, timestamp, ...(message && { message }) });
}

/** Other errors' messages can hold a secret, and the caller is a stranger. */
function reasonFor({ state, error }: TaskEnding): string | undefined {
  if (error instanceof RelianceError && error.code !== "storage") return [error.problem, error.advice].join(" ").trim();
  return state === "failed" ? "The work failed with an error." : undefined;
}

function announce(tasks: RunningTask["tasks"], ending: TaskEnding): void {
  const { state, answer, reply } = ending;
  for (const [taskId, { contextId, bus }] of tasks) {
    const about = { taskId, contextId, metadata: undefined };
    if (reply || state === "completed") {
      const artifact = artifactFor(answer, reply);
      bus.publish({ kind: "artifactUpdate", data: { ...about, artifact, append: false, lastChunk: true } });
    }
    bus.publish({ kind: "statusUpdate", data: { ...about, status: statusOf(state, reasonFor(ending)) } });
  }
}

/** An executor for the SDK's request handler. It gives each task a ledger, and calls `work` in it. */
export function taskExecutor(work: Work, options: ExecutorOptions): AgentExecutor {
  parse(settings, { ...optionsOf("taskExecutor", options), work }, "taskExecutor");
  const { location, onError = console.error, gate = () => "accept", ...opening } = options;
  const running = new Map<string, RunningTask>();

  function openLedger(name: string, isOutdated: () => boolean): Promise<Ledger> {
    const guarded: Gate = async (command, actor) => {
      const verdict = await gate(command, actor);
      // Work that is known to be outdated may finish its thought, but must not act on it.
      return command.op === "intend" && isOutdated() ? "refuse" : verdict;
    };
    return open(location, { ...opening, name, actor: { name: "sender", authority: "user" }, gate: guarded });
  }

  function start(name: string, request: TaskRequest): RunningTask {
    const run = new TaskRun(work, (isOutdated) => openLedger(name, isOutdated), request);
    const tasks: RunningTask["tasks"] = new Map();
    const ended = run.finish((ending) => {
      running.delete(name);
      announce(tasks, ending);
      if (ending.state === "failed") queueMicrotask(() => onError(ending.error));
    });
    running.set(name, { run, tasks, ended });
    return { run, tasks, ended };
  }

  return {
    async execute(call, bus) {
      const { taskId, contextId, context } = call;
      if (context.requestedExtensions?.includes(URI)) context.addActivatedExtension(URI);
      const request = requestOf(call);
      const name = ledgerNameOf(call, request);
      const { run, tasks, ended } = running.get(name) ?? start(name, request);
      const status = statusOf("working");
      if (tasks.has(taskId))
        bus.publish({ kind: "statusUpdate", data: { taskId, contextId, status, metadata: undefined } });
      else {
        const task = Task.fromJSON({ id: taskId, contextId, metadata: { [URI]: { ledger: name } } });
        bus.publish({ kind: "task", data: { ...task, status } });
      }
      tasks.set(taskId, { contextId, bus });
      run.correct(request);
      // The SDK closes a task's events when any call for it returns, a correction's too.
      await ended;
    },

    async cancelTask(taskId) {
      for (const { run, tasks } of running.values()) if (tasks.has(taskId)) run.cancel();
    },
  };
}
