import { appendTo, getOrMake } from "../core/model/collections.js";
import type { Recording } from "../core/model/commands.js";
import { defined, digest } from "../core/model/json.js";
import { maskCredentials, maskCredentialsIn } from "../core/platform/credentials.js";
import { type Action, type CallReader, isBookkeeping } from "./action.js";
import { inferCall, inferReply, type Suggestion, suggestion } from "./inference/infer.js";
import { RecentPast } from "./inference/memory.js";
import { type EarlierItem, recall } from "./inference/recall.js";
import { RecentRules } from "./inference/recent-rules.js";
import { fieldsOf } from "./loose.js";
import type { Call, Ending, Message, Place, Result, Speaker } from "./steps.js";
import { excerpt, shortInput } from "./text/excerpt.js";
import { SoughtKeys } from "./text/mentions.js";
import { citedIn, type Value } from "./text/values.js";

/** The command that records one step. */
export type StepRecord = Omit<Recording, "reliesOn"> & {
  readonly id: string;
  readonly text: string;
  readonly data: Readonly<Record<string, unknown>>;
  readonly reliesOn: readonly Suggestion[];
};

/** A step, less what its method's name says. One that is recorded as it happens may have no source. */
type Given<Step extends Place> = Omit<Step, "type" | "source"> & { readonly source?: string };

export interface RecorderOptions {
  readonly calls: CallReader;
  readonly session?: string;
  /** Messages and results are marked as read by no model. */
  readonly isUnread?: boolean;
  /** The keys of the values that calls will carry. No others are traced. */
  readonly sought?: SoughtKeys;
  /** What the agent saw before the first step, oldest first. */
  readonly earlier?: Iterable<EarlierItem>;
  /** Less is kept of a result where a file holds the rest. */
  readonly longestResult?: number;
}

interface OpenCall {
  readonly id: string;
  readonly action: Action;
  /** The same without its credentials. Evidence quotes from the memory, so only masked text goes there. */
  readonly masked: Action;
  readonly reliesOn: readonly Suggestion[];
  /** The last thing that the run it delegated to said. */
  answerId?: string;
}

interface Thread {
  readonly memory: RecentPast;
  /** By call id, latest last. */
  readonly open: Map<string, OpenCall[]>;
  delegatedBy?: OpenCall;
  /** The names in the words that came with the latest calls. */
  aside?: { readonly source?: string; readonly cited: readonly Value[] };
}

