// How a tool that changes the world is run, once `EffectCalls` has chosen its effect.
import * as z from "zod";
import type { Support } from "../../core/model/commands.js";
import { hasCode, messageOf } from "../../core/model/errors.js";
import { sameJson } from "../../core/model/json.js";
import { parse } from "../../core/model/parse.js";
import { isSelection } from "../../core/model/selection.js";
import { firstFew, literal } from "../../core/model/wording.js";
import { type Attempt, type Item, type Json, NotPerformed } from "../../index.js";
import { callIn, type ToolCall } from "../action.js";
import { Cursor, selectedSince } from "../cursor.js";
import { isJudgesToRead } from "../judge/results.js";
import { fieldsOf, jsonOf, textOf } from "../loose.js";
import { flagsIsError, OUTCOMES, type Outcome, outcomeOf, refusesArguments, showsUndone } from "../outcome.js";
import { LONGEST } from "../recorder.js";
import { withheldFor, withholding } from "../shown.js";
import { excerpt } from "../text/excerpt.js";
import { leavesOf } from "../text/values.js";
import { tidyAfter, undoneBy } from "../undo.js";
import { afterRunning } from "./after-running.js";
import { liveCall, type RunContext, type StartedCall } from "./context.js";
import { isForgotten } from "./forgotten.js";
import { isFor, isUsed, TURNED_DOWN } from "./positions.js";
import { madeOnOldState, notRun } from "./refusals.js";
import { asSent } from "./request.js";

/** The tool's own output, or nothing where the ledger had the result. `overtaken` says to choose the effect again. */
export type EffectEnding = { readonly output: unknown } | "overtaken" | undefined;

/** An attempt's input may be an earlier call's. */
export type ExecuteTool = (input: unknown, attempt?: Attempt) => unknown;

const outcome = z.enum(OUTCOMES).optional();
const ON_DOUBT =
  "Do not try it another way. Ask the user to find out. Whoever operates you records the answer with `reliance settle`.";

/** No edge can say that a call rests on a rule that the model has not read, and a selection is of the present. */
function checkBriefIsCurrent({ session, seen }: RunContext, tool: string, declared: readonly Support[] = []): void {
  const { ledger, scope } = session;
  const rules = new Cursor(ledger, seen).changedRules(scope).filter((rule) => session.sees(rule));
  const changed = [...new Set([...rules.map(({ id }) => id), ...selectedSince(ledger, declared, seen)])];
  const advice = "Read the brief as it is now, and call again if it is still right.";
  if (changed.length > 0)
    throw notRun("conflict", tool, `${firstFew(changed)} changed after you decided on it`, advice);
}

/** The effect that a call of an undoing tool names. */
function effectNamed({ session, options, undoOf }: RunContext, { name, input }: ToolCall): Item | undefined {
  const { conversation: _, ...wider } = session.scope ?? {};
  const standing = session.ledger
    .items({ kind: "effect", scope: options.user === undefined ? session.scope : wider })
    .filter((item) => item.phase === "done" && undoOf?.(callIn(item).name) === name && !item.accepted)
    // One run may undo what another did, but no chat's work is undone from outside.
    .filter((item) => item.scope.conversation === undefined || session.sees(item));
  // With no arguments to go by, only this work's own effects can be meant.
  return undoneBy(input, leavesOf(input).length > 0 ? standing : standing.filter((item) => session.owns(item)));
}

/** What a result's structure says. An undoing is in doubt unless it shows that it worked, until a judge reads its prose. */
function outcomeShown(call: ToolCall, output: unknown, isUndoing: boolean): Outcome | undefined {
  const shown = outcomeOf(call, output);
  if (!isUndoing || (shown === "failed" && flagsIsError(output))) return shown;
  return showsUndone(call, output) ? "done" : "in-doubt";
}

/** What `ledger.effect` is to store for an output. It takes a throw for a failure, which many tools return. */
function resultFor(output: unknown, ending: Outcome = "done"): unknown {
  if (ending === "failed")
    throw new NotPerformed(TURNED_DOWN + excerpt(JSON.stringify(jsonOf(output)), LONGEST.result));
  if (ending === "in-doubt")
    throw new Error(excerpt(textOf(fieldsOf(output).content ?? jsonOf(output)), LONGEST.result));
  try {
    return asSent(output);
  } catch {
    // It has happened. The ledger records that, and why it could not keep the result.
    return output;
  }
}

/** What a tool threw, as a `NotPerformed` where it surely did nothing. */
function asFailure(tool: string, cause: unknown): unknown {
  // LangGraph throws to pause a run, and later starts the tool again from its top.
  const isEarly = Object(cause).name === "GraphInterrupt" || refusesArguments(tool, messageOf(cause));
  return isEarly ? new NotPerformed(messageOf(cause), { cause }) : cause;
}

