import { randomUUID } from "node:crypto";
import * as z from "zod";
import { outranks } from "../../core/model/authority.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { messageOf, refuse } from "../../core/model/errors.js";
import { didYouMean, quote } from "../../core/model/wording.js";
import { maskCredentials, maskCredentialsIn } from "../../core/platform/credentials.js";
import { servedSession } from "../../core/platform/served.js";
import type { Ledger } from "../../index.js";
import { Conversation } from "../chat/conversation.js";
import { numberOf } from "../chat/messages.js";
import { CHAT_TOOLS, type ChatTool } from "../chat/tools.js";
import type { Turn } from "../chat/turn.js";
import type { Suggestion } from "../inference/infer.js";
import { Hearing, type Judge } from "../judge/judge.js";
import { LiveSession, type RunSession } from "../live.js";
import { RunNames, shortDigest } from "../names.js";
import { flagsIsError } from "../outcome.js";
import { Reader } from "../reader.js";
import { type Handles, handlesOf } from "../session.js";
import { briefFor } from "./brief.js";
import { EffectCalls, type PositionsByTool } from "./calls.js";
import { type Framework, isEffectIn, type RunContext, type StartedCall } from "./context.js";
import { asDelegate, current, type Delegation } from "./current.js";
import { handOff, noteReturned } from "./delegation.js";
import { type ExecuteTool, performEffect } from "./effects.js";
import { eraseTraces, isForgotten } from "./forgotten.js";
import { type CheckedOptions, parseOptions } from "./options.js";
import {
  asSent,
  asText,
  type Incoming,
  isPlaceShownBy,
  lastStepIn,
  type ModelInput,
  type ModelReply,
  piecesIn,
  type RequestedCall,
  userMessagesIn,
} from "./request.js";
import { giveUpOnUnshown, UnshownCalls } from "./unshown.js";

/** Where a run stood when its model gave a reply. A framework that may drop earlier messages keeps it on that reply. */
export interface RunMark {
  readonly seen: number;
  readonly positions: PositionsByTool;
}

/** `fromEnd` counts the message that carries it, and those after. */
export type FoundMark = RunMark & { readonly fromEnd: number };

export interface CallCircumstances {
  /** What the model gets of an output. By default only the messages of the next model call can tell. */
  readonly shown?: (output: unknown) => unknown;
  /** Tells the model's replies apart, for a framework that runs tools without asking for a brief. */
  readonly reply?: unknown;
  /** The request's messages, for the same case. */
  readonly messages?: () => readonly Incoming[];
  /** Aborts when the framework stops waiting. */
  readonly signal?: AbortSignal;
}

/** By call: the position of the brief on which the model asked for it, and the number of the user's message. */
const ASKED = new BookmarkFamily("asked:", () => z.object({ seen: z.number(), message: z.number().optional() }));

const RECENT_MESSAGES = 200;

/** One request's part in a piece of work. It knows no framework, and all that outlasts it is in the ledger. */
export class Exchange {
  /** The tools that the model gets beside its own. */
  readonly tools: readonly ChatTool[];
  readonly #handles: Handles;
  readonly #tracked: Ledger;
  #options: CheckedOptions;
  readonly #framework: Framework;
  /** The name of the work, unless each of a chat's messages names its own. */
  readonly #run?: string;
  readonly #unshown = new UnshownCalls();
  /** The handoffs that last until the turn ends. */
  readonly #handoffs: Suggestion[] = [];
  /** A turn inside a tool, where the user's role holds what one agent says to another. */
  #isDelegate = false;
  #work?: { readonly session: RunSession; readonly calls: EffectCalls; readonly turn?: Turn };
  /** What the model has of the user's words, once it has been given any messages, and the last of them. */
  #input?: Pick<ModelInput, "says"> & { readonly last?: string };
  #hearing?: Hearing;
  /** The latest `hear` or `resume`, which calls and refusals may overtake. */
  #heard?: Promise<void>;
  #seen: number;
  #hasBriefed = false;
  #reply?: unknown;

