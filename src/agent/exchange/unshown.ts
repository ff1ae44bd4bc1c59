// A result is recorded as the model is about to get it, which is after whatever the framework masks or drops.
import type { Item } from "../../index.js";
import { callIn } from "../action.js";
import { CHAT_TOOLS } from "../chat/tools.js";
import { isJudgesToRead, undoingQuestion } from "../judge/results.js";
import { flagsIsError, showsUndone } from "../outcome.js";
import { mayRepeat } from "../plain/repeats.js";
import { Reader } from "../reader.js";
import { asShown, showing, withheldFor } from "../shown.js";
import { tidyAfter } from "../undo.js";
import { afterRunning } from "./after-running.js";
import { recordLookup } from "./answers.js";
import { isEffectIn, liveCall, type RunContext, type StartedCall } from "./context.js";
import { isForgotten } from "./forgotten.js";
import { latestEffects } from "./positions.js";
import { type HeldResult, type Incoming, lastStepIn } from "./request.js";

async function showLookup(context: RunContext, started: StartedCall, { read, isError }: HeldResult): Promise<void> {
  const { session, isJudged } = context;
  if (isForgotten(context)) return;
  const [call, text] = [{ ...liveCall(context, started), handoffs: started.handoffs }, read()];
  const hasFailed = started.hasFailed || isError || flagsIsError(text);
  const id = await recordLookup(session, call, { text, outcome: hasFailed ? "failed" : "done" });
  await afterRunning(context, started, id, text);
  if (session.names.isChat && !isJudged && mayRepeat(call)) await new Reader(session).afterCall(id);
}

async function showEffect({ session, hearing }: RunContext, effect: Item, text: string): Promise<void> {
  const { ledger } = session;
  const [undone, call] = [ledger.get(effect.compensates ?? ""), callIn(effect)];
  const isUndecided = undone && effect.phase === "in-doubt" && showsUndone(call, text) === undefined;
  if (isUndecided && (await hearing?.ask(undoingQuestion(asShown(ledger, undone), call, text), call.name))) {
    await ledger.settle(effect.id, { phase: "done", result: text, fence: effect.fence });
    await tidyAfter(session, undone);
  }
  const now = ledger.get(effect.id) as Item;
  if (now.phase === "done") await ledger.apply(showing(now, text));
}

/** The calls of one request whose results no model call has had yet. */
export class UnshownCalls {
  readonly #calls = new Map<string, StartedCall>();
  #hasLookedBack = false;

  /** A tool that is tried again under one id has its last result shown. */
  add(call: StartedCall): void {
    this.#calls.set(call.id, call);
  }

  async show(context: RunContext, call: StartedCall, result: HeldResult): Promise<void> {
    const { ledger } = context.session;
    this.#calls.delete(call.id);
    if (!isEffectIn(context.options, call.name)) return showLookup(context, call, result);
    const effect = ledger.get(call.effect ?? "");
    if (effect && !result.isError && withheldFor(ledger, effect) === call.id)
      await showEffect(context, effect, result.read());
  }

  /** Takes the results from the messages of a model call. */
  async showAll(context: RunContext, messages: readonly Incoming[]): Promise<void> {
    const isFirst = !this.#hasLookedBack;
    this.#hasLookedBack = true;
    const earlier = isFirst ? this.#leftByEarlierRequests(context, messages) : [];
    for (const call of [...earlier.filter(({ id }) => !this.#calls.has(id)), ...this.#calls.values()]) {
      const result = messages.findLast((each) => each.role === "tool" && each.id === call.id);
      if (result?.role === "tool" && !result.isHidden) await this.show(context, call, result);
    }
    if (isFirst) await giveUpOnUnshown(context);
  }

  /** A request that was cut short, or a graph's node with a session of its own, leaves its results to the next. */
  #leftByEarlierRequests({ session, options }: RunContext, messages: readonly Incoming[]): StartedCall[] {
    const { ledger, name } = session;
    const { calls, results } = lastStepIn(messages);
    const answered = calls.filter(({ id }) => results.some((result) => result.id === id));
    const lookups = answered.filter(
      (call) => !isEffectIn(options, call.name) && !CHAT_TOOLS.some(({ name }) => name === call.name),
    );
    const hasEffects = results.some((result) => isEffectIn(options, result.name));
    const recent = hasEffects ? latestEffects(session) : ledger.unread({ session: name });
    const effects = recent.flatMap((effect) => {
      const id = withheldFor(ledger, effect);
      const isDue = effect.phase === "done" || results.some((result) => result.id === id);
      return id && isDue ? { ...callIn(effect), id, effect: effect.id } : [];
    });
    return [...lookups, ...effects].map((call) => ({ ...call, since: ledger.seq, handoffs: [] }));
  }
}

/**
 * A turn is over, and some results may never be shown. One whose prose could say that its effect failed stays unread,
 * for a later request to show or a person to clear. The others need no reader.
 */
export async function giveUpOnUnshown({ session }: RunContext): Promise<void> {
  const { ledger, name } = session;
  const withheld = ledger.unread({ session: name }).filter((item) => withheldFor(ledger, item) !== undefined);
  const spared = withheld.filter((effect) => !isJudgesToRead(effect));
  if (spared.length > 0) await ledger.apply(spared.map(({ id }) => session.marking(id, false)));
}
