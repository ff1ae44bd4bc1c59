import { actionOf } from "../../../agent/calls/action.js";
import { Conversation } from "../../../agent/conversation.js";
import { attach } from "../../../agent/corrections/commands.js";
import { proposeRepeats } from "../../../agent/corrections/correct.js";
import { Cursor, selectedSince } from "../../../agent/cursor.js";
import { type Suggestion, suggestion } from "../../../agent/inference/infer.js";
import { actionIn } from "../../../agent/inference/recall.js";
import { textOf } from "../../../agent/loose.js";
import { RunNames } from "../../../agent/names.js";
import { type LiveCall, Session } from "../../../agent/session.js";
import { leavesOf } from "../../../agent/text/values.js";
import { lower, outranks } from "../../../core/model/authority.js";
import type { Support } from "../../../core/model/commands.js";
import { hasCode, messageOf } from "../../../core/model/errors.js";
import type { Pin } from "../../../core/model/item.js";
import { sameJson } from "../../../core/model/json.js";
import { normalScope } from "../../../core/model/scope.js";
import { isSelection } from "../../../core/model/selection.js";
import { didYouMean, firstFew, quote } from "../../../core/model/wording.js";
import { type Brief, type Item, type Json, type Ledger, RelianceError, renderSlice } from "../../../index.js";
import { briefFor } from "./briefing.js";
import { current, type Delegation } from "./current.js";
import { LEDGER_TOOLS, type LedgerTool } from "./ledger-tools.js";
import { type EffectOptions, parseOptions, type RequestedCall } from "./options.js";
import {
  doneOtherwise,
  isReported,
  madeOnOldWords,
  mayHaveHappened,
  plain,
  Reported,
  seemsFailed,
  undoneAlready,
} from "./outputs.js";
import { pastOwnChanges } from "./own-changes.js";
import { type Positions, take } from "./positions.js";
import { type Incoming, type Placed, typedIn } from "./request.js";
import { answerTurningDown, checkOutput, TurnedDown } from "./turned-down.js";
import { undoneBy } from "./undo.js";

/** A call, the run that it is part of, and the position of the brief that the model had when it asked. */
export interface PlacedCall extends RequestedCall {
  readonly run: string;
  readonly seen: number;
  /** The bookmark that is to say which position the model was given for it. */
  readonly mark?: string;
}

/** What a lookup gave, the position at which it began, and the handoffs that it made. */
interface Ran {
  readonly content: unknown;
  readonly failed?: boolean;
  readonly since: number;
  readonly handoffs?: readonly Required<Pin>[];
}

function holds(ledger: Ledger, { id, version }: Suggestion): boolean {
  const item = ledger.get(id);
  return item?.status === "valid" && item.version === version;
}

/** All that the adapters have in common. It knows no framework, and keeps nothing about any one run. */
export class Bridge {
  /** Acts as `agent`. */
  readonly ledger: Ledger;
  /** Writes only the user's own words. */
  readonly #user?: Ledger;
  readonly #options: ReturnType<typeof parseOptions>;
  readonly #effects: ReadonlyMap<string, EffectOptions>;
  readonly #undoOf = (tool: string): string | undefined => this.#effects.get(tool)?.undo;

  constructor(ledger: Ledger, options: unknown) {
    if (!ledger?.actor) {
      throw new RelianceError("invalid", "The first argument must be an open ledger, as from `await open(…)`.");
    }
    const { name, authority } = ledger.actor;
    this.ledger = ledger.as({ name: name === authority ? "agent" : name, authority: lower(authority, "agent") });
    this.#options = parseOptions(options);
    const { effects, conversation, scope } = this.#options;
    const undoing = Object.values(effects).flatMap(({ undo }) => (undo ? [[undo, {}] as const] : []));
    this.#effects = new Map([...undoing, ...Object.entries(effects)]);
    if (conversation === undefined) return;
    if (outranks("user", authority)) {
      throw new RelianceError(
        "authority",
        "`conversation` records the user's words, so it needs a handle with user authority.",
      );
    }
    this.#user = ledger.as({ name: name === authority ? "user" : name, authority: "user" });
    this.#options.scope = normalScope({ ...scope, conversation });
  }

  get conversation(): string | undefined {
    return this.#options.conversation;
  }

