import { fieldsOf } from "../../agent/loose.js";
import { groupBy } from "../../core/model/collections.js";
import type { Command } from "../../index.js";
import type { Transcript } from "./transcript.js";

/** A compaction, and the earlier instructions that its summary does not hold word for word. */
export interface Compaction {
  readonly source: string;
  readonly kept: number;
  readonly lost: readonly { readonly id: string; readonly text: string }[];
}

/** A rule, as one of the user's messages left it. With no text, the message lifted it. */
export interface RuleWording {
  readonly id: string;
  readonly messageId?: string;
  readonly text?: string;
}

const squeeze = (text: string): string => text.replace(/\s+/g, " ");

export function wordingsIn(commands: readonly Command[]): RuleWording[] {
  return commands.flatMap((command): RuleWording[] => {
    if (command.op === "retract") return [{ id: command.id, messageId: command.source }];
    if ((command.op !== "record" && command.op !== "revise") || !command.heard) return [];
    return [{ id: command.id as string, messageId: fieldsOf(command.reliesOn?.[0]).id as string, text: command.text }];
  });
}

/** `recorded` are the commands for the steps, in order. */
export function compactionsOf(
  { steps }: Transcript,
  recorded: readonly Command[],
  wordings: readonly RuleWording[],
): Compaction[] {
  const summaries = new Map(
    steps.flatMap((step) =>
      step.type === "message" && step.speaker === "summary" && step.thread === undefined
        ? [[step.source, step.text]]
        : [],
    ),
  );
  const byMessage = groupBy(wordings, ({ messageId }) => messageId);
  const rules = new Map<string, string>();
  return (summaries.size > 0 ? recorded : []).flatMap((command) => {
    if (command.op !== "record") return [];
    for (const { id, text } of byMessage.get(command.id) ?? []) {
      if (text === undefined) rules.delete(id);
      else rules.set(id, text);
    }
    const { source = "", data } = command;
    if (fieldsOf(data).speaker !== "summary" || !summaries.has(source)) return [];
    const summary = squeeze(summaries.get(source) as string);
    const lost = [...rules].filter(([, text]) => !summary.includes(squeeze(text))).map(([id, text]) => ({ id, text }));
    return { source, kept: rules.size - lost.length, lost };
  });
}
