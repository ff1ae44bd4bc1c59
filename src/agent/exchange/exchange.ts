import { randomUUID } from "node:crypto";
import { outranks } from "../../core/model/authority.js";
import { refuse } from "../../core/model/errors.js";
import { didYouMean, quote } from "../../core/model/wording.js";
import { servedSession } from "../../core/platform/served.js";
import type { Ledger } from "../../index.js";
import type { CallReader } from "../action.js";
import { Conversation, type Turn } from "../chat/conversation.js";
import { numberOf } from "../chat/messages.js";
import type { Naming } from "../chat/place.js";
import { CHAT_TOOLS } from "../chat/tools.js";
import { Hearing, type Judge } from "../judge/judge.js";
import { LiveSession } from "../live.js";
import { RunNames, shortDigest } from "../names.js";
import { Reader } from "../reader.js";
import { type Handles, handlesOf } from "../session.js";
import type { LedgerTool } from "../tools.js";
import { briefFor } from "./brief.js";
import { Calls, type Carried } from "./calls.js";
import { current, type Delegation } from "./current.js";
import { noteReturned } from "./delegation.js";
import { type Options, parseOptions } from "./options.js";
import { plain } from "./outputs.js";
import {
  type HeldResult,
  type Incoming,
  lastStepIn,
  piecesIn,
  type Reply,
  type RequestedCall,
  typedIn,
} from "./request.js";
import { type Execute, type Showing, Toolbox } from "./toolbox.js";

/** What is particular to a framework. */
export interface Host {
  readonly calls: CallReader;
  /** Names the work, over many messages, beside or in the place of the option `run`. */
  readonly thread?: string;
  /** Undoes what the framework has made of a tool's result. */
  readonly asReturned?: (output: unknown) => unknown;
}

/** Where a run stood when its model gave the message `at`, as `stamp` said then. */
export interface Stamp {
  readonly seen: number;
  readonly positions: Carried;
}

interface Heard extends Pick<Naming, "isStored"> {
  readonly stamped?: Stamp & { readonly at: number };
}

export interface Calling extends Showing {
  /** Tells the model's replies apart, for a framework that runs tools without asking for a brief. */
  readonly reply?: unknown;
  /** The request's messages, for the same case. */
  readonly messages?: () => readonly Incoming[];
  /** Aborts when the framework stops waiting. */
  readonly signal?: AbortSignal;
}

/** One request's part in a piece of work. It knows no framework, and all that outlasts it is in the ledger. */
export class Exchange {
  readonly #handles: Handles;
  /** For briefs, so that a step around the agent relies on what its model is shown. */
  readonly #showing: Ledger;
  readonly #options: Options;
  readonly #host: Host;
  readonly #toolbox: Toolbox;
  /** The name of the work, unless each of a chat's messages names its own. */
  readonly #run?: string;
  /** The handoffs that last until the turn ends. */
  readonly #handoffs: string[] = [];
  /** The bookmarks of the calls that the model has asked for since the latest brief. */
  readonly #asked = new Set<string>();
  /** A turn inside a tool, where the user's role holds what one agent says to another. */
  #isDelegate = false;
  #work?: { readonly session: LiveSession<RunNames>; readonly calls: Calls; readonly turn?: Turn };
  #said: readonly string[] = [];
  #hearing?: Hearing;
  /** The latest hearing, which calls and refusals may overtake. */
  #heard?: Promise<void>;
  #hasHeard = false;
  #seen: number;
  #hasBriefed = false;
  #reply?: unknown;

  constructor(ledger: Ledger, options: unknown, host: Host) {
    this.#handles = handlesOf(ledger);
    this.#showing = ledger.as(this.#handles.agent.actor);
    this.#options = parseOptions(options);
    this.#host = host;
    this.#seen = ledger.seq;
    const { run, conversation, judge, effects } = this.#options;
    this.#run = [run, host.thread].filter((part) => part !== undefined).join("/") || undefined;
    this.#hearing = judge ? new Hearing(judge) : undefined;
    this.#toolbox = new Toolbox(effects, host, this.#showing);
    if (conversation !== undefined && outranks("user", ledger.actor.authority))
      refuse("authority", "`conversation` records the user's words, so it needs a handle with user authority.");
  }

  /** The tools that the model gets beside its own. */
  get tools(): readonly LedgerTool<Conversation>[] {
    return this.#options.conversation === undefined ? [] : CHAT_TOOLS;
  }

