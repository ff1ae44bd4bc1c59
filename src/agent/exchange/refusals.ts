// What a model is told of a call that was not run. The library's own refusals name ids, and advise a programmer.
import type { ErrorCode } from "../../core/model/errors.js";
import { levelOf } from "../../core/model/item.js";
import { literal, quote } from "../../core/model/wording.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import { type Item, type Ledger, RelianceError } from "../../index.js";
import { callIn } from "../action.js";
import type { Suggestion } from "../inference/infer.js";
import { isAnswer } from "../live.js";
import { isValue } from "../names.js";
import { LONGEST } from "../recorder.js";
import { asShown } from "../shown.js";
import { excerpt } from "../text/excerpt.js";

/** The call did not run, and the model has had the outcomes of earlier calls in its place. */
export class ToldOfEarlier extends RelianceError {}

const ROOM_FOR_EFFECTS = 12_000;
const SHORTEST_EFFECT = 120;

export const notRun = (
  code: ErrorCode,
  tool: string,
  reason: string,
  advice?: string,
  cause?: unknown,
): RelianceError => new RelianceError(code, `${tool} was not run: ${reason}.`, { advice, cause });

/** A line for each of these effects, or for as many of the latest as there is room for. */
export function effectLines(ledger: Ledger, effects: readonly Item[], room = ROOM_FOR_EFFECTS): string[] {
  const latest = effects.slice(-Math.max(1, room / SHORTEST_EFFECT));
  const length = Math.min(LONGEST.result, Math.max(SHORTEST_EFFECT, room / latest.length) / 2);
  const inShort = (value: unknown): string => excerpt(literal(maskCredentialsIn(value)), length);
  const lines = latest.map((effect) => {
    const [{ name, input }, { result }] = [callIn(effect), asShown(ledger, effect)];
    const returned = result === undefined ? "" : `, returned ${inShort(result)}`;
    if (effect.redacted) return `- ${literal(effect.id)}, whose record was removed`;
    return `- ${name} ${inShort(input)}${effect.phase === "compensated" ? ", and was undone" : returned}`;
  });
  return effects.length > latest.length ? [`- ${effects.length - latest.length} earlier ones`, ...lines] : lines;
}

export function undoneAlready(id: string): ToldOfEarlier {
  const advice = "Call again only if it should be done anew.";
  return new ToldOfEarlier("unsupported", `This call was not run. ${quote(id)} was done, and then undone.`, { advice });
}

export function doneAlready(ledger: Ledger, tool: string, effects: readonly Item[], advice: string): ToldOfEarlier {
  const lead = `This call was not run. Earlier calls of ${tool} in this work are done:`;
  return new ToldOfEarlier("exists", [lead, ...effectLines(ledger, effects)].join(" "), { advice });
}

/** The refusal for a call whose suggested supports do not hold, if a correction or a newer answer is the cause. */
export function madeOnOldState(ledger: Ledger, tool: string, pins: readonly Suggestion[]): RelianceError | undefined {
  const changes = pins.flatMap(({ id, version }) => {
    const versions = isValue(id) ? ledger.versions(id) : [];
    const [was, now] = [versions.find((each) => each.version === version)?.text, versions.at(-1)?.text];
    return was && now && was !== now ? `${quote(was)} to ${quote(now)}` : [];
  });
  if (changes.length > 0)
    return notRun("unsupported", tool, `the user has changed ${changes.join(", and ")}`, "Go by their later words.");
  const old = pins.map(({ id }) => ledger.get(id) as Item).find((item) => isAnswer(item) && levelOf(item.status) === 0);
  const advice = "Look it up again, and go by the new answer.";
  return old && notRun("unsupported", tool, `it uses ${quote(old.id)}, which is out of date`, advice);
}
