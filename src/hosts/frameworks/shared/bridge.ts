import { recordAnswer } from "../../../agent/answers.js";
import { briefFor } from "../../../agent/brief.js";
import { CHAT_TOOLS } from "../../../agent/chat-tools.js";
import { Conversation } from "../../../agent/conversation.js";
import { type Suggestion, suggestion } from "../../../agent/inference/infer.js";
import { Hearing, type Judge } from "../../../agent/judge/judge.js";
import { type LiveCall, LiveSession } from "../../../agent/live.js";
import { fieldsOf, textOf } from "../../../agent/loose.js";
import { RunNames } from "../../../agent/names.js";
import { mayRepeat } from "../../../agent/plain/repeats.js";
import { Reader } from "../../../agent/reader.js";
import { type Handles, handlesOf } from "../../../agent/session.js";
import { leavesOf } from "../../../agent/text/values.js";
import { inWords, type LedgerTool } from "../../../agent/tools.js";
import { CALLS } from "../../../coding/calls/reader.js";
import { outranks } from "../../../core/model/authority.js";
import { messageOf } from "../../../core/model/errors.js";
import { sameJson } from "../../../core/model/json.js";
import { normalScope } from "../../../core/model/scope.js";
import { didYouMean, quote } from "../../../core/model/wording.js";
import { type Brief, type Command, type Item, type Ledger, RelianceError, renderSlice } from "../../../index.js";
import { current, type Delegation } from "./current.js";
import { performEffect } from "./effects.js";
import { type EffectOptions, parseOptions, type RequestedCall } from "./options.js";
import { doneOtherwise, isReported, plain, undoneAlready } from "./outputs.js";
import { pastOwnChanges } from "./own-changes.js";
import { type Positions, take } from "./positions.js";
import { type Incoming, type Placed, piecesIn, type Reply, typedIn } from "./request.js";
import { answerTurningDown } from "./turned-down.js";

export type ChatTool = LedgerTool<Conversation>;

/** A call, the run that it is part of, and the position of the brief that the model had when it asked. */
export interface PlacedCall extends RequestedCall {
  readonly run: string;
  readonly seen: number;
  /** The bookmark that is to say which position the model was given for it. */
  readonly mark?: string;
  readonly hearing?: Hearing;
}

/** What a lookup gave, the position at which it began, and the handoffs that it made. */
interface Ran {
  readonly content: unknown;
  readonly failed?: boolean;
  readonly since: number;
  readonly handoffs?: readonly Suggestion[];
}

function warnOf(hearing: Hearing | undefined): void {
  for (const note of hearing?.notes.splice(0) ?? []) process.emitWarning(note, "RelianceWarning");
}

/** All that the adapters have in common. It knows no framework, and keeps nothing about any one run. */
export class Bridge {
  /** Acts as `agent`. */
  readonly ledger: Ledger;
  readonly #handles: Handles;
  /** For briefs, so that a step around the agent relies on what its model is shown. */
  readonly #showing: Ledger;
  readonly #options: ReturnType<typeof parseOptions>;
  readonly #effects: ReadonlyMap<string, EffectOptions>;
  readonly #undoOf = (tool: string): string | undefined => this.#effects.get(tool)?.undo;

  /** `asReturned` undoes what a framework has made of a tool's result. */
  constructor(ledger: Ledger, options: unknown, asReturned = (output: unknown): unknown => output) {
    this.#handles = handlesOf(ledger);
    this.ledger = this.#handles.agent;
    this.#showing = ledger.as(this.ledger.actor);
    this.#options = parseOptions(options);
    const { effects, conversation, scope } = this.#options;
    const undoing = Object.values(effects).flatMap(({ undo }) => (undo ? [[undo, {}] as const] : []));
    const given = Object.entries(effects).map(
      ([name, each]) => [name, { ...each, outcome: (output: unknown) => each.outcome?.(asReturned(output)) }] as const,
    );
    this.#effects = new Map<string, EffectOptions>([...undoing, ...given]);
    if (conversation === undefined) return;
    if (outranks("user", ledger.actor.authority)) {
      throw new RelianceError(
        "authority",
        "`conversation` records the user's words, so it needs a handle with user authority.",
      );
    }
    this.#options.scope = normalScope({ ...scope, conversation });
  }

  get conversation(): string | undefined {
    return this.#options.conversation;
  }

  /** The tools that the model gets beside its own. */
  get tools(): readonly ChatTool[] {
    return this.conversation === undefined ? [] : CHAT_TOOLS;
  }

  /** The judge for one request. `own` is the agent's model, where the framework has shown it. */
  hearing(own?: Judge): Hearing | undefined {
    const judge = this.#options.judge ?? own;
    return judge ? new Hearing(judge) : undefined;
  }

  isEffect(tool: string): boolean {
    return this.#effects.has(tool);
  }

