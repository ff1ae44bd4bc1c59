import type { Proposed } from "./commands.js";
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
