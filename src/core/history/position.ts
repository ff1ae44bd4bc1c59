/**
 * A place in one particular history. After a restore or a failover the same `seq` can come to mean another
 * transaction. The id cannot, and since each writer checks the transaction before its own, it vouches for all before.
 */
export interface Position {
  readonly seq: number;
  readonly id: string;
}

/** Before the first transaction. Every history has it. */
export const START: Position = { seq: 0, id: "" };

/** How much of a row a store fetches to tell which transaction it belongs to. */
export const OPENING_LENGTH = 64;

export function positionOf({ seq, id }: Position): Position {
  return { seq, id };
}

/** How each row of a transaction begins. */
export function openingOf(id: string): string {
  return `{"id":${JSON.stringify(id)},`;
}

/** Whether a history has a position, given how its row at that `seq` begins, if it has one. */
export function isAt({ seq, id }: Position, opening: string | null | undefined): boolean {
  return seq === 0 || String(opening).startsWith(openingOf(id).slice(0, OPENING_LENGTH));
}
