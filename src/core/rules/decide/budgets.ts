import { higher } from "../../model/authority.js";
import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import { addAmounts } from "../evolve/tables.js";
import { type Common, type Deciding, notesOf, requireAuthority } from "./context.js";

/** Refuses if someone has set a cap after a position. */
export function checkCapSeen({ view, draft }: Deciding, name: string, seq = Number.POSITIVE_INFINITY): void {
  const { cappedAt = 0, limit } = view.tables.budgets.get(name) ?? {};
  if (cappedAt <= seq || cappedAt === draft.stamp.seq) return;
  const problem = `The budget ${quote(name)} was capped at ${limit} at seq ${cappedAt}, after ${seq}.`;
  refuse("conflict", problem, "Read it again.");
}

export function budget(context: Deciding, command: Checked<"budget">): void {
  const { name, limit } = command;
  checkCapSeen(context, name, command.ifSeq);
  const old = context.view.tables.budgets.get(name);
  if (old?.authority && old.limit !== undefined && limit > old.limit) {
    requireAuthority(context, old.authority, `Raising the budget ${quote(name)}`);
  }
  // Lowering a cap does not make it the lowerer's to raise.
  const authority = higher(old?.authority ?? "tool", command.authority ?? context.actor.authority);
  if (old?.limit === limit && old.authority === authority) return;
  context.emit({ type: "budgeted", name, limit, authority, ...notesOf(command) });
}

export function spend(context: Deciding, command: Common & { name: string; amount: number }): void {
  const { name, amount } = command;
  const { spent = 0, limit = Number.MAX_SAFE_INTEGER } = context.view.tables.budgets.get(name) ?? {};
  if (amount === 0) return;
  if (addAmounts(spent, amount) > limit) {
    refuse("budget", `The budget ${quote(name)} has ${spent} of ${limit} spent, which leaves no room for ${amount}.`);
  }
  context.emit({ type: "spent", name, amount, ...notesOf(command) });
}

export function charge(context: Deciding, cost: Readonly<Record<string, number>> = {}): void {
  for (const [name, amount] of Object.entries(cost)) spend(context, { name, amount });
}
