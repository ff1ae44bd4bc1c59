// A user may be forgotten in the middle of a turn, as by a tool that deletes their account. The turn still goes on.
import { outranks } from "../../core/model/authority.js";
import type { Item } from "../../index.js";
import type { RunContext, StartedCall } from "./context.js";

export const isForgotten = ({ session, turn }: RunContext): boolean =>
  session.ledger.get(turn?.message ?? "")?.redacted === true;

const hasWords = ({ text, data, result }: Item): boolean => text !== "" || data !== undefined || result !== undefined;

/** Redacts what one call has left in the chat: its effects, its handoffs, and what its tool recorded. */
export async function eraseTraces({ session, turn }: RunContext, { handoffs, since }: StartedCall): Promise<void> {
  const { ledger, user } = session;
  // A delegate with less authority leaves this to the call that started it.
  if (outranks("user", user.actor.authority)) return;
  const isTheCalls = ({ id, session: whose, provenance }: Item): boolean =>
    whose === undefined || provenance.source === turn?.message || handoffs.some((handoff) => handoff.id === id);
  const changed = ledger.changesSince(since).map(({ id }) => ledger.get(id) as Item);
  for (const item of changed) if (session.owns(item) && isTheCalls(item) && hasWords(item)) await user.redact(item.id);
}
