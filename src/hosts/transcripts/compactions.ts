import { fieldsOf } from "../../agent/loose.js";
import { addIfNew, groupBy } from "../../core/model/collections.js";
import type { Command } from "../../index.js";
import type { LoggedRun } from "./run.js";

/** A compaction, and the earlier instructions that its summary does not hold word for word. */
export interface Compaction {
  readonly source: string;
  readonly kept: number;
  readonly lost: readonly { readonly id: string; readonly text: string }[];
}

/** A rule, as one of the user's messages left it. With no text, the message lifted it. */
interface RuleWording {
  readonly id: string;
  readonly messageId?: string;
  readonly text?: string;
}

const squeeze = (text: string): string => text.replace(/\s+/g, " ");

function wordingsIn(commands: readonly Command[]): RuleWording[] {
  return commands.flatMap((command): RuleWording[] => {
    if (command.op === "retract") return [{ id: command.id, messageId: command.source }];
    if ((command.op !== "record" && command.op !== "revise") || !command.heard) return [];
    return [{ id: command.id as string, messageId: fieldsOf(command.reliesOn?.[0]).id as string, text: command.text }];
  });
}

/** `commands` hold the rules that were not on record. */
export function compactionsOf(run: LoggedRun, commands: readonly Command[]): Compaction[] {
  const found = groupBy(wordingsIn(commands), ({ messageId }) => messageId);
  const [rules, seen] = [new Map<string, string>(), new Set<string>()];
  return run.transcript.steps.flatMap((step, at) => {
    const messageId = run.idAt(at);
    if (step.type !== "message" || !addIfNew(seen, messageId)) return [];
    for (const { id, text } of [...(run.rules.get(messageId) ?? []), ...(found.get(messageId) ?? [])]) {
      if (text === undefined) rules.delete(id);
      else rules.set(id, text);
    }
    if (step.speaker !== "summary" || step.thread !== undefined) return [];
    const summary = squeeze(step.text);
    const lost = [...rules].filter(([, text]) => !summary.includes(squeeze(text))).map(([id, text]) => ({ id, text }));
    return { source: step.source, kept: rules.size - lost.length, lost };
  });
}
