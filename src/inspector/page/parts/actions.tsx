import type { ComponentChildren } from "preact";
import type { Command } from "../../../index.js";
import type { Card } from "../../read/cards.js";
import { useSession, useWrite } from "../session.js";
import { Problem } from "./section.js";

export interface Action {
  readonly label: string;
  /** What to say once it has been applied. */
  readonly done: string;
  readonly command: Command;
  readonly hint?: string;
}

export function reaffirmation(id: string): Action {
  const hint = "Looked again, and it is still right";
  return { label: "Reaffirm", done: `Reaffirmed ${id}`, hint, command: { op: "reaffirm", id } };
}

/** What a person can say of an effect. */
export function settlements({ id, phase, stale }: Card): Action[] {
  const settle = (as: "done" | "failed" | "compensated", hint: string): Action => {
    const command = { op: "settle", id, phase: as } as const;
    return { label: `Settle as ${as}`, done: `Settled ${id} as ${as}`, hint, command };
  };
  if (phase === "running" || phase === "in-doubt") {
    return [settle("done", "It happened"), settle("failed", "It did not happen, and may be run again")];
  }
  return stale ? [settle("compensated", "It has been undone outside")] : [];
}

/** Buttons that write at once. Each is refused if its item has changed since `seen`. */
export function Actions({ of, seen, children }: { of: readonly Action[]; seen: number; children?: ComponentChildren }) {
  const { write, isBusy, error } = useWrite(seen);
  if (!useSession().writer || (of.length === 0 && !children)) return null;
  return (
    <>
      <div class="actions">
        {children}
        {of.map(({ label, done, hint, command }) => (
          <button
            key={label}
            type="button"
            class={command.op === "approve" ? "primary" : undefined}
            title={hint}
            disabled={isBusy}
            onClick={() => write(done, "id" in command ? { ...command, ifSeq: seen } : command)}
          >
            {label}
          </button>
        ))}
      </div>
      <Problem message={error} />
    </>
  );
}
