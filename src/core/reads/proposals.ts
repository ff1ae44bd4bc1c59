import type { Authority } from "../model/authority.js";
import { lazily } from "../model/collections.js";
import type { Command } from "../model/commands.js";
import { type ErrorCode, RelianceError } from "../model/errors.js";
import type { Provenance } from "../model/item.js";
import { frozen } from "../model/json.js";
import type { Repair } from "../model/repair.js";
import { decideAll } from "../rules/decide/decide.js";
import { changedSince, recappedSince } from "../rules/decide/proposals.js";
import { namedBy } from "../rules/evolve/proposals.js";
import { preview } from "../rules/trial.js";
import { copyAt } from "../state/snapshot.js";
import { type ProposalRecord, sortedRows } from "../state/tables.js";
import type { View } from "../state/view.js";

/** A change that waits for someone with the authority to make it. */
export interface Proposal {
  readonly id: string;
  readonly commands: readonly Command[];
  /** The ids that it names. */
  readonly items: readonly string[];
  /** Those of `items`, and the budgets that it names, that have changed since its author saw them. */
  readonly changed: readonly string[];
  /** The position that its author had seen. */
  readonly seen: number;
  /** The authority that it takes to approve or decline it. */
  readonly needs: Authority;
  readonly provenance: Provenance;
  /** What approving it now would do. Absent when there is a `refusal`. */
  readonly whatIf?: Repair;
  /** Why approving it now would be refused. */
  readonly refusal?: { readonly code: ErrorCode; readonly problem: string; readonly message: string };
}

export function previewProposal(view: View, { commands, seen, needs, provenance }: ProposalRecord): Repair {
  const approver = { actor: { name: needs, authority: needs }, seen, isApproved: true };
  return preview(view, { ...approver, nowMs: Date.parse(provenance.time) }, (context) => decideAll(context, commands));
}

type Outlook = Pick<Proposal, "whatIf" | "refusal">;

function outlookOf(view: View, record: ProposalRecord): Outlook {
  try {
    return { whatIf: Object.freeze({ ...previewProposal(view, record), seq: view.seq + 1 }) };
  } catch (error) {
    if (!(error instanceof RelianceError)) throw error;
    return { refusal: Object.freeze({ code: error.code, problem: error.problem, message: error.message }) };
  }
}

/** A proposal that reaches further than this is previewed only if someone looks. */
const FEW_LINKS = 200;

function reachesFar(view: View, items: readonly string[]): boolean {
  const { graph } = view.engine;
  const reached = new Set(view.nodesOf(items));
  let links = 0;
  for (const node of reached) {
    links += graph.useCount[node];
    if (links > FEW_LINKS) return true;
    for (const dependent of graph.dependentsOf(node)) reached.add(dependent);
  }
  return false;
}

/** Oldest first. */
export function proposals(view: View): Proposal[] {
  const { seq } = view;
  let then: View | undefined;
  // A caller may read `whatIf` after later writes. The view is then taken back to now, if the journal reaches that far.
  const viewThen = (): View => {
    if (view.seq !== seq) then ??= copyAt(view, seq);
    return then ?? view;
  };
  const open = sortedRows(view.tables.proposals).sort(([, a], [, b]) => a.provenance.seq - b.provenance.seq);
  return open.map(([id, record]) => {
    const { commands, seen, needs, provenance } = record;
    const items = namedBy(commands);
    const changed = [...changedSince(view, record), ...recappedSince(view, record)];
    const proposal = frozen({ id, commands, items, changed, seen, needs, provenance });
    if (!reachesFar(view, items)) return { ...proposal, ...outlookOf(view, record) };
    const outlook = lazily(() => outlookOf(viewThen(), record));
    // `frozen` skips an object that is frozen already, and so does not run these getters.
    return Object.freeze({
      ...proposal,
      get whatIf() {
        return outlook().whatIf;
      },
      get refusal() {
        return outlook().refusal;
      },
    });
  });
}
