import { appendTo } from "../core/model/collections.js";
import type { Command, Recording } from "../core/model/commands.js";
import { defined } from "../core/model/json.js";
import { type Action, isBookkeeping } from "./calls/action.js";
import { phaseAfter } from "./calls/outcome.js";
import { titleOf, titleOfResult } from "./calls/title.js";
import { LoggedCorrections } from "./corrections/logged.js";
import { inferCall, inferReply, type Suggestion, suggestion } from "./inference/infer.js";
import { Memory } from "./inference/memory.js";
import { type EarlierItem, recall } from "./inference/recall.js";
import { Standing } from "./inference/standing.js";
import { type Compaction, Instructions } from "./instructions.js";
import { fieldsOf } from "./loose.js";
import { excerpt, ifCut, shortInput } from "./text/excerpt.js";
import { citedIn, type Value } from "./text/values.js";
import type { Call, Message, Place, Result, Speaker } from "./transcript.js";

/** The command that records one step. */
export type StepRecord = Omit<Recording, "reliesOn"> & {
  readonly id: string;
  readonly text: string;
  readonly data: Readonly<Record<string, unknown>>;
  readonly reliesOn: readonly Suggestion[];
};

/** A result's own item, and the command that settles the effect which it ends. */
export interface Recorded {
  readonly item: StepRecord;
  readonly settle?: Extract<Command, { op: "settle" }>;
}

/** A step, less what its method's name says. One that is recorded as it happens may have no source. */
type Given<Step extends Place> = Omit<Step, "type" | "source"> & { readonly source?: string };

export interface RecorderOptions {
  /** The keys of the values that calls will carry. No others are traced. */
  readonly sought?: ReadonlySet<string>;
  /** What the agent saw before the first step, oldest first. */
  readonly earlier?: Iterable<EarlierItem>;
  /** The ids of those among `earlier` that a correction or a newer answer has overtaken. */
  readonly outdated?: readonly string[];
  /** The steps are happening now, and are not read from a file. */
  readonly isLive?: boolean;
}

interface OpenCall {
  readonly id: string;
  readonly action: Action;
  readonly reliesOn: readonly Suggestion[];
  readonly irreversible?: readonly string[];
  /** The last thing that the run it delegated to said. */
  answerId?: string;
}

interface Thread {
  readonly memory: Memory;
  /** By call id, latest last. */
  readonly open: Map<string, OpenCall[]>;
  delegatedBy?: OpenCall;
  /** The names in the words that came with the latest calls. */
  aside?: { readonly source?: string; readonly cited: readonly Value[] };
}

/** More is kept of a live step, since no file holds the rest. */
export const LONGEST = {
  live: { message: 100_000, result: 4000 },
  logged: { message: 8000, result: 2000 },
  line: 200,
} as const;

const AUTHORITY = {
  user: "user",
  agent: "agent",
  delegator: "agent",
  summary: "agent",
  host: "tool",
} as const satisfies Record<Speaker, string>;

/**
 * Turns what an agent did into items, one step at a time, each with what it relies on. It touches no ledger. A
 * transcript is fed to one from the top; a live session makes one for each step, from what the ledger holds.
 */
