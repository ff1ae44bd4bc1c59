import type { Checked } from "../model/commands.js";
import type { Repair } from "../model/repair.js";
import { previewProposal } from "../reads/proposals.js";
import { authorityFor, newProposalId } from "../rules/decide/proposals.js";
import { wasProposed } from "../state/tables.js";
import type { Handle } from "../work/handle.js";
import { submit } from "../work/submit.js";

/** Refuses at once what nobody could approve, so that a person is never asked about it. */
export async function submitProposal(
  handle: Handle,
  command: Checked<"propose">,
  seen = handle.writer.seen,
): Promise<Repair & { readonly id: string }> {
  const { writer, actor } = handle;
  const { view } = writer;
  const { id = newProposalId(), commands } = command;
  await writer.catchUp();
  if (!wasProposed(view.tables, id)) {
    const provenance = { actor, seq: view.seq, time: new Date(view.now()).toISOString() };
    previewProposal(view, { commands, seen, provenance, needs: authorityFor(view, commands, actor.authority) });
  }
  return Object.freeze({ ...(await submit(handle, [{ ...command, id }], seen)), id });
}
