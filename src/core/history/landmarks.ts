import { deleted, rewound } from "./faults.js";
import { isAt, type Position } from "./position.js";

/** A ledger's row in its database. */
export interface LedgerRow {
  readonly ledger: number;
  readonly identity: string;
}

/** What tells whether a ledger is still the one that was opened: its identity, and how its row at one position begins. */
export interface Landmarks {
  readonly identity: string;
  readonly opening: string | null;
}

/** Whether the landmarks at a position are those of its history. It throws if the ledger itself is gone. */
export function shows(found: Landmarks | undefined, { identity }: LedgerRow, position: Position): boolean {
  if (found?.identity !== identity) throw deleted();
  return isAt(position, found.opening);
}

export function checkLandmarks(found: Landmarks | undefined, row: LedgerRow, position: Position): void {
  if (!shows(found, row, position)) throw rewound(position.seq);
}
