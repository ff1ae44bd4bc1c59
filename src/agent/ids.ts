import { digest } from "../core/model/json.js";
import type { Log, Step } from "./steps.js";

const ID_DIGITS = 14;
const DERIVED = new RegExp(`^[a-z]+-[0-9a-f]{${ID_DIGITS}}$`);

export function idFrom(prefix: string, ...parts: readonly unknown[]): string {
  return `${prefix}-${digest(parts).slice(0, ID_DIGITS)}`;
}

/** Whether an id stands for its content, so that an item which has it is the same item. */
export function isDerived(id: string): boolean {
  return DERIVED.test(id);
}

/** Ledgers hold ids made from these fields, so a field that steps gain later must stay out. */
function contentOf(step: Step): object {
  if (step.type === "message") return { type: step.type, speaker: step.speaker, text: step.text };
  if (step.type === "call") return { type: step.type, callId: step.callId, name: step.name, input: step.input };
  return { type: step.type, callId: step.callId, text: step.text, outcome: step.outcome };
}

/**
 * Names each step by its content and all that came before it in its thread. So the names survive a file that grows,
 * moves or gains blank lines, and two runs share a name only for as long as they are the same run.
 */
export function idsOf({ session, steps }: Log): string[] {
  const latest = new Map<string | undefined, { id: string; key?: string }>();
  return steps.map((step: Step) => {
    const { thread, key } = step;
    const before = latest.get(thread);
    // A line with a key of its own starts afresh, so that a resumed session's copy of it is the same item.
    const lineage = key !== undefined && key !== before?.key ? key : (before?.id ?? session ?? "");
    const id = idFrom(step.type === "message" ? step.speaker : step.type, lineage, contentOf(step));
    latest.set(thread, { id, key });
    return id;
  });
}
