import { idOf } from "../../core/model/item.js";
import { normalScope } from "../../core/model/scope.js";
import { isSelection } from "../../core/model/selection.js";
import type { Command, Proposal, Selection } from "../../index.js";
import { cardOf } from "./cards.js";
import type { Saying } from "./differences.js";
import { impactOf } from "./impact.js";
import { selectionText } from "./sets.js";
import type { Reading } from "./source.js";

/** What an item would say after a command, and the command's fields that this leaves untold. */
function outcomeOf(command: Command, before: Saying | undefined): { after?: Saying; rest: object } {
  if (!before || (command.op !== "revise" && command.op !== "put")) return { after: before, rest: command };
  const { text, data, force, scope, ...rest } = command;
  const isEmptied = command.op === "revise" && command.noData;
  // A `put` clears whatever it does not name.
  const kept =
    command.op === "revise" ? before : { text: "", data: undefined, force: before.force && "must", scope: {} };
  const after = {
    text: text ?? kept.text,
    data: data === undefined && !isEmptied ? kept.data : data,
    force: force ?? kept.force,
    scope: scope ? normalScope(scope) : kept.scope,
  };
  return { after: after as Saying, rest };
}

/** Everything is given whole, since nobody should approve what they cannot read. */
export function proposalOf(source: Reading, { commands, whatIf, items: _, changed, ...proposal }: Proposal) {
  const wholeCard = (id: string) => {
    const facts = source.get(id);
    return facts && cardOf(source, facts, Number.POSITIVE_INFINITY);
  };
  const askedBy = (command: Command) => {
    const id = "id" in command ? command.id : undefined;
    const item = id === undefined ? undefined : source.get(id);
    const before = item && { text: item.text, data: item.data, force: item.force, scope: item.scope };
    const { after, rest } = outcomeOf(command, before);
    const fields = Object.entries(rest).filter(([name]) => name !== "op" && name !== "id");
    const changedSince = item && changed.includes(item.id) ? (item.retraction ?? item.provenance) : undefined;
    const replaces = (("supersedes" in command && command.supersedes) || []).flatMap((old) => wholeCard(old) ?? []);
    const { reliesOn, supports = reliesOn && [reliesOn] } = command as Extract<Command, { op: "revise" }>;
    const restsOn = supports?.map((set) =>
      set.map((member) =>
        isSelection(member)
          ? { id: selectionText(member as Selection) }
          : (wholeCard(idOf(member)) ?? { id: idOf(member) }),
      ),
    );
    const name = item && cardOf(source, item).name;
    return { op: command.op, target: id, name, before, after, fields, changedSince, replaces, restsOn };
  };
  const overtaken = changed.flatMap((id) => {
    const [card, facts] = [wholeCard(id), source.get(id)];
    return card && facts ? { ...card, by: facts.retraction ?? facts.provenance } : [];
  });
  return { ...proposal, commands: commands.map(askedBy), overtaken, impact: whatIf && impactOf(source, whatIf) };
}
