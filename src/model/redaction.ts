import type { Proposed } from "./commands.js";
import type { LedgerEvent, Transaction } from "./events.js";
import type { Supports } from "./item.js";
import { defined } from "./json.js";

const CONTENT = ["data", "input", "result", "error", "probe", "fingerprint", "reason", "source"];

/** An event or a command without what it said. Its structure stays. */
export function withoutContent<T extends object>(value: T): T {
  const blanks = Object.fromEntries(CONTENT.map((field) => [field, undefined]));
  return defined({ ...value, ...blanks, ...("text" in value && { text: "" }) });
}

/** Drops the evidence of inferred pins: all of them, or those to one item. */
export function redactSupports(supports: Supports, id?: string): Supports {
  return supports.map((set) =>
    set.map((pin) =>
      pin.inferred && (id ?? pin.id) === pin.id ? { ...pin, inferred: { ...pin.inferred, evidence: "" } } : pin,
    ),
  );
}

export function redactCommands(commands: readonly Proposed[], id: string): Proposed[] {
  return commands.map((command) => ("id" in command && command.id === id ? withoutContent(command) : command));
}

function redactEvent(event: LedgerEvent, id: string): LedgerEvent {
  if (event.type === "proposed") {
    const isNamed = event.commands.some((command) => "id" in command && command.id === id);
    return { ...(isNamed ? withoutContent(event) : event), commands: redactCommands(event.commands, id) };
  }
  if (event.type === "finished" && event.name === id && event.error !== undefined) return { ...event, error: "" };
  if (!("id" in event) || event.type === "redacted") return event;
  const isOwn = event.id === id;
  const member = isOwn ? undefined : id;
  return {
    ...(isOwn ? withoutContent(event) : event),
    ...("supports" in event && event.supports && { supports: redactSupports(event.supports, member) }),
    ...(isOwn && event.type === "accepted" && { disputes: event.disputes?.map(withoutContent) }),
  } as LedgerEvent;
}

/** A transaction with all that it said of one item removed. */
export function redactTransaction(transaction: Transaction, id: string): Transaction {
  return { ...transaction, events: transaction.events.map((event) => redactEvent(event, id)) };
}
