// How a tool that changes the world is run, at most once for its position.
import * as z from "zod";
import { callIn } from "../../../agent/action.js";
import { tidyAfter } from "../../../agent/answers.js";
import { Cursor, selectedSince } from "../../../agent/cursor.js";
import { type Line, lineOf } from "../../../agent/findings/dialogue.js";
import type { Suggestion } from "../../../agent/inference/infer.js";
import type { Hearing } from "../../../agent/judge/judge.js";
import { isJudgesToRead } from "../../../agent/judge/results.js";
import type { LiveCall, LiveSession } from "../../../agent/live.js";
import type { RunNames } from "../../../agent/names.js";
import { type Outcome, outcomeOf } from "../../../agent/outcome.js";
import { leavesOf } from "../../../agent/text/values.js";
import { hasUndone, undoneBy } from "../../../agent/undo.js";
import type { Support } from "../../../core/model/commands.js";
import { hasCode } from "../../../core/model/errors.js";
import { sameJson } from "../../../core/model/json.js";
import { parse } from "../../../core/model/parse.js";
import { isSelection } from "../../../core/model/selection.js";
import { firstFew } from "../../../core/model/wording.js";
import { type Attempt, type Item, type Json, type Ledger, RelianceError } from "../../../index.js";
import type { EffectOptions } from "./options.js";
import { madeOnOldWords, mayHaveHappened, plain, Reported } from "./outputs.js";
import { checkOutcome, TurnedDown } from "./turned-down.js";

type RunSession = LiveSession<RunNames>;

export interface EffectCall {
  readonly id: string;
  readonly call: LiveCall & { readonly seen: number };
  /** The arguments as the framework parsed them, which need not be JSON. */
  readonly input: unknown;
  readonly options: EffectOptions;
  /** The tools whose calls this one undoes. */
  readonly undoes: readonly string[];
  readonly hearing?: Hearing;
  execute(input: unknown, attempt: Attempt): unknown;
}

/** `ran` is absent where the ledger had the result already. */
export interface Performed {
  readonly result: unknown;
  readonly ran?: { readonly output: unknown };
}

const outcome = z.enum(["done", "failed", "in-doubt"]).optional();

function holds(ledger: Ledger, { id, version }: Suggestion): boolean {
  const item = ledger.get(id);
  return item?.status === "valid" && item.version === version;
}

/** No edge can say that a call rests on a rule that the model has not read, and a selection is of the present. */
function checkSeen(
  { ledger, scope }: RunSession,
  { name, seen }: EffectCall["call"],
  members: readonly Support[] = [],
): void {
  const rules = new Cursor(ledger, seen).changedRules(scope);
  const changed = new Set([...rules.map(({ id }) => id), ...selectedSince(ledger, members, seen)]);
  if (changed.size === 0) return;
  const which = firstFew([...changed]);
  const advice = "Read the brief as it is now, and call again if it is still right.";
  throw new RelianceError("conflict", `${name} was not run: ${which} changed after you decided on it. ${advice}`);
}

/** The effect that a call undoes. A call that has begun before keeps the one that it had. */
function effectUndone(session: RunSession, { id, call, undoes }: EffectCall): Item | undefined {
  const { ledger } = session;
  const known = ledger.get(id);
  if (known && known.phase !== "failed") return ledger.get(known.compensates ?? "");
  if (undoes.length === 0) return undefined;
  const standing = ledger
    .items({ kind: "effect", scope: session.scope })
    .filter((item) => item.phase === "done" && undoes.includes(callIn(item).name) && !item.accepted);
  // With no arguments to go by, only this work's own effects can be meant.
  const isNamed = leavesOf(call.input).length > 0;
  return undoneBy(call.input, isNamed ? standing : standing.filter((item) => session.owns(item)));
}

function kept(output: unknown): unknown {
  try {
    return plain(output);
  } catch {
    // It has happened. The ledger records that, and why it could not keep the result.
    return output;
  }
}

/** An effect is marked unread before it runs, so that no crash leaves its result out. Often the judge is not needed. */
async function spareJudge(session: RunSession, id: string, isDecided: boolean): Promise<void> {
  const item = session.ledger.get(id);
  if (!item?.unread || item.phase === "running") return;
  const isWanted = session.names.conversation !== undefined || isJudgesToRead(lineOf(item, 0) as Line);
  if (isDecided || item.phase !== "done" || !isWanted) await session.ledger.apply([session.marking(id, false)]);
}

export async function performEffect(session: RunSession, effect: EffectCall): Promise<Performed> {
  const { ledger } = session;
  const { id, call, hearing } = effect;
  const { reliesOn: declared, undo: _, outcome: decide, ...options } = effect.options;
  const members = typeof declared === "function" ? declared(effect.input) : declared;
  const wasDone = ledger.get(id)?.phase === "done";
  if (!wasDone) checkSeen(session, call, members);
  const undone = effectUndone(session, effect);
  const { title, text, scope, reliesOn: inferred } = session.describe(id, call);
  // Work is undone because its grounds have fallen, so the undoing cannot rest on them.
  const suggested = effect.undoes.length > 0 ? inferred.filter((member) => holds(ledger, member)) : inferred;
  const reliesOn = members?.map((member) => (isSelection(member) ? member : session.pin(member, call))) ?? suggested;
  const work = { reliesOn, underRules: true, seen: call.seen, unread: session.options.isJudged || undefined };
  let hasRun = false;
  let ran: Performed["ran"];
  let told: Outcome | undefined;

  async function run(attempt: Attempt<Json>): Promise<unknown> {
    hasRun = true;
    const given = sameJson(attempt.input, call.input) ? effect.input : structuredClone(attempt.input);
    const output = await effect.execute(given, attempt);
    ran = { output };
    told = parse(outcome, decide?.(output), `what the outcome option of ${call.name} returned`);
    const ofUndoing = undone && !told && ((await hasUndone(undone, call, output, hearing)) ? "done" : "in-doubt");
    checkOutcome(told ?? (ofUndoing || outcomeOf(call, output)), output);
    return kept(output);
  }

  try {
    const grounds = undone ? { compensates: undone.id, reliesOn: [], underRules: true, seen: call.seen } : work;
    const result = await ledger.effect<unknown, Json>({
      ...options,
      ...grounds,
      id,
      input: call.input,
      title,
      text,
      scope,
      session: session.name,
      run,
    });
    if (undone && session.names.conversation !== undefined) await tidyAfter(session, undone);
    return { result, ran };
  } catch (cause) {
    // It was done with another input, which the caller tells the model in its own words.
    if (hasCode(cause, "conflict") && "result" in cause) return { result: cause.result, ran };
    // An earlier attempt may have happened all the same.
    if (cause instanceof TurnedDown && ledger.get(id)?.phase !== "failed") throw new Reported(ran?.output);
    if (cause instanceof TurnedDown) return { result: undefined, ran };
    if (!hasRun && !members && hasCode(cause, "unsupported"))
      throw madeOnOldWords(ledger, call.name, suggested) ?? cause;
    throw !hasRun && hasCode(cause, "in-doubt") ? mayHaveHappened(call.name, id, cause) : cause;
  } finally {
    // If this cannot be written, the judge reads one result too many.
    if (!wasDone) await spareJudge(session, id, told !== undefined).catch(() => {});
  }
}
