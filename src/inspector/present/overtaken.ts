import type { Provenance } from "../../core/model/item.js";
import type { Item, Overview, Proposal } from "../../index.js";

/** One thing that happened to an item after a proposal's author saw it. History alone knows who did any `other`. */
type Overtaking = { readonly what: "reworded" | "withdrawn" | "disputed" | "other"; readonly by?: Provenance };

type Asked = Pick<Proposal, "seen" | "provenance" | "changed" | "commands">;

export function overtakingsOf({ seen, provenance: made }: Asked, item: Omit<Item, "supports">): Overtaking[] {
  const { provenance, retraction, disputes = [] } = item;
  const known = [
    { what: "reworded", by: provenance } as const,
    ...(retraction ? [{ what: "withdrawn", by: retraction } as const] : []),
    ...disputes.map((by) => ({ what: "disputed", by }) as const),
  ].filter(({ by }) => by.seq > seen && by.seq !== made.seq);
  return known.length > 0 ? known : [{ what: "other" }];
}

/** The budgets whose caps a proposal's author had not seen, as they are now. */
export function recappedUnder({ commands, changed }: Asked, budgets: Overview["budgets"]): Overview["budgets"] {
  const isNamed = (name: string): boolean =>
    commands.some((command) => command.op === "budget" && command.name === name);
  return budgets.filter(({ name }) => changed.includes(name) && isNamed(name));
}