  get stamp(): Stamp {
    return { seen: this.#seen, positions: this.#current.calls.carried };
  }

  isEffect(tool: string): boolean {
    return Object.hasOwn(this.#options.effects, tool);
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
   * they hold. Any other call is a retry.
   */
  hear(messages: readonly Incoming[], heard: Heard = {}): Promise<void> {
    this.#heard = this.#hear(messages, heard);
    return this.#heard;
  }

  /**
   * Finds the place of calls that run before the model is asked anything, as after an approval. Nothing has masked
   * these messages yet, so none is recorded.
   */
  resume(messages: readonly Incoming[], stamped?: Heard["stamped"]): Promise<void> {
    this.#heard = this.#resume(messages, stamped);
    return this.#heard;
  }

  async #resume(messages: readonly Incoming[], stamped: Heard["stamped"]): Promise<void> {
    const { session: chat } = this.#current;
    await chat.ledger.sync();
    await chat.adoptEarlier();
    this.#hasHeard = true;
    this.#isDelegate = current.getStore() !== undefined;
    const [typed, { calls }] = [typedIn(messages), lastStepIn(messages)];
    const isPlaced = chat instanceof Conversation && typed.length > 0 && !this.#isDelegate;
    const [asked] = calls.flatMap((call) => (isPlaced && this.isEffect(call.name) && this.#askedFor(call)) || []);
    const turn = isPlaced
      ? (chat.knownTurn(typed, this.#options.run) ?? chat.turnAt(asked?.message))
      : this.#current.turn;
    this.#takeUp(turn, messages, stamped);
  }

  #takeUp(turn: Turn | undefined, messages: readonly Incoming[], stamped: Heard["stamped"]): void {
    const own = this.#run === undefined ? messages.findLastIndex(({ role }) => role === "user") : 0;
    this.#enter(turn, stamped).calls.takeUp(messages, stamped?.at ?? own, (tool) => this.isEffect(tool));
    this.#seen = stamped?.seen ?? this.#seen;
  }

  /** Records results that the model has had, where no request's messages came by to show them. */
  show(results: readonly HeldResult[]): Promise<void> {
    const messages = results.map((result): Incoming => ({ role: "tool", ...result }));
    return this.#toolbox.show({ ...this.#current, hearing: this.#hearing }, messages, this.#seen);
  }

  async #hear(messages: readonly Incoming[], { stamped, isStored }: Heard): Promise<void> {
    const { ledger } = this.#current.session;
    await ledger.sync();
    await this.#current.session.adoptEarlier();
    await this.#toolbox.show({ ...this.#current, hearing: this.#hearing }, messages, this.#seen);
    const [typed, isOpening] = [typedIn(messages), messages.at(-1)?.role === "user"];
    const isNew = !this.#hasHeard || (typed.length > 0 && (isOpening || typed.at(-1)?.text !== this.#said.at(-1)));
    this.#hasHeard = true;
    if (!isNew) return;

    this.#isDelegate = current.getStore() !== undefined;
    this.#said = typed.map(({ text }) => text);
    const { session: chat, turn: known } = this.#current;
    const isHeard = chat instanceof Conversation && typed.length > 0 && !this.#isDelegate;
    const turn = isHeard
      ? await chat.hearAll(typed, { run: this.#options.run, isUnderway: !isOpening, isStored })
      : known;
    this.#takeUp(turn, messages, stamped);
    // The last message may be a retry's, of which the first try read only a part.
    const fresh = isHeard && turn ? [...new Set([...turn.fresh, ...(isOpening ? [turn.message] : [])])] : [];
    if (isOpening || fresh.length > 0) await new Reader(this.#current.session, this.#hearing).beforeTurn(fresh);
    this.#warn();
  }

  /** The text for the next model call. The calls that come of it are judged against what it shows. */
  async brief(): Promise<string> {
    const { session, calls } = this.#current;
    // This catches up with other writers too, and a rule that has expired must not be in the brief.
    await session.ledger.recheck([]);
    calls.nextReply();
    this.#asked.clear();
    this.#hasBriefed = true;
    const { effects } = this.#options;
    const { text, seq } = briefFor(session, this.#showing, {
      ...this.#options,
      undoOf: (tool) => effects[tool]?.undo,
      said: this.#said,
      unseen: calls.unseen(Object.keys(effects)),
    });
    this.#seen = seq;
    return text;
  }

  /** Records what the model said to the latest brief. A reply that asks for no tool ends the turn. */
  async replied({ texts, calls = [] }: Partial<Reply>, isFinal = calls.length === 0): Promise<void> {
    const { session, turn } = this.#current;
    await session.ledger.sync();
    const message = session.ledger.get(turn?.message ?? "");
    const isAside = !isFinal || (this.#isDelegate && turn !== undefined);
    // Nobody will see the reply to a message that has been edited meanwhile.
    for (const text of message?.retraction ? [] : piecesIn(texts ?? []))
      await session.reply(session.names.reply(text, message?.id), text, { seen: this.#seen, isAside });
    await this.ask(calls);
    if (!isAside) await this.end();
  }

  /** Keeps what the model had been shown when it asked for calls, since an approval may delay them until a later request. */
  async ask(calls: readonly RequestedCall[]): Promise<void> {
    const names = calls.flatMap((call) => (this.#hasBriefed && this.isEffect(call.name) ? this.#askedName(call) : []));
    for (const name of names) this.#asked.add(name);
    const { turn } = this.#current;
    const value = { seen: this.#seen, ...(turn && { message: numberOf(turn.message) }) };
    if (names.length > 0) await this.#handles.agent.apply(names.map((name) => ({ op: "bookmark", name, value })));
  }

  /** The turn is over, and the judge reads its results. */
  async end(): Promise<void> {
    const { session, turn } = this.#current;
    if (session instanceof Conversation && turn) await session.noteEnd(turn);
    await this.#toolbox.giveUp(session);
    await new Reader(session, this.#hearing).afterTurn(turn?.message);
    await noteReturned(session.ledger, this.#handoffs.splice(0));
    this.#warn();
  }

  /** The framework has refused the user's message, so it is no part of the chat. */
  async reject(): Promise<void> {
    await this.#heard?.catch(() => {});
    const { session, turn } = this.#current;
    if (session instanceof Conversation && turn?.fresh.length) await session.withdraw(turn);
  }

  /** Runs a call: an effect at most once, a tool of the ledger's, or a lookup, whose `execute` is called before this returns. */
  async call(call: RequestedCall, run: Execute, calling: Calling = {}): Promise<unknown> {
    const { reply, messages, signal } = calling;
    if (!this.#heard && messages) this.resume(messages()).catch(() => {});
    if (!this.#hasBriefed && reply !== this.#reply) this.#work?.calls.nextReply();
    this.#reply = reply;
    const execute: Execute = (input) => servedSession.run(this.#current.session.name, run, input);
    const context = async () => {
      await this.#heard;
      return { ...this.#current, seen: this.#seen, hearing: this.#hearing };
    };
    try {
      const own = this.tools.find(({ name }) => name === call.name);
      if (own) return await this.#toolbox.use(await context(), own, call.input);
      if (!this.isEffect(call.name)) return await this.#toolbox.look(context, call, execute, calling);
      const now = await context();
      const perform = this.#toolbox.performer({ ...now, seen: await this.#seenBy(call) }, call, execute, calling);
      return await now.calls.make(call, perform, this.#hasHeard || reply !== undefined, signal);
    } finally {
      this.#warn();
    }
  }

  /** Records a handoff to another agent that takes the turn over, and gives that agent's prompt. */
  async delegate(name: string, delegation: Delegation): Promise<string> {
    const { id, prompt } = await this.#toolbox.handOff({ ...this.#current, seen: this.#seen }, name, delegation, {
      hasHistory: true,
    });
    this.#handoffs.push(id);
    return prompt;
  }

  get #current(): { session: LiveSession<RunNames>; calls: Calls; turn?: Turn } {
    if (this.#work) return this.#work;
    const session = this.#session("");
    return this.#enter(session instanceof Conversation ? session.turnAt() : undefined);
  }

  #enter(turn: Turn | undefined, stamp?: Stamp): { session: LiveSession<RunNames>; calls: Calls; turn?: Turn } {
    // Work that has no name is kept apart from all other.
    const session = this.#session(this.#run ?? turn?.message.replace(/prompt-(\d+)$/, "turn-$1") ?? randomUUID());
    this.#work = { session, turn, calls: new Calls(session, turn, stamp?.positions) };
    return this.#work;
  }

  /** A brief can show the model anything in the ledger, however long before the run it was recorded. */
  #session(run: string): LiveSession<RunNames> {
    const { scope, conversation, user, judge } = this.#options;
    const options = { calls: this.#host.calls, scope, user, since: 0, isJudged: judge !== false };
    const Kind = conversation === undefined ? LiveSession : Conversation;
    return new Kind(this.#handles, new RunNames(run, conversation), options);
  }

  #askedName({ name, id, input }: RequestedCall): string {
    if (this.#run === undefined && this.#options.conversation === undefined)
      refuse("invalid", "An effect needs a name for its work. Give a thread_id, or the option `run`.");
    return `asked:${shortDigest([this.#options.conversation ?? null, name, id, plain(input)], 20)}`;
  }

  /** The position of the brief on which the model asked for a call. */
  async #seenBy(call: RequestedCall): Promise<number> {
    const [name, ledger, seen] = [this.#askedName(call), this.#handles.agent, this.#seen];
    if (call.id === "" || this.#asked.has(name)) return seen;
    await ledger.sync();
    return this.#askedFor(call)?.seen ?? seen;
  }

  #askedFor(call: RequestedCall): { seen: number; message?: number } | undefined {
    return this.#handles.agent.bookmark(this.#askedName(call)) as { seen: number } | undefined;
  }

  #warn(): void {
    for (const note of this.#hearing?.notes.splice(0) ?? []) process.emitWarning(note, "RelianceWarning");
  }
}
