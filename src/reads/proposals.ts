import type { Authority } from "../model/authority.js";
import type { Command } from "../model/commands.js";
import { type ErrorCode, RelianceError } from "../model/errors.js";
import type { Provenance } from "../model/item.js";
import type { Repair } from "../model/repair.js";
import { decideAll } from "../rules/decide/decide.js";
import { namedBy } from "../rules/evolve/tables.js";
import { preview } from "../rules/trial.js";
import { type ProposalRecord, sortedRows } from "../state/tables.js";
import type { View } from "../state/view.js";

/** A change that waits for someone with the authority to make it. */
export interface Proposal {
  readonly id: string;
  readonly commands: readonly Command[];
  /** The ids that it names. */
  readonly items: readonly string[];
  /** The authority that it takes to approve or decline it. */
  readonly needs: Authority;
  readonly provenance: Provenance;
  /** What approving it now would do. Absent when there is a `refusal`. */
  readonly whatIf?: Repair;
  /** Why approving it now would be refused. */
  readonly refusal?: { readonly code: ErrorCode; readonly message: string };
}

export function previewProposal(view: View, { commands, seen, needs, provenance }: ProposalRecord): Repair {
  const approver = { actor: { name: needs, authority: needs }, seen, nowMs: Date.parse(provenance.time) };
  return preview(view, approver, (context) => decideAll(context, commands));
}

/** Oldest first. */
export function proposals(view: View): Proposal[] {
  const open = sortedRows(view.tables.proposals).sort(([, a], [, b]) => a.provenance.seq - b.provenance.seq);
  return open.map(([id, record]) => {
    const { commands, needs, provenance } = record;
    const proposal = { id, commands, items: namedBy(commands), needs, provenance };
    try {
      return { ...proposal, whatIf: Object.freeze({ ...previewProposal(view, record), seq: view.seq + 1 }) };
    } catch (error) {
      if (!(error instanceof RelianceError)) throw error;
      return { ...proposal, refusal: { code: error.code, message: error.message } };
    }
  });
}