/** An effect is marked unread before it runs, so that no crash leaves its result out. Often the judge is not needed. */
async function spareJudge({ session }: RunContext, id: string, isDecided: boolean): Promise<void> {
  const effect = session.ledger.get(id);
  if (!effect?.unread || effect.phase === "running") return;
  const isWanted = !isDecided && effect.phase === "done" && (session.names.isChat || isJudgesToRead(effect));
  if (!isWanted) await session.ledger.apply([session.marking(id, false)]);
}

/** Does the effect `id`, unless the ledger has its result. `ifSeq` is the position at which that id was chosen. */
export async function performEffect(
  context: RunContext,
  started: StartedCall,
  execute: ExecuteTool,
  id: string,
  ifSeq: number,
): Promise<EffectEnding> {
  const { session, turn, seen, isJudged, framework } = context;
  const { ledger, name } = session;
  const [call, known] = [liveCall(context, started), ledger.get(id)];
  const { reliesOn: given, undo: _, outcome: decide, ...options } = context.options.effects[call.name];
  const declared = typeof given === "function" ? given(started.input) : given;
  const wasDone = known?.phase === "done";
  if (!wasDone) checkBriefIsCurrent(context, call.name, declared);
  // Where the position holds another call, this one's result will not show that effect's.
  const showingCall = !isUsed(known) || isFor(known, call.input) ? started.id : "";
  if (!wasDone || withheldFor(ledger, { id, session: name }) !== undefined)
    await ledger.apply([withholding({ id, session: name }, showingCall)]);

  const isUndoing = Object.values(context.options.effects).some(({ undo }) => undo === call.name);
  const named = isUndoing && !isUsed(known) ? effectNamed(context, call) : undefined;
  const undone = isUsed(known) ? ledger.get(known.compensates ?? "") : named;
  const { title, text, scope, reliesOn: inferred } = session.describe(id, call);
  // Work is undone because its grounds have fallen, so the undoing cannot rest on them.
  const suggested = inferred.filter(
    (pin) => !isUndoing || (ledger.get(pin.id)?.status === "valid" && ledger.get(pin.id)?.version === pin.version),
  );
  const reliesOn = declared?.map((member) => (isSelection(member) ? member : session.pin(member, call))) ?? suggested;
  const grounds = undone ? { compensates: undone.id, reliesOn: [] } : { reliesOn, unread: isJudged || undefined };
  // The effect is redacted when it ends, and a crash before that must leave no words behind.
  const isBlank = isForgotten(context);
  const words = isBlank ? { text: call.name, reliesOn: [], unread: undefined } : { input: call.input, title, text };
  const tried: { hasBegun?: true; returned?: { output: unknown }; decided?: Outcome; ending?: Outcome } = {};

  async function run(attempt: Attempt<Json>): Promise<unknown> {
    tried.hasBegun = true;
    const input = isBlank || sameJson(attempt.input, call.input) ? started.input : structuredClone(attempt.input);
    const output = await (async () => execute(input, attempt))().catch((error) => {
      throw asFailure(call.name, error);
    });
    const said = decide?.(framework.asReturned?.(output) ?? output);
    tried.returned = { output };
    tried.decided = parse(outcome, said, `what the outcome option of ${call.name} returned`);
    tried.ending = tried.decided ?? outcomeShown(call, output, undone !== undefined);
    return resultFor(output, tried.ending);
  }

  started.since = ledger.seq;
  try {
    const place = { id, ifSeq, scope, session: name, source: turn?.message, underRules: true, seen };
    await ledger.effect<unknown, Json>({ ...options, ...grounds, ...place, ...words, run });
  } catch (cause) {
    // The model gets a failure that the tool returned as it is. Of a call done with another input, the caller tells it.
    if ((tried.ending ?? "done") !== "done" || (hasCode(cause, "conflict") && "result" in cause)) return tried.returned;
    if (cause instanceof NotPerformed && Object(cause.cause).is_bubble_up) throw cause.cause;
    if (tried.hasBegun) throw cause;
    // Another request has begun the same call, or has changed this effect, since it was chosen.
    if (hasCode(cause, "conflict") && ledger.seq > ifSeq) return "overtaken";
    if (hasCode(cause, "in-doubt"))
      throw notRun("in-doubt", call.name, `the earlier call ${literal(id)} may have happened`, ON_DOUBT, cause);
    throw (!declared && hasCode(cause, "unsupported") && madeOnOldState(ledger, call.name, suggested)) || cause;
  } finally {
    // If this cannot be written, the judge reads one result too many.
    if (!wasDone) await spareJudge(context, id, tried.decided !== undefined).catch(() => {});
  }
  if (undone) await tidyAfter(session, undone);
  if (started.handoffs.length > 0) await ledger.apply([{ op: "infer", id, add: started.handoffs }]);
  if (tried.returned) await afterRunning(context, started, id, textOf(ledger.get(id)?.result));
  return tried.returned;
}
