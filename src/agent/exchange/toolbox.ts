// The running of one call, and the recording of what the model is shown of its result.

import { messageOf } from "../../core/model/errors.js";
import { maskCredentials, maskCredentialsIn } from "../../core/platform/credentials.js";
import type { Item, Ledger } from "../../index.js";
import type { Conversation, Turn } from "../chat/conversation.js";
import { CHAT_TOOLS } from "../chat/tools.js";
import { type Line, lineOf } from "../findings/dialogue.js";
import { type Suggestion, suggestion } from "../inference/infer.js";
import type { Hearing } from "../judge/judge.js";
import { isJudgesToRead } from "../judge/results.js";
import type { LiveCall, LiveSession } from "../live.js";
import { textOf } from "../loose.js";
import type { RunNames } from "../names.js";
import { mayRepeat } from "../plain/repeats.js";
import { Reader } from "../reader.js";
import { withheldFor, withholding } from "../shown.js";
import { leavesOf } from "../text/values.js";
import { inWords, type LedgerTool } from "../tools.js";
import { recordAnswer } from "./answers.js";
import type { Perform } from "./calls.js";
import { current, type Delegation } from "./current.js";
import { handOff, noteReturned } from "./delegation.js";
import { performEffect, showEffect } from "./effects.js";
import type { Host } from "./exchange.js";
import type { Options } from "./options.js";
import { asText, isReported, plain, Reported } from "./outputs.js";
import { pastOwnChanges } from "./own-changes.js";
import { isFor, isUsed } from "./positions.js";
import { type Incoming, lastStepIn, type RequestedCall, resultsIn } from "./request.js";

/** Runs a tool. An effect's is given the input of its attempt, which may be an earlier one's. */
export type Execute = (input: unknown) => unknown;

export interface Showing {
  /** What the model gets of an output. By default only the messages of the next model call can tell. */
  readonly shown?: (output: unknown) => unknown;
}

/** `seen` is the position of the brief that the model had when it asked. */
interface Context {
  readonly session: LiveSession<RunNames>;
  readonly turn?: Turn;
  readonly seen: number;
  readonly hearing?: Hearing;
}

/** A call that has run: the position at which it began, and the handoffs that it made. */
interface Ran {
  readonly call: RequestedCall;
  readonly since: number;
  readonly handoffs: Suggestion[];
  hasFailed?: boolean;
}

const RECENT_EFFECTS = 64;

export class Toolbox {
  readonly #effects: Options["effects"];
  readonly #host: Host;
  readonly #showing: Ledger;
  /** The lookups whose results the model has not been shown yet. */
  #unshown: Ran[] = [];
  #hasShown = false;

  constructor(effects: Options["effects"], host: Host, showing: Ledger) {
    this.#effects = effects;
    this.#host = host;
    this.#showing = showing;
  }

  async use({ session, seen, hearing }: Context, tool: LedgerTool<Conversation>, input: unknown): Promise<string> {
    await session.ledger.sync();
    const undoOf = (name: string): string | undefined => this.#effects[name]?.undo;
    const context = { session: session as Conversation, seen, hearing, isJudged: session.options.isJudged, undoOf };
    // The model quotes what it was shown, and the ledger has that without its credentials.
    return maskCredentials(inWords(await tool.run(context, maskCredentialsIn(input))));
  }

