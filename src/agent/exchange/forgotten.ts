// A user may be forgotten in the middle of a turn, as by a tool that deletes their account. The turn still goes on.
import type { Item } from "../../index.js";
import type { RunContext, StartedCall } from "./context.js";

export const isForgotten = ({ session, turn }: RunContext): boolean =>
  session.ledger.get(turn?.message ?? "")?.redacted === true;

/** Redacts what one call has left in the chat: its effect, its handoffs, and what its tool recorded. */
export async function eraseTraces({ session }: RunContext, { effect, handoffs, since }: StartedCall): Promise<void> {
  const { ledger, user } = session;
  const isTheCalls = ({ id, session: whose }: Item): boolean =>
    whose === undefined || id === effect || handoffs.some((handoff) => handoff.id === id);
  const changed = ledger.changesSince(since).map(({ id }) => ledger.get(id) as Item);
  for (const item of changed) if (session.owns(item) && isTheCalls(item) && !item.redacted) await user.redact(item.id);
}
