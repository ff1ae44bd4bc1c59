import type { Suggestion } from "../../../agent/inference/infer.js";
import { isAnswer } from "../../../agent/live.js";
import { fieldsOf, textOf } from "../../../agent/loose.js";
import { isValue } from "../../../agent/names.js";
import { LONGEST } from "../../../agent/recorder.js";
import { excerpt } from "../../../agent/text/excerpt.js";
import { levelOf } from "../../../core/model/item.js";
import { literal, quote } from "../../../core/model/wording.js";
import { type Item, type Json, type Ledger, RelianceError } from "../../../index.js";

// What the model gets from a tool, and what it is told when its call was not run.

/** The position held another call's outcome. The model has now had it, and this call did not run. */
export class PositionTaken extends RelianceError {}

/** A tool returned an error as its result, as MCP's do. The model gets that as it is. */
export class Reported extends Error {
  readonly output: unknown;

  constructor(output: unknown) {
    super(excerpt(textOf(fieldsOf(output).content ?? plain(output)), LONGEST.result));
    this.output = output;
  }
}

export const isReported = (output: unknown): boolean => fieldsOf(output).isError === true;

const shown = (value: unknown): string => excerpt(literal(value ?? null), LONGEST.result);

export function repeatedInReply(name: string, outcome?: Json): RelianceError {
  const answer = outcome === undefined ? "" : `, and got ${shown(outcome)}`;
  const advice = "If it should happen once more, call it again.";
  return new RelianceError(
    "exists",
    `This call was not run: the same reply had already called ${name} with these arguments${answer}. ${advice}`,
  );
}

/** What a framework would send to the model. */
export function plain(value: unknown): Json {
  return JSON.parse(JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each)) ?? "null");
}

export function undoneAlready(id: string): PositionTaken {
  const advice = "Call again only if it should be done anew.";
  return new PositionTaken("unsupported", `This call was not run. ${quote(id)} was done, and then undone. ${advice}`);
}

export function doneOtherwise(name: string, { input }: Item, result: unknown): PositionTaken {
  return new PositionTaken(
    "exists",
    `This call was not run. An earlier call of ${name} in this work is done: it had the arguments ${shown(input)}, and returned ${shown(result)}. If that is what you meant, go on. Call again only for a different action.`,
  );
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
  const advice = "Do not try it another way. Ask the user to find out, and to record that with `reliance settle`.";
  const message = `${name} was not run: the earlier call ${literal(id)} may have happened. ${advice}`;
  return new RelianceError("in-doubt", message, { cause });
}
