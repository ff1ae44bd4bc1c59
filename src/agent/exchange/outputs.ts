import { levelOf } from "../../core/model/item.js";
import { literal, quote } from "../../core/model/wording.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import { type Item, type Json, type Ledger, RelianceError } from "../../index.js";
import { callIn } from "../action.js";
import type { Suggestion } from "../inference/infer.js";
import { isAnswer } from "../live.js";
import { fieldsOf, textOf } from "../loose.js";
import { isValue } from "../names.js";
import { fieldsIn } from "../outcome.js";
import { LONGEST } from "../recorder.js";
import { excerpt } from "../text/excerpt.js";

// What the model gets from a tool, and what it is told when its call was not run.

/** The position held another call's outcome. The model has now had it, and this call did not run. */
export class PositionTaken extends RelianceError {}

/** The effect that was chosen for a call is no longer the one. Its cause is the ledger's refusal. */
export class Overtaken extends Error {}

/** A tool returned an error as its result, as MCP's do. The model gets that as it is. */
export class Reported extends Error {
  readonly output: unknown;

  constructor(output: unknown) {
    super(excerpt(textOf(fieldsOf(output).content ?? plain(output)), LONGEST.result));
    this.output = output;
  }
}

export const isReported = (output: unknown): boolean =>
  fieldsOf(typeof output === "string" ? fieldsIn(output) : output).isError === true;

const ROOM_FOR_EFFECTS = 12_000;
const SHORTEST_EFFECT = 120;

export function repeatedInReply(name: string): RelianceError {
  const advice = "If it should happen once more, call it again.";
  return new RelianceError(
    "exists",
    `This call was not run: the same reply had already called ${name} with these arguments. ${advice}`,
  );
}

export const stillRunning = (name: string): RelianceError =>
  new RelianceError("in-doubt", `${name} was not run: an earlier call is still running.`);

export const forOldMessage = (name: string): RelianceError =>
  new RelianceError("conflict", `${name} was not run: the user has replaced the message that asked for it. Stop here.`);

/** A line for each of these effects, or for as many of the latest as there is room for. */
export function linesFor(effects: readonly Item[], room = ROOM_FOR_EFFECTS): string[] {
  const latest = effects.slice(-Math.max(1, room / SHORTEST_EFFECT));
  const length = Math.min(LONGEST.result, Math.max(SHORTEST_EFFECT, room / latest.length) / 2);
  const lines = latest.map((effect) => {
    const { name, input } = callIn(effect);
    const [given, returned] = [input, effect.result].map((value) =>
      excerpt(literal(maskCredentialsIn(value ?? null)), length),
    );
    const end =
      effect.phase === "compensated" ? ", and was undone" : effect.result === undefined ? "" : `, returned ${returned}`;
    return effect.redacted ? `- ${literal(effect.id)}, whose record was removed` : `- ${name} ${given}${end}`;
  });
  return effects.length > latest.length ? [`- ${effects.length - latest.length} earlier ones`, ...lines] : lines;
}

/** What a framework would send to the model. */
export function plain(value: unknown): Json {
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");
}

export const asText = (output: unknown): string =>
  typeof output === "string" ? output : JSON.stringify(plain(output));

export function undoneAlready(id: string): PositionTaken {
  const advice = "Call again only if it should be done anew.";
  return new PositionTaken("unsupported", `This call was not run. ${quote(id)} was done, and then undone. ${advice}`);
}

export function doneOtherwise(name: string, effects: readonly Item[]): PositionTaken {
  const advice = "If that is what you meant, go on. Call again only for a different action.";
  const lead = `This call was not run. Earlier calls of ${name} in this work are done:`;
  return new PositionTaken("exists", `${lead} ${linesFor(effects).join(" ")} ${advice}`);
}

/** The library's refusal names only an id. The model needs to know how to call again. */
export function madeOnOldWords(ledger: Ledger, name: string, pins: readonly Suggestion[]): RelianceError | undefined {
  const changes = pins.flatMap(({ id, version }) => {
    const versions = isValue(id) ? ledger.versions(id) : [];
    const [was, now] = [versions.find((each) => each.version === version)?.text, versions.at(-1)?.text];
    return was && now && was !== now ? `${quote(was)} to ${quote(now)}` : [];
  });
  const isOutdated = ({ id }: Suggestion): boolean =>
    isAnswer(ledger.get(id) as Item) && levelOf((ledger.get(id) as Item).status) === 0;
  const lookup = changes.length === 0 ? pins.find(isOutdated) : undefined;
  if (lookup) {
    const advice = "Look it up again, and go by the new answer.";
    return new RelianceError(
      "unsupported",
      `${name} was not run: it uses ${quote(lookup.id)}, which is out of date. ${advice}`,
    );
  }
  if (changes.length === 0) return undefined;
  const message = `${name} was not run: the user has changed ${changes.join(", and ")}. Go by their later words.`;
  return new RelianceError("unsupported", message);
}

/** The library's advice is for a programmer. A model can neither settle a call nor write a `reconcile`. */
export function mayHaveHappened(name: string, id: string, cause: unknown): RelianceError {
  const advice =
    "Do not try it another way. Ask the user to find out. Whoever operates you records the answer with `reliance settle`.";
  const message = `${name} was not run: the earlier call ${literal(id)} may have happened. ${advice}`;
  return new RelianceError("in-doubt", message, { cause });
}
