// A retry has new call ids, and its model may reword or reorder its calls. So an effect's id is its position in the run.
import * as z from "zod";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { type Json, sameJson } from "../../core/model/json.js";
import type { Item } from "../../index.js";
import { askersOf } from "../chat/askers.js";
import { numberOf } from "../chat/messages.js";
import type { Turn } from "../chat/turn.js";
import type { RunSession } from "../live.js";
import { tryJson } from "../loose.js";

/** How far a run's model has come through the calls of one tool. Plain JSON, so that a checkpoint can hold it. */
export interface Positions {
  /** The highest that it has passed. */
  readonly last: number;
  /** Those up to `last` whose outcome it has not had. */
  readonly open: readonly number[];
  /** Those that it was only told about, having called with other arguments. */
  readonly told: readonly number[];
}

const givenOutcome = () =>
  z.object({
    /** Absent where the model got the outcome of an effect from another turn. */
    position: z.number().optional(),
    id: z.string().optional(),
    wasTold: z.boolean(),
    /** The further positions that it was told about at the same time. */
    also: z.array(z.number()).optional(),
  });

/** What the model was given for one call. */
export type GivenOutcome = z.output<ReturnType<typeof givenOutcome>>;
export const GIVEN = new BookmarkFamily("placed:", givenOutcome);

/** How the error begins of an effect whose tool returned its failure. The tool's answer follows, as JSON. */
export const TURNED_DOWN = "The tool turned it down: ";

/** The effect at a position. It is `null` for one that an earlier, answered message has had. */
type EffectAt = (position: number) => Item | null | undefined;

/** Calls made together can begin out of order, or be refused, which leaves gaps among the recorded positions. */
const WIDEST_GAP = 64;
const RECENT_EFFECTS = 64;

export const latestEffects = (session: RunSession): readonly Item[] =>
  session.find({ kind: "effect", newestFirst: true, limit: RECENT_EFFECTS });

/** Whether an effect is of another conversation, which gave its run the same name. */
export const isForeign = ({ scope }: RunSession, effect: Item | undefined): boolean =>
  effect?.scope.conversation !== undefined && !sameJson(effect.scope.conversation, scope?.conversation);

export function effectIds(session: RunSession, tool: string): (position: number) => string {
  const { ledger, names } = session;
  const first = ledger.get(names.effect(tool, 1));
  return (position) => {
    const [id, apart] = [names.effect(tool, position), names.effectApart(tool, position)];
    const isApart = ledger.get(apart) && !isForeign(session, ledger.get(apart));
    return isApart || isForeign(session, ledger.get(id) ?? first) ? apart : id;
  };
}

export function effectsOfRun(session: RunSession, tool: string, turn?: Turn): EffectAt {
  const idAt = effectIds(session, tool);
  // A thread is one run for all its messages.
  const isPast = (effect: Item): boolean =>
    turn?.leavesPast === true &&
    effect.phase !== "in-doubt" &&
    askersOf(session, effect).messages?.every((id) => numberOf(id) < turn.unanswered) === true;
  return (position) => {
    const effect = session.ledger.get(idAt(position));
    return effect && isPast(effect) ? null : effect;
  };
}

export function positionsPast(
  outcomes: readonly GivenOutcome[],
  from: Positions = { last: 0, open: [], told: [] },
): Positions {
  const had = new Set(outcomes.flatMap(({ position = [], also = [] }) => [position, also].flat()));
  const given = new Set(outcomes.map(({ position, wasTold }) => (wasTold ? 0 : position)));
  const last = [...had].reduce((most, position) => Math.max(most, position), from.last);
  const since = Array.from({ length: last - from.last }, (_, at) => from.last + at + 1);
  return {
    last,
    open: [...from.open, ...since].filter((position) => !had.has(position)),
    told: [...new Set([...from.told, ...had])].filter((position) => !given.has(position)),
  };
}

export const isUsed = (effect: Item | null | undefined): effect is Item => (effect?.phase ?? "failed") !== "failed";

/** What the tool answered, if it turned this effect down. A retry of the run gets that again. */
export function turningDown(effect: Item | null | undefined): unknown {
  if (effect?.phase !== "failed" || !effect.error?.startsWith(TURNED_DOWN)) return undefined;
  const answer = effect.error.slice(TURNED_DOWN.length);
  return tryJson(answer) ?? answer;
}

/** What was redacted, or never stored, cannot be compared, and must not be done again. */
export const isFor = (effect: Item | null | undefined, input: Json): boolean =>
  (isUsed(effect) && (effect.redacted === true || effect.input === undefined)) ||
  ((isUsed(effect) || turningDown(effect) !== undefined) && sameJson(effect?.input, input));

/** The positions whose outcome the model has not had, in order, and then some that are fresh. */
export function ahead({ last, open }: Positions, effectAt: EffectAt): number[] {
  const free = open.filter((position) => effectAt(position) !== null).sort((a, b) => a - b);
  for (let position = last + 1, end = last + WIDEST_GAP; position <= end; position++) {
    const effect = effectAt(position);
    if (effect !== null) free.push(position);
    if (effect !== undefined) end = position + WIDEST_GAP;
  }
  return free;
}

/**
 * The position of a call. One that an earlier try of the run has used comes before a fresh one, so nothing is done
 * anew until the model has heard of each outcome on record. Arguments only choose among those.
 */
export function positionFor(input: Json, positions: Positions, effectAt: EffectAt): number {
  const free = ahead(positions, effectAt);
  const same = [...positions.told, ...free].find((position) => isFor(effectAt(position), input));
  return same ?? free.find((position) => isUsed(effectAt(position))) ?? free[0];
}
