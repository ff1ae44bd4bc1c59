import { type Json, sameJson } from "../../../core/model/json.js";
import type { Item } from "../../../index.js";
import { answerTurningDown } from "./turned-down.js";

/** How far one conversation has come through the calls of one tool. Plain JSON, so that a checkpoint can hold it. */
export interface Positions {
  /** The highest that was handed out. */
  last: number;
  /** Those up to `last` whose outcome the model has not had. */
  open: number[];
  /** Those that the model was only told about, having called with other arguments. */
  told: number[];
}

/** Calls made together can begin out of order, or be refused, which leaves gaps among the recorded positions. */
const WIDEST_GAP = 64;

export function newPositions(): Positions {
  return { last: 0, open: [], told: [] };
}

/**
 * The position of a call. One that an earlier try of the run has used comes before a fresh one, so nothing is done
 * anew until the model has had each outcome on record. Arguments only choose among those: a model that runs again may
 * change the order of its calls, or their wording.
 */
export function take(positions: Positions, input: Json, effectAt: (position: number) => Item | undefined): number {
  const { last, open, told } = positions;
  const isUsed = (position: number): boolean => (effectAt(position)?.phase ?? "failed") !== "failed";
  const isSame = (position: number): boolean =>
    (isUsed(position) || answerTurningDown(effectAt(position)) !== undefined) &&
    sameJson(effectAt(position)?.input, input);
  const free = open.toSorted((a, b) => a - b);
  for (let position = last + 1, end = last + WIDEST_GAP; position <= end; position++) {
    free.push(position);
    if (effectAt(position)) end = position + WIDEST_GAP;
  }

  const chosen = [...told, ...free].find(isSame) ?? free.find(isUsed) ?? free[0];
  positions.last = Math.max(last, chosen);
  positions.open = free.filter((position) => position !== chosen && position <= positions.last);
  positions.told = told.filter((position) => position !== chosen);
  if (isUsed(chosen) && !isSame(chosen)) positions.told.push(chosen);
  return chosen;
}

/** A call that ended with no outcome keeps its position for the model's next try, which may be a retry of it. */
export function giveBack(positions: Positions, position: number): void {
  positions.told = positions.told.filter((each) => each !== position);
  if (!positions.open.includes(position)) positions.open.push(position);
}