/** What the user and the agent said is kept whole, up to what a ledger takes, since a judge must read all of it. */
export const LONGEST = { said: 4_000_000, formerly: 100_000, shown: 8000, result: 4000, line: 200 } as const;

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
  readonly standing = new RecentRules();
  readonly #threads = new Map<string | undefined, Thread>();
  /** The calls that gave each prompt, to be found by the runs that they started. */
  readonly #delegations = new Map<string, OpenCall>();
  /** A run that has a file of its own comes straight after the call that started it. */
  #latest?: { readonly callId: string; readonly call: OpenCall };
  readonly #options: RecorderOptions;

  constructor(options: RecorderOptions) {
    this.#options = options;
    recall(options.earlier ?? [], this.#threadOf({}).memory, this.standing, options.calls);
  }

  /** Notes that a correction or a newer answer has overtaken these. */
  outdate(ids: readonly string[]): void {
    this.#threadOf({}).memory.outdate(ids);
  }

  /** Words that come with a call mostly announce it, so no edges are guessed for them. They are work all the same. */
  aside(id: string, given: Given<Message>): StepRecord {
    const step = { ...given, text: maskCredentials(given.text) };
    const thread = this.#threadOf(step);
    thread.memory.agentSaid(step.text, { isAside: true });
    thread.aside = { source: step.source, cited: citedIn(step.text) };
    return this.#said(id, step, []);
  }

  message(id: string, given: Given<Message>): StepRecord {
    const step = { ...given, text: maskCredentials(given.text) };
    const { speaker, text } = step;
    const thread = this.#threadOf(step);
    if (speaker === "agent") thread.memory.agentSaid(text);
    if (speaker === "agent" && thread.delegatedBy) thread.delegatedBy.answerId = id;
    if (step.givenBy && step.givenBy === this.#latest?.callId) thread.delegatedBy ??= this.#latest.call;
    else if (speaker === "delegator") thread.delegatedBy = this.#delegations.get(given.text) ?? thread.delegatedBy;
    const item = this.#said(id, step, this.#groundsOf(speaker, thread));
    if (speaker === "user" || speaker === "delegator") thread.memory.userSaid(id, text, { isLogged: true });
    if (speaker === "host" || speaker === "summary") thread.memory.wasShown(id, text);
    return item;
  }

  /** An effect is in doubt until its result comes. */
  call(id: string, step: Given<Omit<Call, "name" | "input">>, action: Action): StepRecord {
    const { memory, open, aside } = this.#threadOf(step);
    const masked = this.#masked(action);
    const members = inferCall(masked, memory, aside?.source === step.source ? aside?.cited : []);
    const call = { id, action, masked, reliesOn: this.standing.bind(members, masked) };
    appendTo(open, step.callId, call);
    this.#latest = { callId: step.callId, call };
    const { prompt } = fieldsOf(action.input);
    if (typeof prompt === "string") this.#delegations.set(prompt.trim(), call);
    const [tool, input] = [excerpt(action.name, LONGEST.line), shortInput(masked.input)];
    const form: Pick<StepRecord, "kind" | "data" | "input" | "phase"> =
      action.nature === "effect"
        ? { kind: "effect", data: { tool }, input, phase: "in-doubt" }
        : { kind: action.nature === "delegation" ? "handoff" : "decision", data: { tool, input } };
    return defined({
      op: "record",
      id,
      ...form,
      title: this.#options.calls.titleOf(masked),
      text: excerpt(`${action.name} ${JSON.stringify(input)}`, LONGEST.line),
      reliesOn: isBookkeeping(action) ? [] : call.reliesOn,
      session: this.#options.session,
      underRules: !isBookkeeping(action) || undefined,
      source: step.source,
    });
  }

  /** The call that a result is for. */
  callOf(step: Given<Result>): Pick<OpenCall, "id" | "action"> | undefined {
    return this.#threadOf(step).open.get(step.callId)?.at(-1);
  }

  /** `doesCallHold` is false for an effect that is not done. */
  result(id: string, step: Given<Result>, doesCallHold: boolean): StepRecord {
    const [text, { outcome, source }] = [maskCredentials(step.text), step];
    const { memory, open } = this.#threadOf(step);
    const call = outcome === "running" ? open.get(step.callId)?.at(-1) : open.get(step.callId)?.pop();
    if (call) memory.returned(id, call.masked, text, outcome === "failed");
    else memory.wasShown(id, text);
    const reliesOn = call ? groundsOfResult(call, doesCallHold) : [];
    return Object.assign(this.#observed(id, call?.masked, step, text), { reliesOn, source });
  }

  /** A result's item, with no edges. */
  resultOf(id: string, action: Action | undefined, ending: Ending): StepRecord {
    return this.#observed(id, action && this.#masked(action), ending, maskCredentials(ending.text));
  }

  /** `action` and `text` are masked. */
  #observed(id: string, action: Action | undefined, ending: Ending, text: string): StepRecord {
    const { outcome } = ending;
    const { calls, session, isUnread, longestResult = LONGEST.result } = this.#options;
    const isCut = text.length > longestResult;
    return defined({
      op: "record",
      id,
      kind: "observation",
      title: action && calls.titleOfResult(action, { ...ending, text }),
      text: excerpt(text, longestResult),
      data: defined({
        tool: action && excerpt(action.name, LONGEST.line),
        failed: outcome === "failed" || undefined,
        length: isCut ? text.length : undefined,
        digest: isCut || text !== ending.text ? digest(ending.text) : undefined,
      }),
      authority: "tool",
      reliesOn: [],
      session,
      unread: (isUnread && action && outcome === "done" && !isBookkeeping(action)) || undefined,
    });
  }

  /** Credentials are masked before anything is cut, or half of one would stay. */
  #masked(action: Action): Action {
    const input = maskCredentialsIn(action.input);
    const isEffect = (): boolean => action.nature === "effect";
    return input === action.input ? action : this.#options.calls.actionOf({ name: action.name, input }, isEffect);
  }

  #said(id: string, step: Given<Message>, reliesOn: readonly Suggestion[]): StepRecord {
    const { text, speaker, source } = step;
    const longest = speaker === "user" || speaker === "agent" ? LONGEST.said : LONGEST.shown;
    return defined({
      op: "record",
      id,
      kind: speaker === "agent" ? "artifact" : "observation",
      text: excerpt(text, longest),
      data: text.length > longest ? { speaker, length: text.length, digest: digest(text) } : { speaker },
      authority: AUTHORITY[speaker],
      reliesOn,
      session: speaker === "host" ? undefined : this.#options.session,
      underRules: speaker === "agent" || undefined,
      unread: (speaker === "user" && this.#options.isUnread) || undefined,
      source,
    });
  }

  #groundsOf(speaker: Speaker, { memory, delegatedBy }: Thread): Suggestion[] {
    if (speaker === "agent") return this.standing.bind(inferReply(memory));
    return speaker === "delegator" && delegatedBy
      ? [suggestion(delegatedBy.id, "delegation", "it is the prompt that this call gave")]
      : [];
  }

  #threadOf({ thread: name }: Pick<Place, "thread">): Thread {
    return getOrMake(this.#threads, name, () => ({
      memory: new RecentPast(this.#options.sought ?? new SoughtKeys([])),
      open: new Map(),
    }));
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