  /** The tools that the model gets beside its own. */
  get tools(): readonly LedgerTool[] {
    return this.#user ? LEDGER_TOOLS : [];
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

  /** Records and reads the user's new messages. `turn` names the work that the last of them began. */
  async hear(messages: readonly Incoming[], run?: string): Promise<{ turn: string; notes: string[] }> {
    const [session, user] = [this.#session({ run: run ?? "" }), this.#user];
    await this.ledger.sync();
    // Inside a tool, the user's role holds what one agent says to another.
    if (!user || !(session instanceof Conversation) || current.getStore())
      return { turn: this.latestTurn(), notes: [] };
    const ids = await session.hearAll(user, typedIn(messages), run);
    const notes = await session.understandAll(user, this.#options.judge);
    for (const note of notes) process.emitWarning(note, "RelianceWarning");
    return { turn: ids.length > 0 ? this.#turnOf(ids.at(-1)) : this.latestTurn(), notes };
  }

  async brief(notes: readonly string[] = []): Promise<Pick<Brief, "text" | "seq">> {
    const { maxTokens, scope, countTokens } = this.#options;
    // This catches up with other writers too, and a rule that has expired must not be in the brief.
    await this.ledger.recheck([]);
    const session = this.#session({ run: "" });
    if (!(session instanceof Conversation)) return this.ledger.brief({ maxTokens, scope, countTokens });
    return briefFor(session, { maxTokens, countTokens, notes, undoOf: this.#undoOf });
  }

  async use(tool: LedgerTool, { run, seen, input }: Omit<PlacedCall, "name">): Promise<string> {
    await this.ledger.sync();
    const session = this.#session({ run }) as Conversation;
    return tool.run({ session, user: this.#user as Ledger, seen, undoOf: this.#undoOf }, input);
  }

  place({ run, name, input }: Omit<PlacedCall, "seen">, positions: Positions): number {
    return take(positions, plain(input), (position) => this.ledger.get(new RunNames(run).effect(name, position)));
  }

  /** Runs a tool at most once for its position. `execute` gets the input of the attempt, which may be an earlier one's. */
  async perform(call: PlacedCall, position: number, execute: (input: unknown) => unknown): Promise<unknown> {
    const ledger = this.ledger;
    const { reliesOn: declared, undo: _, ...options } = this.#effects.get(call.name) ?? {};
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
    const members = typeof declared === "function" ? declared(call.input) : declared;
    if (phase !== "done") this.#checkUnread(call, members);
    const undone = this.#undoneBy(session, id, call);
    const { title, text, scope, reliesOn: inferred } = session.describe(id, this.#live(call));
    // Work is undone because its grounds have fallen, so the undoing cannot rest on them.
    const suggested =
      this.#undoneTools(call.name).length > 0 ? inferred.filter((member) => holds(ledger, member)) : inferred;
    const [since, handoffs] = [ledger.seq, [] as Required<Pin>[]];
    let hasRun = false;
    let live: { output: unknown } | undefined;
    const outcome = ledger.effect<unknown, Json>({
      ...options,
      id,
      input,
      title,
      text,
      scope,
      ...(undone ? { compensates: undone.id } : this.#user && { underRules: true, seen: call.seen }),
      reliesOn: undone
        ? []
        : (members?.map((member) => (isSelection(member) ? member : session.pin(member, call))) ?? suggested),
      run: async (attempt) => {
        hasRun = true;
        const given = sameJson(attempt.input, input) ? call.input : structuredClone(attempt.input);
        live = { output: await current.run({ attempt, delegate: this.#delegator(call, handoffs) }, execute, given) };
        if (isReported(live.output)) throw new Reported(live.output);
        // A booking is called undone on this call's word alone, so any sign of failure leaves that in doubt.
        if (undone && seemsFailed({ name: call.name, input }, live.output)) throw new Reported(live.output);
        checkOutput(live.output);
        try {
          return plain(live.output);
        } catch {
          // It has happened. The ledger records that, and why it could not keep the result.
          return live.output;
        }
      },
    });
    const result = await outcome.catch((cause) => {
      // An earlier attempt may have happened all the same.
      if (cause instanceof TurnedDown && ledger.get(id)?.phase !== "failed") throw new Reported(live?.output);
      if (cause instanceof TurnedDown) return undefined;
      if (!hasRun && !members && hasCode(cause, "unsupported"))
        throw madeOnOldWords(ledger, call.name, suggested) ?? cause;
      throw !hasRun && hasCode(cause, "in-doubt") ? mayHaveHappened(call.name, id, cause) : cause;
    });
    const done = ledger.get(id) as Item;
    const isSame = sameJson(done.input, input);
    await this.#mark(call, { position, wasTold: !isSame });
    if (done.phase === "failed") return live?.output;
    if (handoffs.length > 0) await ledger.apply(attach(done, ...handoffs));
    if (hasRun) await this.#afterRunning(session, id, call, since, result);
    if (undone && session instanceof Conversation) await session.tidyAfter(undone);
    if (!isSame) throw doneOtherwise(call.name, done, result);
    return live ? live.output : structuredClone(result);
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
    const [since, handoffs] = [this.ledger.seq, [] as Required<Pin>[]];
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

  #delegator(call: PlacedCall, handoffs: Required<Pin>[]): (delegation: Delegation) => Promise<string> {
    return async (delegation) => {
      const { id, prompt } = await this.delegate(call, delegation);
      const { version } = this.ledger.get(id) as Item;
      handoffs.push({ ...suggestion(id, "delegation", "it is the delegated run's answer"), version });
      return prompt;
    };
  }

  async #record(call: PlacedCall, ran: Ran): Promise<void> {
    const { content, failed = false, since, handoffs } = ran;
    await this.ledger.sync();
    const [session, live] = [this.#session(call), { ...this.#live(call), handoffs }];
    const text = typeof content === "string" ? content : JSON.stringify(plain(content));
    const ending = { text, outcome: failed ? "failed" : "done" } as const;
    let id = session.names.result(call.name, live.input, text, failed);
    if (session instanceof Conversation && !failed) id = await session.answer(live, ending);
    else await session.observe(id, live, ending);
    await this.#afterRunning(session, id, call, since, text);
  }

  async #afterRunning(session: Session, id: string, call: PlacedCall, since: number, result: unknown): Promise<void> {
    const said = leavesOf(plain(call.input)).map(([, leaf]) => leaf);
    const commands = pastOwnChanges(this.ledger, id, since, said, textOf(result));
    if (commands.length > 0) await this.ledger.apply(commands);
    if (this.#user) await proposeRepeats(session, this.#user, id);
  }

  async #mark({ mark }: PlacedCall, value: Placed): Promise<void> {
    if (mark) await this.ledger.apply([{ op: "bookmark", name: mark, value }]);
  }

  #undoneTools(tool: string): string[] {
    return [...this.#effects].flatMap(([name, { undo }]) => (undo === tool ? name : []));
  }

  /** The effect that a call undoes. A call that has begun before keeps the one that it had. */
  #undoneBy(session: Session, id: string, { name, input }: PlacedCall): Item | undefined {
    const { ledger } = this;
    const [known, tools] = [ledger.get(id), this.#undoneTools(name)];
    if (known && known.phase !== "failed") return ledger.get(known.compensates ?? "");
    if (tools.length === 0) return undefined;
    const standing = ledger
      .items({ kind: "effect", scope: session.scope })
      .filter((item) => item.phase === "done" && tools.includes(actionIn(item).name) && !item.accepted);
    // With no arguments to go by, only this work's own effects can be meant.
    const isNamed = leavesOf(plain(input)).length > 0;
    return undoneBy(plain(input), isNamed ? standing : standing.filter((item) => session.owns(item)));
  }

  #turnOf(promptId: string | undefined): string {
    return promptId?.replace(/prompt-(\d+)$/, "turn-$1") ?? `${this.conversation}/turn-0`;
  }

  /** A brief can show the model anything in the ledger, however long before the run it was recorded. */
  #session({ run }: Pick<PlacedCall, "run">): Session<RunNames> {
    const { scope, conversation } = this.#options;
    return new (this.#user ? Conversation : Session)(this.ledger, new RunNames(run, conversation), { scope, since: 0 });
  }

  #live({ name, input, seen }: Omit<PlacedCall, "run">): LiveCall {
    return { ...actionOf({ name, input: plain(input) }, () => this.isEffect(name) || undefined), seen };
  }

  /** No edge can say that a call rests on a rule that the model has not read, and a selection is of the present. */
  #checkUnread({ name, seen }: PlacedCall, members: readonly Support[] = []): void {
    const rules = new Cursor(this.ledger, seen).changedRules(this.#options.scope);
    const changed = new Set([...rules.map(({ id }) => id), ...selectedSince(this.ledger, members, seen)]);
    if (changed.size === 0) return;
    const which = firstFew([...changed]);
    const advice = "Read the brief as it is now, and call again if it is still right.";
    throw new RelianceError("conflict", `${name} was not run: ${which} changed after you decided on it. ${advice}`);
  }
}
