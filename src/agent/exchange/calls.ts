// Which effect each call of a run stands for. A web handler starts afresh with each request, so what earlier requests
// gave the model is read from the messages that come in, and from a bookmark for each call.
import { type Json, sameJson } from "../../core/model/json.js";
import type { Item } from "../../index.js";
import { callIn } from "../action.js";
import { askersOf, moving, owing } from "../chat/askers.js";
import { ChatMessages, numberOf } from "../chat/messages.js";
import { isAwaited, type Turn } from "../chat/turn.js";
import type { RunSession } from "../live.js";
import { shortDigest } from "../names.js";
import type { StartedCall } from "./context.js";
import type { EffectEnding } from "./effects.js";
import {
  ahead,
  effectIds,
  effectsOfRun,
  GIVEN,
  type GivenOutcome,
  isFor,
  isForeign,
  isUsed,
  latestEffects,
  type Positions,
  positionFor,
  positionsPast,
  turningDown,
} from "./positions.js";
import { doneAlready, notRun, undoneAlready } from "./refusals.js";
import { asSent, type Incoming, lastStepIn, type RequestedCall } from "./request.js";

export type PositionsByTool = readonly (readonly [tool: string, Positions])[];

interface TrackedCall {
  readonly call: RequestedCall;
  /** Its key in `GIVEN`. */
  readonly key: string;
  given?: GivenOutcome;
  /** What it was given, while that was in doubt. A judge may yet read in an undoing's result that it worked. */
  undecided?: GivenOutcome;
  isRunning?: boolean;
}

export type UnseenEffects = Record<"forThis" | "forLast", Item[]>;

type ChosenEffect = GivenOutcome & { id: string };
type Perform = (id: string, ifSeq: number) => Promise<EffectEnding>;

const ON_OTHER = "If that is what you meant, go on. Call again only for a different action.";
const ON_IDENTICAL = "The user may not have heard of it. Tell them, and call again only if they want a second one.";

const isSameCall = (a: RequestedCall, b: RequestedCall): boolean =>
  a.name === b.name && sameJson(asSent(a.input), asSent(b.input));

export class EffectCalls {
  readonly #session: RunSession;
  readonly #turn?: Turn;
  /** Where the run stood before the messages that are read. */
  readonly #carried: Map<string, Positions>;
  /** How often each call id has been used, since some providers use one again. */
  readonly #uses = new Map<string, number>();
  /** The calls of earlier replies, and those of the latest. */
  readonly #past: TrackedCall[] = [];
  #latest: TrackedCall[] = [];

  constructor(session: RunSession, turn?: Turn, carried: PositionsByTool = []) {
    this.#session = session;
    this.#turn = turn;
    this.#carried = new Map(carried);
  }

