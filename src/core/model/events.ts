import type * as z from "zod";
import type { Actor } from "./authority.js";
import type { eventShapes } from "./event-schema.js";

/** The format of the transactions that this release writes, and the newest that it reads. */
export const FORMAT = 3;

type Shapes = ReturnType<typeof eventShapes>;

/** One fact of history. It holds resolved pins, meanings and authority, so replay never decides again. */
export type LedgerEvent = {
  [Type in keyof Shapes]: Readonly<{ type: Type } & z.output<z.ZodObject<Shapes[Type]>>>;
}[keyof Shapes];

export type EventOf<Type extends LedgerEvent["type"]> = Extract<LedgerEvent, { type: Type }>;

/** An event about one item. */
export type ItemEvent = Extract<LedgerEvent, { id: string }>;

/** An event about the ledger's work. Its `name` is that of a proposal, a budget, a lease or a slice's sender. */
export type WorkEvent = Extract<LedgerEvent, { name: string }>;

/** What is kept of a step beside its result. */
export type StepState = Omit<EventOf<"stepped">, "type" | "id" | "reason" | "source">;

/** Digests of what a step takes from outside the ledger. */
export type StepInputs = Readonly<NonNullable<StepState["wanted"]>>;

/** What one write appended, all or nothing. */
export interface Transaction {
  readonly format: number;
  readonly seq: number;
  /** Unique, so that a writer whose commit went unanswered can find out what became of it. */
  readonly id: string;
  readonly actor: Actor;
  /** ISO 8601, in UTC, by the store's clock. */
  readonly time: string;
  readonly events: readonly LedgerEvent[];
}

/** The id of the item that an event is about, or the name of its proposal, budget, lease or sender. */
export function subjectOf(event: LedgerEvent): string {
  return "id" in event ? event.id : event.name;
}

/** The item that an event's notes are about. Those of a review are about the item that the work was under. */
export function notedItemOf(event: LedgerEvent): string | undefined {
  return "id" in event || event.type === "reviewed" || event.type === "triaged" ? subjectOf(event) : undefined;
}

/** Whether an event comes with a rewriting of the history before it. */
export function isRedaction({ type }: LedgerEvent): boolean {
  return type === "redacted" || type === "erased";
}

/** Whether a mark's value says that the item is without that mark. */
export function meansNoMark(value: unknown): boolean {
  return value === null || value === false || (Array.isArray(value) && value.length === 0);
}
