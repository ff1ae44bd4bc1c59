import { idOf } from "../../core/model/item.js";
import { normalScope } from "../../core/model/scope.js";
import { isSelection } from "../../core/model/selection.js";
import type { Command, Proposal, Selection } from "../../index.js";
import { overtakingsOf, recappedUnder } from "../present/overtaken.js";
import { type ComparedFields, describeSelection, differencesOf } from "../present/spelling.js";
import { inSteps } from "../present/text.js";
import { cardOf, portionOf, wholeCardOf } from "./cards.js";
import { impactOf } from "./impact.js";
import type { Source } from "./source.js";

export type ProposalCard = ReturnType<typeof proposalOf>;

/** What an item would say after a command, and the command's fields that this leaves untold. */
function rewording(command: Command, before: ComparedFields | undefined) {
  if (!before || (command.op !== "revise" && command.op !== "put")) return { differences: [], rest: command };
  // A `put` clears whatever it does not name.
  const kept =
    command.op === "revise" ? before : { text: "", data: undefined, force: before.force && "must", scope: {} };
  const keptData = command.op === "revise" && command.noData ? undefined : kept.data;
  const { text = kept.text, data = keptData, force = kept.force, scope = kept.scope, ...rest } = command;
  const after = { ...before, text, data, force, scope: normalScope(scope) } as ComparedFields;
  return { differences: differencesOf(before, after), rest };
}

/** Everything is given whole, since nobody should approve what they cannot read. */
export function proposalOf(source: Source, proposal: Proposal) {
  const { id, needs, provenance, whatIf, items, changed, refusal } = proposal;
  const { budgets } = source.overview;
  const cardFor = (id: string) => source.get(id) && wholeCardOf(source, id);
  const commands = proposal.commands.map((command) => {
    const { differences, rest } = rewording(command, source.get(Object(command).id));
    const { op, id, supersedes = [], reliesOn, supports, ...fields } = rest as Partial<Extract<Command, { op: "put" }>>;
    const restsOn = (supports ?? (reliesOn && [reliesOn]))?.map((set) =>
      set.map((member) => (isSelection(member) ? describeSelection(member as Selection) : idOf(member))),
    );
    return {
      ...{ op: command.op, target: id, item: id === undefined ? undefined : cardFor(id), differences },
      fields: Object.entries(fields),
      replaces: supersedes.flatMap((old) => cardFor(old) ?? []),
      restsOn: restsOn?.map((set) => set.map((id) => cardFor(id) ?? { id })),
      cap: command.op === "budget" ? (budgets.find(({ name }) => name === command.name)?.limit ?? null) : undefined,
    };
  });
  const overtaken = changed.flatMap((id) => {
    const facts = source.get(id);
    if (!facts || !items.includes(id)) return [];
    const restsOn = source.grounds(id).map((set) => portionOf(source, set, (cause) => cardOf(source, cause.id)));
    return { ...wholeCardOf(source, facts), changes: overtakingsOf(proposal, facts), restsOn };
  });
  return {
    ...{ id, needs, provenance, commands, overtaken },
    recapped: recappedUnder(proposal, budgets),
    refusal: refusal && inSteps(refusal.problem),
    impact: whatIf && impactOf(source, whatIf),
  };
}