  /** A misspelt name would leave its tool to run unguarded. Where `tools` may be only some, it takes a near miss to tell. */
  checkEffects(tools: readonly string[], { areAll = true } = {}): void {
    const unguarded = tools.filter((tool) => !this.isEffect(tool));
    for (const name of this.#effects.keys()) {
      if (tools.includes(name)) continue;
      const hint = didYouMean(name, unguarded);
      if (areAll || hint)
        throw new RelianceError("invalid", `effects names ${quote(name)}, which is not a tool.${hint}`);
    }
  }

  /** The name of the work that the user's latest message began. */
  latestTurn(): string {
    return this.#turnOf(this.#session({ run: "" }).prompts(1)[0]?.id);
  }

  /** Records and reads the user's new messages, and names the work that the last of them began. */
  async hear(messages: readonly Incoming[], run?: string, hearing?: Hearing): Promise<string> {
    const session = this.#session({ run: run ?? "" });
    await this.ledger.sync();
    // Inside a tool, the user's role holds what one agent says to another.
    if (current.getStore() && session instanceof Conversation) return this.latestTurn();
    const { seq } = this.ledger;
    await session.adoptEarlier();
    const ids = session instanceof Conversation ? await session.hearAll(typedIn(messages), run) : [];
    const isOpening = messages.at(-1)?.role !== "tool";
    // The last message may be a retry's, of which the first try read only a part.
    const fresh = ids.filter(
      (id, at) => this.ledger.versions(id)[0].provenance.seq > seq || (isOpening && at === ids.length - 1),
    );
    if (isOpening || fresh.length > 0) await new Reader(session, hearing).beforeTurn(fresh);
    warnOf(hearing);
    return ids.length > 0 ? this.#turnOf(ids.at(-1)) : this.latestTurn();
  }

  /** Records what the model said. A reply with no calls ends the turn, and the judge then reads its results. */
  async replied(
    { run, seen, hearing }: Omit<PlacedCall, keyof RequestedCall>,
    { texts, hasCalls }: Reply,
  ): Promise<void> {
    const session = this.#session({ run });
    await this.ledger.sync();
    const after = session.prompts(1)[0]?.id;
    for (const text of piecesIn(texts))
      await session.reply(session.names.reply(text, after), text, { seen, isAside: hasCalls });
    if (!hasCalls) await new Reader(session, hearing).afterTurn();
    warnOf(hearing);
  }

