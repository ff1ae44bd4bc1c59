import { addIfNew, appendTo } from "../model/collections.js";
import type { Command, Recording } from "../model/commands.js";
import { defined, type Json } from "../model/json.js";
import { type Action, actionOf, type IsEffect } from "./calls/action.js";
import { idsOf } from "./ids.js";
import { inferCall, inferReply, type Suggestion, suggestion } from "./inference/infer.js";
import { Memory } from "./inference/memory.js";
import { Standing } from "./inference/standing.js";
import { type Compaction, Instructions } from "./instructions.js";
import { fieldsOf } from "./loose.js";
import { excerpt, ifCut, shortInput } from "./text/excerpt.js";
import type { Call, Message, Result, Speaker, Step, Transcript } from "./transcript.js";

/** The commands that record a run, and what its compactions lost. */
export interface Extraction {
  readonly commands: Command[];
  readonly compactions: Compaction[];
}

interface OpenCall {
  readonly id: string;
  readonly action: Action;
  readonly reliesOn: readonly Suggestion[];
  /** Where its command is, so that the phase can be filled in. */
  readonly position: number;
  /** The last thing that the run it delegated to said. */
  answerId?: string;
}

interface Thread {
  readonly memory: Memory;
  /** By call id, latest last. */
  readonly open: Map<string, OpenCall[]>;
  delegatedBy?: OpenCall;
}

const LONGEST_RESULT = 2000;
const LONGEST_MESSAGE = 8000;
const LONGEST_LINE = 200;
const AUTHORITY = {
  user: "user",
  agent: "agent",
  delegator: "agent",
  summary: "agent",
  host: "tool",
} as const satisfies Record<Speaker, string>;

/** Walks a transcript once, and writes down each step with what it relies on. */
class Recorder implements Extraction {
  readonly commands: Command[] = [];
  readonly compactions: Compaction[] = [];
  readonly #standing = new Standing();
  readonly #instructions = new Instructions(this.#standing);
  readonly #threads = new Map<string | undefined, Thread>();
  /** The calls that gave each prompt, to be found by the runs that they started. */
  readonly #delegations = new Map<string, OpenCall>();
  readonly #sought: ReadonlySet<string>;

  constructor(sought: ReadonlySet<string>) {
    this.#sought = sought;
  }