export class Recorder {
  readonly compactions: Compaction[] = [];
  readonly #standing = new Standing();
  readonly instructions = new Instructions(this.#standing);
  readonly corrections: LoggedCorrections;
  readonly #threads = new Map<string | undefined, Thread>();
  /** The calls that gave each prompt, to be found by the runs that they started. */
  readonly #delegations = new Map<string, OpenCall>();
  /** A run that has a file of its own comes straight after the call that started it. */
  #latest?: { readonly callId: string; readonly call: OpenCall };
  readonly #sought: ReadonlySet<string>;
  readonly #longest: (typeof LONGEST)["live" | "logged"];

  constructor({ sought = new Set(), earlier = [], outdated = [], isLive = false }: RecorderOptions) {
    this.#sought = sought;
    this.#longest = isLive ? LONGEST.live : LONGEST.logged;
    const { memory } = this.#threadOf({});
    recall(earlier, memory, this.#standing);
    memory.outdate(outdated);
    this.corrections = new LoggedCorrections(memory, this.#standing, this.instructions);
  }

  /** Words that come with a call only announce it, and make no item. */
  aside(step: Given<Message>): void {
    const thread = this.#threadOf(step);
    thread.memory.agentSaid(step.text);
    thread.aside = { source: step.source, cited: citedIn(step.text) };
  }

  message(id: string, step: Given<Message>): StepRecord {
    const { speaker, text, source } = step;
    const thread = this.#threadOf(step);
    if (speaker === "agent") thread.memory.agentSaid(text);
    if (speaker === "agent" && thread.delegatedBy) thread.delegatedBy.answerId = id;
    if (step.givenBy && step.givenBy === this.#latest?.callId) thread.delegatedBy ??= this.#latest.call;
    else if (speaker === "delegator") thread.delegatedBy = this.#delegations.get(text) ?? thread.delegatedBy;
    const item: StepRecord = {
      op: "record",
      id,
      kind: speaker === "agent" ? "artifact" : "observation",
      text: excerpt(text, this.#longest.message),
      data: { speaker, ...ifCut(text, this.#longest.message) },
      authority: AUTHORITY[speaker],
      reliesOn: this.#groundsOf(speaker, thread),
      source,
    };
    if (speaker === "user" || speaker === "delegator") thread.memory.userSaid(id, text, source);
    if (speaker === "host" || speaker === "summary") thread.memory.wasShown(id, text);
    const said = { text, source: source ?? id };
    if (speaker === "summary" && step.thread === undefined) this.compactions.push(this.instructions.lostIn(said));
    return item;
  }

  /** An effect is in doubt until its result comes. `irreversible` replaces the default list. */
  call(
    id: string,
    step: Given<Omit<Call, "name" | "input">>,
    action: Action,
    irreversible?: readonly string[],
  ): StepRecord {
    const { memory, open, aside } = this.#threadOf(step);
    const members = inferCall(action, memory, aside?.source === step.source ? aside?.cited : []);
    const call = { id, action, irreversible, reliesOn: this.#standing.bind(members, action) };
    appendTo(open, step.callId, call);
    this.#latest = { callId: step.callId, call };
    memory.called(id, action, call.reliesOn);
    const { prompt } = fieldsOf(action.input);
    if (typeof prompt === "string") this.#delegations.set(prompt.trim(), call);
    const [tool, input] = [excerpt(action.name, LONGEST.line), shortInput(action.input)];
    const form: Pick<StepRecord, "kind" | "data" | "input" | "phase"> =
      action.nature === "effect"
        ? { kind: "effect", data: { tool }, input, phase: "in-doubt" }
        : { kind: action.nature === "delegation" ? "handoff" : "decision", data: { tool, input } };
    return {
      op: "record",
      id,
      ...form,
      title: titleOf(action),
      text: excerpt(`${action.name} ${JSON.stringify(input)}`, LONGEST.line),
      reliesOn: isBookkeeping(action) ? [] : call.reliesOn,
      source: step.source,
    };
  }

  result(id: string, step: Given<Result>): Recorded {
    const { text, outcome, source } = step;
    const { memory, open } = this.#threadOf(step);
    const call = outcome === "running" ? open.get(step.callId)?.at(-1) : open.get(step.callId)?.pop();
    const phase = call?.action.nature === "effect" ? phaseAfter(call.action, step, call.irreversible) : undefined;
    const item: StepRecord = {
      op: "record",
      id,
      kind: "observation",
      ...(call && { title: titleOfResult(call.action, step) }),
      text: excerpt(text, this.#longest.result),
      data: {
        ...(call && { tool: excerpt(call.action.name, LONGEST.line) }),
        ...(outcome === "failed" && { failed: true }),
        ...ifCut(text, this.#longest.result),
      },
      authority: "tool",
      reliesOn: call ? groundsOfResult(call, phase === undefined || phase === "done") : [],
      source,
    };
    if (call) memory.returned(id, call.action, text, outcome === "failed", call.id);
    else memory.wasShown(id, text);
    if (!call || !phase || phase === "in-doubt") return { item };
    const error = phase === "failed" ? excerpt(text, LONGEST.line) : undefined;
    return { item, settle: defined({ op: "settle", id: call.id, phase, error, source }) };
  }

  #groundsOf(speaker: Speaker, { memory, delegatedBy }: Thread): Suggestion[] {
    if (speaker === "agent") return this.#standing.bind(inferReply(memory));
    return speaker === "delegator" && delegatedBy
      ? [suggestion(delegatedBy.id, "delegation", "it is the prompt that this call gave")]
      : [];
  }

  #threadOf({ thread: name }: Pick<Place, "thread">): Thread {
    const thread = this.#threads.get(name) ?? { memory: new Memory(this.#sought), open: new Map() };
    this.#threads.set(name, thread);
    return thread;
  }
}

function groundsOfResult({ id, action, reliesOn, answerId }: OpenCall, doesCallHold: boolean): readonly Suggestion[] {
  // A failed effect is out, but its error is a fact. So the error rests on what the attempt rested on.
  if (!doesCallHold) return reliesOn;
  const answer = answerId ? [suggestion(answerId, "delegation", "it is the delegated run's answer")] : [];
  // A poll is never redone, but what it brings back is only as good as the work that it asked about.
  const polled = action.nature === "poll" ? reliesOn.filter(({ inferred }) => inferred.rule === "value") : [];
  return [suggestion(id, "result", "it is what this call returned"), ...answer, ...polled];
}