  async brief(run = ""): Promise<Pick<Brief, "text" | "seq">> {
    const { maxTokens, scope, countTokens } = this.#options;
    // This catches up with other writers too, and a rule that has expired must not be in the brief.
    await this.ledger.recheck([]);
    const session = this.#session({ run });
    if (session instanceof Conversation)
      return briefFor(session, this.#showing, { maxTokens, countTokens, undoOf: this.#undoOf });
    const include = ({ data }: Pick<Item, "data">): boolean => fieldsOf(data).speaker !== "agent";
    return this.#showing.brief({ maxTokens, scope, countTokens, session: session.name, include });
  }

  async use(tool: ChatTool, { run, seen, input, hearing }: Omit<PlacedCall, "name">): Promise<string> {
    await this.ledger.sync();
    const session = this.#session({ run }) as Conversation;
    const answer = await tool.run(
      { session, seen, hearing, isJudged: session.options.isJudged, undoOf: this.#undoOf },
      input,
    );
    warnOf(hearing);
    return inWords(answer);
  }

  place({ run, name, input }: Omit<PlacedCall, "seen">, positions: Positions): number {
    return take(positions, plain(input), (position) => this.ledger.get(new RunNames(run).effect(name, position)));
  }

  /** Runs a tool at most once for its position. `execute` gets the input of the attempt, which may be an earlier one's. */
  async perform(call: PlacedCall, position: number, execute: (input: unknown) => unknown): Promise<unknown> {
    const ledger = this.ledger;
    const session = this.#session(call);
    const id = session.names.effect(call.name, position);
    const input = plain(call.input);
    await ledger.sync();
    const phase = ledger.get(id)?.phase;
    if (phase === "compensated") {
      await this.#mark(call, { position, wasTold: true });
      throw undoneAlready(id);
    }
    const earlier = sameJson(ledger.get(id)?.input, input) ? answerTurningDown(ledger.get(id)) : undefined;
    if (earlier !== undefined) return this.#mark(call, { position, wasTold: false }).then(() => earlier);
    const [since, handoffs] = [ledger.seq, [] as Suggestion[]];
    const { result, ran } = await performEffect(session, {
      id,
      call: this.#live(call),
      input: call.input,
      options: this.#effects.get(call.name) ?? {},
      undoes: [...this.#effects].flatMap(([name, { undo }]) => (undo === call.name ? name : [])),
      hearing: call.hearing,
      execute: (given, attempt) => current.run({ attempt, delegate: this.#delegator(call, handoffs) }, execute, given),
    });
    const done = ledger.get(id) as Item;
    const isSame = sameJson(done.input, input);
    await this.#mark(call, { position, wasTold: !isSame });
    if (done.phase === "failed") return ran?.output;
    if (handoffs.length > 0) await ledger.apply([{ op: "infer", id, add: handoffs }]);
    if (ran) await this.#afterRunning(id, call, { content: result, since, handoffs });
    if (!isSame) throw doneOtherwise(call.name, done, result);
    return ran ? ran.output : structuredClone(result);
  }

  /** Runs a tool, and records what it returned or threw. `read` gives what the model gets of an output. */
  async observe<Output>(
    call: PlacedCall,
    execute: () => Output | Promise<Output>,
    read: (output: Output) => { content: unknown; failed?: boolean } = (content) => ({
      content,
      failed: isReported(content),
    }),
  ): Promise<Output> {
    const [since, handoffs] = [this.ledger.seq, [] as Suggestion[]];
    let output: Output;
    try {
      output = await current.run({ delegate: this.#delegator(call, handoffs) }, execute);
    } catch (error) {
      // LangGraph throws to pause a run, which is no failure of the tool.
      if (!Object(error).is_bubble_up) await this.#record(call, { content: messageOf(error), failed: true, since });
      throw error;
    }
    await this.#record(call, { ...read(output), since, handoffs });
    return output;
  }

  /** Records a handoff to `name`, and returns its id and the receiver's prompt. */
  async delegate(
    { run, name, seen }: Omit<PlacedCall, "input">,
    delegation: Delegation,
  ): Promise<{ id: string; prompt: string }> {
    const { task, scope = this.#options.scope } = delegation;
    await this.ledger.sync();
    const session = this.#session({ run });
    const id = session.names.handoff(name, task ?? "");
    const about =
      delegation.for ?? session.describe(id, this.#live({ name, seen, input: { task } })).reliesOn.map(({ id }) => id);
    return { id, prompt: renderSlice(await this.ledger.handoff({ ...delegation, id, to: name, for: about, scope })) };
  }

  /** Their answers are back, so a new rule no longer reopens these handoffs. */
  async noteReturned(ids: readonly string[]): Promise<void> {
    const open = ids
      .map((id) => this.ledger.get(id) as Item)
      .filter(({ status, selections }) => status === "valid" && selections);
    if (open.length > 0)
      await this.ledger.apply(open.map(({ id, supports }): Command => ({ op: "reaffirm", id, supports })));
  }

  #delegator(call: PlacedCall, handoffs: Suggestion[]): (delegation: Delegation) => Promise<string> {
    return async (delegation) => {
      const { id, prompt } = await this.delegate(call, delegation);
      const { version } = this.ledger.get(id) as Item;
      handoffs.push({ ...suggestion(id, "delegation", "it is the delegated run's answer"), version });
      return prompt;
    };
  }

  async #record(call: PlacedCall, ran: Ran): Promise<void> {
    const { content, failed, handoffs } = ran;
    await this.ledger.sync();
    const [session, live] = [this.#session(call), { ...this.#live(call), handoffs }];
    const text = typeof content === "string" ? content : JSON.stringify(plain(content));
    const id = await recordAnswer(session, live, { text, outcome: failed ? "failed" : "done" });
    await this.#afterRunning(id, call, { ...ran, content: text });
    if (session instanceof Conversation && !session.options.isJudged && mayRepeat(live))
      await new Reader(session).afterCall(id);
  }

  async #afterRunning(id: string, call: PlacedCall, { content, since, handoffs = [] }: Ran): Promise<void> {
    const said = leavesOf(plain(call.input)).map(([, leaf]) => leaf);
    const commands = pastOwnChanges(this.ledger, id, since, said, textOf(content));
    if (commands.length > 0) await this.ledger.apply(commands);
    await this.noteReturned(handoffs.map(({ id }) => id));
  }

  async #mark({ mark }: PlacedCall, value: Placed): Promise<void> {
    if (mark) await this.ledger.apply([{ op: "bookmark", name: mark, value }]);
  }

  #turnOf(promptId: string | undefined): string {
    return promptId?.replace(/prompt-(\d+)$/, "turn-$1") ?? `${this.conversation}/turn-0`;
  }

  /** A brief can show the model anything in the ledger, however long before the run it was recorded. */
  #session({ run }: Pick<PlacedCall, "run">): LiveSession<RunNames> {
    const { scope, conversation, judge } = this.#options;
    const options = { calls: CALLS, scope, since: 0, isJudged: judge !== false };
    return new (conversation === undefined ? LiveSession : Conversation)(
      this.#handles,
      new RunNames(run, conversation),
      options,
    );
  }

  #live({ name, input, seen }: Omit<PlacedCall, "run">): LiveCall & { seen: number } {
    return { ...CALLS.actionOf({ name, input: plain(input) }, () => this.isEffect(name) || undefined), seen };
  }
}