  message(step: Message, id: string, isAside: boolean): void {
    const { speaker, text, source } = step;
    const thread = this.#threadOf(step);
    if (speaker === "agent") thread.memory.agentSaid(text);
    // Words that come with a call only announce it.
    if (speaker === "agent" && isAside) return;
    if (speaker === "agent" && thread.delegatedBy) thread.delegatedBy.answerId = id;
    if (speaker === "delegator") thread.delegatedBy = this.#delegations.get(text) ?? thread.delegatedBy;
    this.#record(id, step, {
      kind: speaker === "agent" ? "artifact" : "observation",
      text: excerpt(text, LONGEST_MESSAGE),
      data: { speaker, ...ifCut(text, LONGEST_MESSAGE) },
      authority: AUTHORITY[speaker],
      reliesOn: this.#groundsOf(speaker, thread),
      source,
    });
    if (speaker === "user" || speaker === "delegator") thread.memory.userSaid(id, text);
    if (speaker === "host" || speaker === "summary") thread.memory.wasShown(id, text);
    if (speaker === "user") for (const command of this.#instructions.statedIn(step, id)) this.commands.push(command);
    if (speaker === "summary" && step.thread === undefined) this.compactions.push(this.#instructions.lostIn(step));
  }

  call(step: Call, id: string, action: Action): void {
    const { memory, open } = this.#threadOf(step);
    const reliesOn = this.#standing.bind(inferCall(action, memory), action);
    const call = { id, action, reliesOn, position: this.commands.length };
    appendTo(open, step.callId, call);
    const { prompt } = fieldsOf(step.input);
    if (typeof prompt === "string") this.#delegations.set(prompt.trim(), call);
    const input = shortInput(step.input);
    const text = excerpt(`${step.name} ${JSON.stringify(input)}`, LONGEST_LINE);
    const tool = excerpt(step.name, LONGEST_LINE);
    if (action.nature === "effect")
      this.#record(id, step, { kind: "effect", text, data: { tool }, input, phase: "in-doubt", reliesOn });
    else
      this.#record(id, step, {
        kind: action.nature === "delegation" ? "handoff" : "decision",
        text,
        data: { tool, input },
        reliesOn,
      });
  }

  result(step: Result, id: string): void {
    const { text, outcome, source } = step;
    const { memory, open } = this.#threadOf(step);
    const call = outcome === "running" ? open.get(step.callId)?.at(-1) : open.get(step.callId)?.pop();
    const isEffect = call?.action.nature === "effect";
    if (isEffect && outcome !== "running") {
      const ending = defined({ phase: outcome, error: outcome === "failed" ? excerpt(text, LONGEST_LINE) : undefined });
      this.commands[call.position] = { ...(this.commands[call.position] as Recording), ...ending };
      // The record is a repeat, and does nothing, where a shorter copy of this transcript left the effect in doubt.
      this.commands.push({ op: "settle", id: call.id, ...ending, source });
    }
    const data: Json = defined({
      ...(call && { tool: excerpt(call.action.name, LONGEST_LINE) }),
      ...(outcome === "failed" && { failed: true }),
      ...ifCut(text, LONGEST_RESULT),
    });
    // A failed effect is out, but its error is a fact. So the error rests on what the attempt rested on.
    const own = call ? [suggestion(call.id, "result", "it is what this call returned")] : [];
    const answer = call?.answerId ? [suggestion(call.answerId, "delegation", "it is the delegated run's answer")] : [];
    const reliesOn = isEffect && outcome !== "done" ? call.reliesOn : [...own, ...answer];
    this.#record(id, step, {
      kind: "observation",
      text: excerpt(text, LONGEST_RESULT),
      data,
      authority: "tool",
      reliesOn,
    });
    if (call) memory.returned(id, call.action, text, outcome === "failed");
    else memory.wasShown(id, text);
  }

  #groundsOf(speaker: Speaker, { memory, delegatedBy }: Thread): Suggestion[] {
    if (speaker === "agent") return this.#standing.bind(inferReply(memory));
    return speaker === "delegator" && delegatedBy
      ? [suggestion(delegatedBy.id, "delegation", "it is the prompt that this call gave")]
      : [];
  }

  #record(id: string, { source }: Step, fields: Omit<Recording, "op">): void {
    this.commands.push({ op: "record", id, ...fields, source });
  }

  #threadOf({ thread: name }: Step): Thread {
    const thread = this.#threads.get(name) ?? { memory: new Memory(this.#sought), open: new Map() };
    this.#threads.set(name, thread);
    return thread;
  }
}

export function record(transcript: Transcript, isEffect?: IsEffect): Extraction {
  const { steps } = transcript;
  const ids = idsOf(transcript);
  const actions = steps.map((step) => (step.type === "call" ? actionOf(step, isEffect) : undefined));
  const recorder = new Recorder(
    new Set(actions.flatMap((action) => action?.values.flatMap((value) => value.keys) ?? [])),
  );
  const seen = new Set<string>();
  steps.forEach((step, at) => {
    // Hosts sometimes write a line twice.
    if (!addIfNew(seen, ids[at])) return;
    if (step.type === "call") recorder.call(step, ids[at], actions[at] as Action);
    else if (step.type === "result") recorder.result(step, ids[at]);
    else recorder.message(step, ids[at], steps[at + 1]?.type === "call" && steps[at + 1].source === step.source);
  });
  return { commands: recorder.commands, compactions: recorder.compactions };
}
