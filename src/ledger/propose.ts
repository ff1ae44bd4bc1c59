import type { Checked } from "../model/commands.js";
import type { Repair } from "../model/repair.js";
import { authorityFor, newProposalId } from "../view/decide/proposals.js";
import { previewProposal } from "../view/read/proposals.js";
import type { Session } from "../work/session.js";
import { submit } from "../work/submit.js";

/** Refuses at once what nobody could approve, so that a person is never asked about it. */
export async function propose(
  session: Session,
  command: Checked<"propose">,
  seen = session.writer.seen,
): Promise<Repair & { readonly id: string }> {
  const { writer, actor } = session;
  const { view } = writer;
  const { id = newProposalId(), commands } = command;
  await writer.catchUp();
  if (!view.tables.proposals.has(id) && !view.tables.closedProposals.has(id)) {
    const provenance = { actor, seq: view.seq, time: new Date(writer.clock.now()).toISOString() };
    previewProposal(view, { commands, seen, provenance, needs: authorityFor(view, commands, actor.authority) });
  }
  return Object.freeze({ ...(await submit(session, [{ ...command, id }], seen)), id });
}