  /** Goes on past the calls that a request holds. Their bookmarks are read from the message `from` on. */
  takeUp(messages: readonly Incoming[], from: number, isEffect: (tool: string) => boolean): void {
    for (const [at, message] of messages.entries()) {
      if (message.role !== "tool" || !isEffect(message.name)) continue;
      const uses = this.#countUse(message);
      const tracked = at >= from ? this.#track({ ...message, input: null }, uses) : undefined;
      // An error in the place of a result, as from a timeout, did not give the model the outcome.
      if (tracked?.given && (tracked.given.wasTold || !message.isError)) this.#past.push(tracked);
    }
    // The last reply's calls may have run in another process, before a pause.
    const { calls, results } = lastStepIn(messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1));
    const waiting = calls.filter(({ id, name }) => isEffect(name) && !results.some((result) => result.id === id));
    this.#latest = waiting.map((call) => this.#track(call));
  }

  /** The model is about to reply again. What is still running, it has stopped waiting for. */
  nextReply(): void {
    for (const tracked of this.#latest) {
      const effect = this.#session.ledger.get(tracked.undecided?.id ?? "");
      if (effect?.compensates && effect.phase === "done") tracked.given = tracked.undecided;
      if (tracked.isRunning) tracked.given = undefined;
    }
    this.#past.push(...this.#latest.splice(0));
  }

  get positionsByTool(): PositionsByTool {
    const tools = new Set([...this.#carried.keys(), ...this.#past.map(({ call }) => call.name)]);
    return Array.from(tools, (tool) => [tool, this.#positions(tool)]);
  }

  /**
   * What is done and is not among the model's messages: for this work, and for earlier messages, where this one may be
   * an edit of those, or a reply may have been lost.
   */
  unseen(tools: readonly string[]): UnseenEffects {
    const [session, turn] = [this.#session, this.#turn];
    const own = tools.flatMap((tool) => {
      const effectAt = effectsOfRun(session, tool, turn);
      return ahead(this.#positions(tool), effectAt).flatMap((position) => effectAt(position) ?? []);
    });
    const answered = turn ? (turn.unshownFrom ?? new ChatMessages(session).beside(turn.unanswered, -1)) : 0;
    const lately = this.#ofOtherTurns(answered > 0 ? session.names.prompt(answered) : undefined);
    const others = lately.filter(({ id }) => !own.some((effect) => effect.id === id) && !this.#givenFor(id));
    const isForThis = (effect: Item): boolean => isAwaited(session, turn as Turn, effect);
    const stands = ({ phase, stale }: Item): boolean => phase === "done" && !stale;
    return {
      forThis: [...own, ...others.filter(isForThis)].filter(stands),
      forLast: others.filter((effect) => turn?.unshownFrom !== undefined && stands(effect) && !isForThis(effect)),
    };
  }

  /** `isOneReply` says that the calls since `nextReply` are known to have been asked for together. */
  async make(call: StartedCall, perform: Perform, isOneReply: boolean, signal?: AbortSignal): Promise<unknown> {
    const tracked = this.#begin(call, isOneReply);
    const isLate = (): boolean => signal?.aborted === true || !this.#latest.includes(tracked);
    const give = (given: GivenOutcome): void => {
      call.effect = given.id;
      tracked.given = isLate() ? undefined : given;
    };
    let hasOutcome = false;
    try {
      const output = await this.#carryOut(call, give, perform);
      hasOutcome = this.#session.ledger.get(call.effect ?? "")?.phase !== "in-doubt";
      if (!hasOutcome) tracked.undecided = tracked.given;
      return output;
    } finally {
      // A call that ended with no outcome keeps its position for the model's next try.
      if (isLate() || !(hasOutcome || tracked.given?.wasTold)) tracked.given = undefined;
      tracked.isRunning = false;
      await this.#store(tracked, call.effect);
    }
  }

  #begin(call: RequestedCall, isOneReply: boolean): TrackedCall {
    const { id, name } = call;
    const running = this.#past.filter((each) => each.isRunning && each.call.name === name);
    if (running.length > 0 && !running.some((each) => isSameCall(each.call, call)))
      throw notRun("in-doubt", name, "an earlier call is still running");
    const again = this.#latest.find(
      (each) => !each.isRunning && each.call.id === id && each.call.name === name && (id !== "" || !each.given),
    );
    const others = this.#latest.filter((each) => each !== again);
    if (isOneReply && others.some((each) => (each.isRunning || each.given) && isSameCall(each.call, call))) {
      const advice = "If it should happen once more, call it again.";
      throw notRun("exists", name, "the same reply had already called it with these arguments", advice);
    }
    const tracked = { call, key: (again ?? this.#track(call)).key, isRunning: true };
    this.#latest = [...others, tracked];
    return tracked;
  }

  async #carryOut(call: RequestedCall, give: (given: GivenOutcome) => void, perform: Perform): Promise<unknown> {
    const [session, { ledger }, input] = [this.#session, this.#session, asSent(call.input)];
    for (;;) {
      give({ wasTold: false });
      await ledger.sync();
      const [{ seq }, message] = [ledger, this.#turn?.message];
      if (message && ledger.get(message) && new ChatMessages(session).isReplaced(numberOf(message)))
        throw notRun("conflict", call.name, "the user has replaced the message that asked for it", "Stop here.");
      const chosen = this.#choose(call.name, input);
      give(chosen);
      const known = ledger.get(chosen.id);
      if (known && chosen.wasTold) throw doneAlready(ledger, call.name, [known], ON_IDENTICAL);
      const isTaken = isUsed(known) && !isFor(known, input);
      const moves = known && message && !isTaken ? moving(session, known, message) : [];
      if (moves.length > 0) {
        await ledger.apply(moves);
        continue;
      }

      if (isFor(known, input) && turningDown(known) !== undefined) return turningDown(known);
      const isSettled = known?.phase === "compensated" || (isTaken && known?.phase === "done");
      const performed = isSettled ? undefined : await perform(chosen.id, seq);
      const effect = ledger.get(chosen.id) as Item;
      if (performed === "overtaken" || isForeign(this.#session, effect)) continue;
      if (effect.phase === "failed" || effect.phase === "in-doubt") return performed?.output;
      if (!isFor(effect, input)) throw this.#tellOfOthers(call.name, chosen, give);
      if (effect.phase !== "compensated") return performed ? performed.output : structuredClone(effect.result);
      give({ ...chosen, wasTold: true });
      throw undoneAlready(effect.id);
    }
  }

  /** The position held another call. The model hears at once of all that it has not seen, so that it can go on. */
  #tellOfOthers(tool: string, chosen: ChosenEffect, give: (given: GivenOutcome) => void): Error {
    const [effectAt, { ledger }] = [effectsOfRun(this.#session, tool, this.#turn), this.#session];
    const isSettled = (position: number): boolean => ["done", "compensated"].includes(effectAt(position)?.phase ?? "");
    const also = ahead(this.#positions(tool), effectAt).filter(isSettled);
    give({ ...chosen, wasTold: true, also });
    return doneAlready(ledger, tool, [ledger.get(chosen.id), ...also.map(effectAt)] as Item[], ON_OTHER);
  }

  /** A call is known by what it is, and then by its position. */
  #choose(tool: string, input: Json): ChosenEffect {
    const effectAt = effectsOfRun(this.#session, tool, this.#turn);
    const position = positionFor(input, this.#positions(tool), effectAt);
    const turn = this.#turn;
    const isIdentical = (effect: Item): boolean => callIn(effect).name === tool && sameJson(effect.input, input);
    const identical = isFor(effectAt(position), input) ? [] : this.#ofOtherTurns(undefined, isIdentical);
    const awaited = identical.find(
      (effect) => this.#givenFor(effect.id)?.wasTold !== false && isAwaited(this.#session, turn as Turn, effect),
    );
    if (awaited) return { id: awaited.id, wasTold: false };
    // Having heard of one identical call, a model that calls again means it.
    const hasHeard = this.#all.some(({ call, given }) => given?.id && isSameCall(call, { id: "", name: tool, input }));
    const unconfirmed =
      turn?.isUnconfirmed &&
      !hasHeard &&
      identical.find(({ id, phase }) => phase === "done" && !this.#givenFor(id)?.wasTold);
    return unconfirmed
      ? { id: unconfirmed.id, wasTold: true }
      : { id: effectIds(this.#session, tool)(position), position, wasTold: false };
  }

  get #all(): TrackedCall[] {
    return [...this.#past, ...this.#latest];
  }

  #givenFor(id: string): GivenOutcome | undefined {
    return this.#all.findLast(({ given }) => given?.id === id)?.given;
  }

  /** The chat's effects that have no position in this turn: the unsettled, and the latest of those `after` an item. */
  #ofOtherTurns(after?: string, isMeant: (effect: Item) => boolean = () => true): Item[] {
    const [session, turn] = [this.#session, this.#turn];
    if (!turn) return [];
    const found = after
      ? session.find({ kind: "effect", after }).toReversed()
      : [...session.find({ kind: "effect", status: "uncertain" }), ...latestEffects(session)];
    const isByPosition = (effect: Item): boolean =>
      session.names.isOwn(effect.id) && askersOf(session, effect).messages?.[0] === turn.message;
    return found.filter((effect) => isMeant(effect) && !isByPosition(effect));
  }

  /** The calls of one reply were all decided on before the model was told of any other. */
  #positions(tool: string): Positions {
    const givenTo = (calls: readonly TrackedCall[]): GivenOutcome[] =>
      calls.flatMap(({ call, given }) => (call.name === tool && given) || []);
    const latest = givenTo(this.#latest).map((given) => ({ ...given, also: [] }));
    return positionsPast([...givenTo(this.#past), ...latest], this.#carried.get(tool));
  }

  /** Notes a use of a call's id, and says how many came before. */
  #countUse({ name, id }: Pick<RequestedCall, "name" | "id">): number {
    const uses = this.#uses.get(`${name} ${id}`) ?? 0;
    this.#uses.set(`${name} ${id}`, uses + 1);
    return uses;
  }

  #track(call: RequestedCall, uses = this.#countUse(call)): TrackedCall {
    const { ledger, names } = this.#session;
    // Before format 3, a key had the run's bare name.
    const [key, formerly] = [names.ownRun, names.run].map((run) => shortDigest([run, call.name, call.id, uses], 20));
    const given = GIVEN.get(ledger, key) ?? GIVEN.get(ledger, formerly);
    return { call, key, given: isForeign(this.#session, ledger.get(given?.id ?? "")) ? undefined : given };
  }

  async #store({ key, given }: TrackedCall, id = ""): Promise<void> {
    const session = this.#session;
    const effect = session.ledger.get(id);
    const commands = [
      ...(given ? [GIVEN.set(given, key)] : []),
      ...(this.#turn && isUsed(effect) ? owing(session, effect, !given) : []),
    ];
    // If this is lost, a later call is taken for a retry, and the model must still have the outcome.
    if (commands.length > 0) await session.ledger.apply(commands).catch(() => {});
  }
}