  constructor(ledger: Ledger, options: unknown, framework: Framework) {
    this.#handles = handlesOf(ledger);
    this.#tracked = ledger.as(this.#handles.agent.actor);
    this.#options = parseOptions(options, "thread" in framework);
    this.#framework = framework;
    this.#seen = ledger.seq;
    const { run, conversation, judge } = this.#options;
    this.#run = [run, framework.thread].filter((part) => part !== undefined).join("/") || undefined;
    this.tools = conversation === undefined ? [] : CHAT_TOOLS;
    this.#hearing = judge ? new Hearing(judge) : undefined;
    if (conversation !== undefined && outranks("user", ledger.actor.authority))
      refuse("authority", "`conversation` records the user's words, so it needs a handle with user authority.");
  }

  get mark(): RunMark {
    return { seen: this.#seen, positions: this.#context.calls.positionsByTool };
  }

  isEffect(tool: string): boolean {
    return isEffectIn(this.#options, tool);
  }

  /** A misspelt name would leave its tool to run unguarded. Where `tools` may be only some, it takes a near miss to tell. */
  checkEffects(tools: readonly string[], { areAll = true } = {}): void {
    const unguarded = tools.filter((tool) => !this.isEffect(tool));
    for (const name of Object.keys(this.#options.effects).filter((each) => !tools.includes(each))) {
      const hint = didYouMean(name, unguarded);
      if (areAll || hint) refuse("invalid", `effects names ${quote(name)}, which is not a tool.${hint}`);
    }
  }

  /** Makes the agent's own model the judge, unless the options say otherwise. */
  judgeBy(own: Judge): void {
    if (this.#options.judge !== false) this.#hearing ??= new Hearing(own);
  }

  /**
   * Records and reads what is new among the messages that the model is about to get, and goes on past the calls that
   * they hold. Any other call is a retry. `isStored` says that the framework keeps the history.
   */
  hear(input: ModelInput, { mark, isStored }: { mark?: FoundMark; isStored?: boolean } = {}): Promise<void> {
    return this.#afterCatchingUp(async (chat) => {
      const end = chat ? input.latest(RECENT_MESSAGES) : [];
      const messages = chat && isPlaceShownBy(chat, end) ? end : input.latest(Number.POSITIVE_INFINITY);
      await this.show(messages);
      const [typed, isOpening] = [userMessagesIn(messages), messages.at(-1)?.role === "user"];
      const hasNews = typed.length > 0 && (isOpening || typed.at(-1)?.text !== this.#input?.last);
      if (this.#input && !hasNews) return;
      this.#input = { says: input.says, last: typed.at(-1)?.text };
      const hints = { run: this.#options.run, isUnderway: !isOpening, isStored };
      const turn = typed.length > 0 ? await chat?.hearAll(typed, hints) : undefined;
      this.#takeUp(messages, turn, mark);
      // The last message may be a retry's, of which the first try read only a part.
      const fresh = turn ? [...new Set([...turn.fresh, ...(isOpening ? [turn.message] : [])])] : [];
      if (isOpening || fresh.length > 0) await new Reader(this.#context.session, this.#hearing).beforeTurn(fresh);
      this.#warn();
    });
  }

  /**
   * Finds the place of calls that run before the model is asked anything, as after an approval. Nothing has masked
   * these messages yet, so none is recorded.
   */
  resume(messages: readonly Incoming[], mark?: FoundMark): Promise<void> {
    return this.#afterCatchingUp(async (chat) => {
      const effects = chat ? lastStepIn(messages).calls.filter(({ name }) => this.isEffect(name)) : [];
      const [asked] = effects.flatMap((call) => ASKED.get(this.#handles.agent, this.#askedKey(call)) ?? []);
      this.#takeUp(messages, chat?.turnResumed(userMessagesIn(messages), this.#options.run, asked?.message), mark);
    });
  }

  /** Records the results among some messages that the model gets. */
  show(messages: readonly Incoming[]): Promise<void> {
    return this.#unshown.showAll(this.#context, messages);
  }

  /** The text for the next model call. The calls that come of it are judged against what it shows. */
  async brief(): Promise<string> {
    const context = this.#context;
    // This catches up with other writers too, and a rule that has expired must not be in the brief.
    await context.session.ledger.recheck([]);
    context.calls.nextReply();
    this.#hasBriefed = true;
    const unseen = context.calls.unseen(Object.keys(this.#options.effects));
    const { text, seq } = briefFor(context, unseen, this.#input);
    this.#seen = seq;
    return text;
  }

  /** Records what the model said to the latest brief. A reply that asks for no tool ends the turn. */
  async replied({ texts = [], calls = [] }: Partial<ModelReply>, isFinal = calls.length === 0): Promise<void> {
    const { session, turn, seen } = this.#context;
    if (texts.length > 0 || isFinal) await session.ledger.sync();
    const message = session.ledger.get(turn?.message ?? "");
    const isAside = !isFinal || (this.#isDelegate && turn !== undefined);
    // Nobody will see the reply to a message that has been edited meanwhile. One to a forgotten message may repeat it.
    for (const text of message?.retraction || message?.redacted ? [] : piecesIn(texts))
      await session.reply(session.names.reply(text, message?.id), text, { seen, isAside });
    await this.ask(calls);
    if (!isAside) await this.end();
  }

  /** Keeps what the model had been shown when it asked for calls, since an approval may delay them until a later request. */
  async ask(calls: readonly RequestedCall[]): Promise<void> {
    const { session, turn, seen } = this.#context;
    const keys = calls.flatMap((call) => (this.#hasBriefed && this.isEffect(call.name) ? this.#askedKey(call) : []));
    const value = { seen, ...(turn && { message: numberOf(turn.message) }) };
    if (keys.length > 0) await session.ledger.apply(keys.map((key) => ASKED.set(value, key)));
  }

  /** The turn is over, and the judge reads its results. */
  async end(): Promise<void> {
    const { session, turn } = this.#context;
    if (session instanceof Conversation && turn) await session.noteEnd(turn);
    await giveUpOnUnshown(this.#context);
    await new Reader(session, this.#hearing).afterTurn(turn?.message);
    await noteReturned(session.ledger, this.#handoffs.splice(0));
    this.#warn();
  }

  /** The framework has refused the user's message, so it is no part of the chat. */
  async reject(): Promise<void> {
    await this.#heard?.catch(() => {});
    const { session, turn } = this.#context;
    if (session instanceof Conversation && turn?.fresh.length) await session.withdraw(turn);
  }

  /** Runs one of `tools`. The model quotes what it was shown, and the ledger has that without its credentials. */
  async use(tool: ChatTool, input: unknown): Promise<string> {
    await this.#heard;
    await this.#handles.agent.sync();
    // The reason that a model gives may repeat what has been forgotten.
    if (isForgotten(this.#context)) return "This message is no longer on record, so nothing was changed.";
    const answer = await tool.run(maskCredentialsIn(input), this.#context);
    this.#warn();
    return maskCredentials(answer);
  }

  /** Runs a call: an effect at most once, one of `tools`, or a lookup, whose tool is called before this returns. */
  async call(call: RequestedCall, tool: (input: unknown) => unknown, given: CallCircumstances = {}): Promise<unknown> {
    const { shown, reply, messages, signal } = given;
    if (!this.#heard && messages) this.resume(messages()).catch(() => {});
    if (!this.#hasBriefed && reply !== this.#reply) this.#work?.calls.nextReply();
    this.#reply = reply;
    const own = this.tools.find(({ name }) => name === call.name);
    if (own) return this.use(own, call.input);

    const started: StartedCall = { ...call, since: this.#tracked.seq, handoffs: [] };
    const delegate = (delegation: Delegation) => this.#handOff(call.name, delegation, started.handoffs);
    const execute: ExecuteTool = (input, attempt) => {
      const { session, options: owner } = this.#context;
      const inside = { attempt, delegate, handoffs: started.handoffs, owner };
      return servedSession.run(session.name, () => current.run(inside, tool, input));
    };
    const end = async (content: () => unknown): Promise<void> => {
      await this.#heard;
      // What the model gets for an effect that the framework has stopped waiting for is not its result.
      if (!shown) return started.effect && signal?.aborted ? undefined : this.#unshown.add(started);
      const text = asText(await content());
      await this.#handles.agent.sync();
      await this.#unshown.show(this.#context, started, { ...call, read: () => text, isError: false });
      this.#warn();
    };
    let output: unknown;
    try {
      output = await (this.isEffect(call.name) ? this.#callEffect(started, execute, given) : execute(call.input));
    } catch (error) {
      started.hasFailed = true;
      // LangGraph throws to pause a run, which is no failure of the tool.
      if (!this.isEffect(call.name) && !Object(error).is_bubble_up) await end(() => messageOf(error));
      throw error;
    } finally {
      if (this.#work && isForgotten(this.#context)) await eraseTraces(this.#context, started);
    }
    started.hasFailed = flagsIsError(output);
    await end(() => shown?.(output));
    return output;
  }

  /** Records a handoff to another agent that takes the turn over, and gives that agent's prompt. */
  delegate(name: string, delegation: Delegation): Promise<string> {
    return this.#handOff(name, delegation, this.#handoffs, { hasHistory: true });
  }

  async #handOff(to: string, delegation: Delegation, made: Suggestion[], { hasHistory = false } = {}): Promise<string> {
    await this.#heard;
    const { handoff, prompt } = await handOff(this.#context, to, delegation, hasHistory);
    made.push(handoff);
    return prompt;
  }

  async #callEffect(call: StartedCall, execute: ExecuteTool, { reply, signal }: CallCircumstances): Promise<unknown> {
    await (this.#heard ?? this.#handles.agent.sync());
    const [key, context] = [this.#askedKey(call), this.#context];
    const { seen } = (call.id !== "" && ASKED.get(context.session.ledger, key)) || context;
    const perform = (id: string, ifSeq: number) => performEffect({ ...context, seen }, call, execute, id, ifSeq);
    return context.calls.make(call, perform, this.#heard !== undefined || reply !== undefined, signal);
  }

  /** `step` gets the conversation, if the user's role holds the user's words. */
  #afterCatchingUp(step: (chat?: Conversation) => Promise<void>): Promise<void> {
    this.#heard = this.#handles.agent.sync().then(async () => {
      const { session } = this.#context;
      if (session instanceof Conversation) session.checkUser();
      await session.adoptEarlier();
      this.#isDelegate = current.getStore() !== undefined;
      await step(session instanceof Conversation && !this.#isDelegate ? session : undefined);
    });
    return this.#heard;
  }

  #takeUp(messages: readonly Incoming[], turn = this.#context.turn, mark?: FoundMark): void {
    const own = this.#run === undefined ? messages.findLastIndex(({ role }) => role === "user") : 0;
    const from = mark ? messages.length - mark.fromEnd : own;
    this.#enter(turn, mark).calls.takeUp(messages, from, (tool) => this.isEffect(tool));
    this.#seen = mark?.seen ?? this.#seen;
  }

  /** Until a request has shown its place, a chat is at its latest turn. */
  get #context(): RunContext & { readonly calls: EffectCalls } {
    if (!this.#work) this.#options = asDelegate(this.#options, this.#handles.agent);
    const chat = this.#work ? undefined : this.#session("");
    const options = this.#options;
    return {
      options,
      seen: this.#seen,
      hearing: this.#hearing,
      isJudged: options.judge !== false,
      undoOf: (tool) => options.effects[tool]?.undo,
      framework: this.#framework,
      tracked: this.#tracked,
      ...(this.#work ?? this.#enter(chat instanceof Conversation ? chat.turnResumed([]) : undefined)),
    };
  }

  #enter(turn: Turn | undefined, mark?: RunMark) {
    // Work that has no name is kept apart from all other.
    const session = this.#session(this.#run ?? turn?.message.replace(/prompt-(\d+)$/, "turn-$1") ?? randomUUID());
    this.#work = { session, turn, calls: new EffectCalls(session, turn, mark?.positions) };
    return this.#work;
  }

  /** A brief can show the model anything in the ledger, however long before the run it was recorded. */
  #session(run: string): RunSession {
    const { scope, conversation, user, judge } = this.#options;
    const options = { calls: this.#framework.calls, scope, since: 0, isJudged: judge !== false };
    return conversation === undefined
      ? new LiveSession(this.#handles, new RunNames(run), options)
      : new Conversation(this.#handles, new RunNames(run, conversation), { ...options, userId: user });
  }

  #askedKey({ name, id, input }: RequestedCall): string {
    if (this.#run === undefined && this.#options.conversation === undefined)
      refuse("invalid", "An effect needs a name for its work.", "Give a thread_id, or the option `run`.");
    return shortDigest([this.#options.conversation ?? null, name, id, asSent(input)], 20);
  }

  #warn(): void {
    for (const note of this.#hearing?.notes.splice(0) ?? []) process.emitWarning(note, "RelianceWarning");
  }
}
