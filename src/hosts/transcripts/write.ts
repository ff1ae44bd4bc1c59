// Which of a run's commands are written, and in what transactions.
import { isDerived } from "../../agent/ids.js";
import { fieldsOf } from "../../agent/loose.js";
import { isHosted } from "../../coding/names.js";
import type { Command, Ledger } from "../../index.js";
import type { LoggedRun } from "./run.js";

/** A longer run takes several transactions, so that memory holds the draft of only one, and other writers get their turn. */
const COMMANDS_PER_WRITE = 1000;

/**
 * A step that is on record stays as it is. An outcome counts once, when the result that follows it is first seen, or
 * it would undo what a person has said since. Even then, a failure gives way to a person's word.
 */
export function newsIn(ledger: Ledger, run: LoggedRun, commands: readonly Command[]): Command[] {
  const priorIds = new Set(Array.from(run.priorItems.values(), ({ id }) => id));
  const isKnown = (step: Command | undefined): boolean => {
    const id = (step?.op === "record" && step.id) || "";
    return priorIds.has(id) || ((isDerived(id) || isHosted(id)) && ledger.get(id) !== undefined);
  };
  return commands.filter((command, at) => {
    if (command.op !== "settle") return !isKnown(command);
    const phase = isKnown(commands[at + 1]) ? undefined : ledger.get(command.id)?.phase;
    return phase === "in-doubt" || (phase !== undefined && phase !== "done" && command.phase === "done");
  });
}

const dataOf = (command: Command) => fieldsOf(command.op === "record" && command.data);

/**
 * What a step shows is written only with that step, so a transaction ends between steps: before a message, whose rules
 * follow it, or after a call or a result, whose corrections and outcome come first. A run that is cut off there leaves
 * what a shorter copy of its file would, and ingesting again adds the rest.
 */
export function* transactionsOf(commands: readonly Command[]): Generator<Command[]> {
  for (let start = 0, end = 0; start < commands.length; start = end) {
    end = start + COMMANDS_PER_WRITE;
    while (end < commands.length && !dataOf(commands[end]).speaker && !dataOf(commands[end - 1]).tool) end++;
    yield commands.slice(start, end);
  }
}
