// What a ledger holds of a run already.
import { isDerived } from "../../agent/ids.js";
import { fieldsOf } from "../../agent/loose.js";
import type { PriorItem } from "../../coding/logs/prior-items.js";
import { isHosted } from "../../coding/names.js";
import { groupBy } from "../../core/model/collections.js";
import { isWithdrawn } from "../../core/model/item.js";
import type { Command, Item, Ledger } from "../../index.js";
import type { LoggedRun } from "./run.js";

/** The items on record for a run's steps, but for the host's own text, which belongs to no session. */
export const ownItemsOf = ({ priorItems }: LoggedRun): PriorItem[] =>
  [...priorItems.values()].filter(({ id }) => !id.startsWith("host-"));

/** The message that a rule is a sentence of, or that stated it formally. */
const messageIdOf = ({ supports, provenance }: Item): string =>
  supports[0]?.find(({ inferred }) => inferred?.rule === "sentence")?.id ?? provenance.source ?? "";

/** The rules of a run's sessions, by their messages. One from the hooks or an earlier release may name no session. */
export function rulesOf(ledger: Ledger, run: LoggedRun): Map<string, Item[]> {
  const sessions = new Set(ownItemsOf(run).map(({ session, isHooked }) => (isHooked ? undefined : session)));
  const rules = (sessions.has(undefined) ? [undefined] : [...sessions])
    .flatMap((session) => ledger.items({ kind: "instruction", session }))
    .filter(({ status }) => !isWithdrawn(status));
  return groupBy(rules, messageIdOf);
}

/** Two runs may begin alike and then part. The later one goes on under a name of its own. */
export function branchOf(ledger: Ledger, run: LoggedRun): string {
  const priorItems = ownItemsOf(run);
  const session = priorItems.findLast((prior) => prior.session !== undefined)?.session ?? run.session;
  const firstNew = run.ids.find((id) => !run.priorItems.has(id));
  if (run.transcript.session !== undefined || priorItems.length === 0 || firstNew === undefined) return session;
  const own = new Set(priorItems.map(({ id }) => id));
  const isOthers = ({ id, data }: Item): boolean =>
    !own.has(id) && (fieldsOf(data).speaker ?? fieldsOf(data).tool) !== undefined;
  return ledger.items({ session }).some(isOthers) ? `log:${firstNew}` : session;
}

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