  /** Runs a tool that changes nothing, and records what it returned or threw. */
  async look(
    context: () => Promise<Context>,
    call: RequestedCall,
    execute: Execute,
    { shown }: Showing,
  ): Promise<unknown> {
    const ran: Ran = { call, since: this.#showing.seq, handoffs: [] };
    const record = async (content: () => unknown): Promise<void> => {
      if (!shown) this.#unshown.push(ran);
      else await this.#record(await context(), ran, asText(await content()));
    };
    let output: unknown;
    try {
      output = await current.run({ delegate: this.#delegator(context, ran) }, execute, call.input);
    } catch (error) {
      ran.hasFailed = true;
      // LangGraph throws to pause a run, which is no failure of the tool.
      if (!Object(error).is_bubble_up) await record(() => messageOf(error));
      throw error;
    }
    ran.hasFailed = isReported(output);
    await record(() => shown?.(output));
    return output;
  }

  /** How a call of an effect is carried out, once its id is known. */
  performer(context: Context, call: RequestedCall, execute: Execute, { shown }: Showing): Perform {
    const { session, turn, seen, hearing } = context;
    const { ledger, name } = session;
    const { outcome, ...options } = this.#effects[call.name];
    const { asReturned = (output) => output } = this.#host;
    return async (id, ifSeq) => {
      const [known, effect] = [ledger.get(id), { id, session: name }];
      const isOwn = !isUsed(known) || isFor(known, plain(call.input));
      const isWithheld = known?.phase !== "done" || withheldFor(ledger, effect) !== undefined;
      if (isWithheld) await ledger.apply([withholding(effect, isOwn ? call.id : "")]);
      const ran: Ran = { call, since: ledger.seq, handoffs: [] };
      const delegate = this.#delegator(async () => context, ran);
      const show = async (output: unknown): Promise<void> => {
        const text = shown && asText(await shown(output));
        if (text !== undefined) await showEffect(session, ledger.get(id) as Item, { text, output }, hearing);
      };
      const made = await performEffect(session, {
        id,
        ifSeq,
        source: turn?.message,
        call: this.#live(call, seen),
        input: call.input,
        options: { ...options, outcome: (output: unknown) => outcome?.(asReturned(output)) },
        undoes: Object.keys(this.#effects).filter((tool) => this.#effects[tool].undo === call.name),
        execute: (given, attempt) => current.run({ attempt, delegate }, execute, given),
      }).catch(async (error) => {
        if (error instanceof Reported) await show(error.output);
        if (error instanceof Reported && ledger.get(id)?.phase === "done") return { output: error.output };
        throw error;
      });
      const { phase, result, session: whose = name } = ledger.get(id) as Item;
      if (phase !== "done" || whose !== name) return made;
      if (ran.handoffs.length > 0) await ledger.apply([{ op: "infer", id, add: ran.handoffs }]);
      if (made) await this.#afterRunning(session, id, ran, textOf(result));
      if (made || (isWithheld && isOwn)) await show(made ? made.output : structuredClone(result));
      return made;
    };
  }

  /** Records the results among some messages as the model is about to get them, which is after any masking. */
  async show(context: Omit<Context, "seen">, messages: readonly Incoming[], seen: number): Promise<void> {
    const { session, hearing } = context;
    const { ledger } = session;
    const shown = messages.filter(({ role, isHidden }) => role !== "tool" || !isHidden);
    const [held, last, isFirst] = [resultsIn(shown), lastStepIn(shown), !this.#hasShown];
    this.#hasShown = true;
    const isHeld = ({ call }: Ran): boolean => held.some(({ id }) => id === call.id);
    const ran = this.#unshown.filter(isHeld);
    this.#unshown = this.#unshown.filter((each) => !ran.includes(each));
    // Those that ran in an earlier request are known only by their messages.
    const earlier = isFirst
      ? last.calls.filter(({ id, name }) => this.#isLookup(name) && !ran.some(({ call }) => call.id === id))
      : [];
    for (const each of [...ran, ...earlier.map((call): Ran => ({ call, since: ledger.seq, handoffs: [] }))]) {
      const isIts = ({ id }: { id: string }): boolean => id === each.call.id;
      const result = (ran.includes(each) ? held : last.results).findLast(isIts);
      // A tool that was tried again has run more than once.
      if (!result || (ran.findLast(({ call }) => isIts(call)) ?? each) !== each) continue;
      const hasFailed = each.hasFailed || result.isError || isReported(result.content);
      await this.#record({ ...context, seen }, { ...each, hasFailed }, textOf(result.content));
    }
    if (!isFirst && last.results.every(({ name }) => this.#isLookup(name))) return;
    for (const effect of ledger.items({
      session: session.name,
      kind: "effect",
      newestFirst: true,
      limit: RECENT_EFFECTS,
    })) {
      const callId = withheldFor(ledger, effect);
      const result = callId ? held.findLast(({ id }) => id === callId) : undefined;
      const isDue = effect.phase === "done" || last.results.some((each) => each === result);
      if (result && !result.isError && isDue)
        await showEffect(session, effect, { text: textOf(result.content) }, hearing);
    }
    if (isFirst) await this.giveUp(session);
  }

  /**
   * The turn is over, and some results may never be shown. One whose prose could say that its effect failed stays unread,
   * for a later request to show or a person to clear. The others need no reader.
   */
  async giveUp(session: Context["session"]): Promise<void> {
    const { ledger, name } = session;
    const spared = ledger
      .unread({ session: name })
      .filter((item) => withheldFor(ledger, item) !== undefined && !isJudgesToRead(lineOf(item, 0) as Line));
    if (spared.length > 0) await ledger.apply(spared.map(({ id }) => session.marking(id, false)));
  }

  handOff(
    { session, seen }: Context,
    name: string,
    delegation: Delegation,
    receiver = { hasHistory: false },
  ): Promise<{ id: string; prompt: string }> {
    return handOff(session, this.#live({ name, input: { task: delegation.task } }, seen), delegation, receiver);
  }

  #isLookup(tool: string): boolean {
    return !Object.hasOwn(this.#effects, tool) && !CHAT_TOOLS.some(({ name }) => name === tool);
  }

  #delegator(context: () => Promise<Context>, { call, handoffs }: Ran): (delegation: Delegation) => Promise<string> {
    return async (delegation) => {
      const now = await context();
      const { id, prompt } = await this.handOff(now, call.name, delegation);
      const { version } = now.session.ledger.get(id) as Item;
      handoffs.push({ ...suggestion(id, "delegation", "it is the delegated run's answer"), version });
      return prompt;
    };
  }

  async #record({ session, seen }: Context, ran: Ran, text: string): Promise<void> {
    await session.ledger.sync();
    const live = { ...this.#live(ran.call, seen), handoffs: ran.handoffs };
    const id = await recordAnswer(session, live, { text, outcome: ran.hasFailed ? "failed" : "done" });
    await this.#afterRunning(session, id, ran, text);
    const isChat = session.names.conversation !== undefined;
    if (isChat && !session.options.isJudged && mayRepeat(live)) await new Reader(session).afterCall(id);
  }

  async #afterRunning(
    { ledger }: Context["session"],
    id: string,
    { call, since, handoffs }: Ran,
    text: string,
  ): Promise<void> {
    const said = leavesOf(plain(call.input)).map(([, leaf]) => leaf);
    const commands = pastOwnChanges(ledger, id, since, said, text);
    if (commands.length > 0) await ledger.apply(commands);
    await noteReturned(
      ledger,
      handoffs.map(({ id }) => id),
    );
    // The model is about to have this result, so a step around the agent relies on it.
    if (ledger.get(id)?.status === "valid") this.#showing.get(id);
  }

  #live({ name, input }: Omit<RequestedCall, "id">, seen: number): LiveCall & { seen: number } {
    const isEffect = (): true | undefined => Object.hasOwn(this.#effects, name) || undefined;
    return { ...this.#host.calls.actionOf({ name, input: plain(input) }, isEffect), seen };
  }
}
