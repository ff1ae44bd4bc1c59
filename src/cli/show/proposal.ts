import type { Support } from "../../core/model/commands.js";
import { idOf } from "../../core/model/item.js";
import { firstFew, literal } from "../../core/model/wording.js";
import type { Command, Item, LedgerView, Overview, Proposal, Repair } from "../../index.js";
import { overtakingsOf, recappedUnder } from "../../inspector/present/overtaken.js";
import { indent, paint, safe, section, showId, whichApply } from "./text.js";
import { byWhom, gist, showDifferences } from "./wording.js";

/** An item that changed after a proposal's author last saw it. Approving may write over that. */
function unseenChange(proposal: Proposal, item: Item | undefined): string[] {
  if (!item || !proposal.items.includes(item.id)) return [];
  const words = {
    reworded: "has changed",
    disputed: "was disputed",
    withdrawn: `was ${item.status}`,
    other: "has other supports or marks",
  };
  const lines = overtakingsOf(proposal, item).map(({ what, by }) => {
    const since = by && by.seq <= proposal.provenance.seq ? "its proposer saw it" : "this was proposed";
    return paint("yellow", `${showId(item.id)} ${words[what]} since ${since}`) + (by ? `, ${byWhom(by)}` : ".");
  });
  const sets = item.supports.map((set) => firstFew(set.map(idOf)));
  return [...lines, `It now says: ${gist(item, 400)}`, `It now relies on: ${sets.join(", or on ") || "nothing"}`];
}

/** An effect that asks to run, with its whole input laid out. */
function request({
  id,
  text,
  input,
  reliesOn,
  supports = reliesOn ? [reliesOn] : [],
}: Extract<Command, { op: "allow" }>): string[] {
  const name = (member: Support) =>
    typeof member === "string" || "id" in member ? showId(idOf(member)) : literal(member);
  const lines = `input: ${JSON.stringify(input, undefined, 2) ?? "none"}`.split("\n").map(safe);
  const grounds = supports.map((set, at) => `${at === 0 ? "relies on" : "or on"}: ${set.map(name).join(", ")}`);
  return [
    `Run the effect ${showId(id)}${text === undefined ? "" : `: ${literal(text)}`}`,
    ...indent([...lines, ...grounds]),
  ];
}

/** Whoever approves must see all of it, so nothing here is cut short. */
export function proposalLines(view: LedgerView, proposal: Proposal, budgets: Overview["budgets"] = []): string[] {
  const { id, commands, provenance, whatIf, refusal } = proposal;
  const change = (command: Command): string | string[] => {
    if (command.op === "allow") return request(command);
    const { op, id, name = id, reason, source: _, ...fields } = command as Command & { id?: string; name?: string };
    const shown = Object.entries({ ...fields, reason: reason === provenance.reason ? undefined : reason });
    const values = shown.flatMap(([field, value]) => (value === undefined ? [] : [`${field} ${literal(value)}`]));
    return whichApply(`${op}${name === undefined ? "" : ` ${showId(name)}`}`, values.join(", ")).join(": ");
  };
  const { reopened = [], effects = [], uncertain = [], restored = [] } = whatIf ?? {};
  const isEffect = commands.every(({ op }) => op === "allow");
  const lines = whichApply(
    ...commands.flatMap(change),
    ...proposal.changed.flatMap((item) => unseenChange(proposal, view.get(item))),
    ...recappedUnder(proposal, budgets).map(({ name, limit }) =>
      paint("yellow", `The budget ${showId(name)} has been capped at ${limit} since this was proposed.`),
    ),
    refusal && `It would be refused: ${safe(refusal.problem)}`,
    !refusal && isEffect && "Approving runs nothing: the effect runs when its work is next run.",
    !refusal && !isEffect && `It would reopen ${firstFew(reopened) || "nothing"}.`,
    effects[0] && `It would leave ${firstFew(effects)} stale.`,
    uncertain[0] && `It would leave ${firstFew(uncertain)} uncertain.`,
    restored[0] && `It would restore ${firstFew(restored)}.`,
  );
  return [`${showId(id)}  ${paint("dim", byWhom(provenance))}`, ...indent(lines)];
}

/** The wording that an approval wrote over, which the person may have given after the proposal was made. */
export function showReplaced(view: LedgerView, { seq, changed }: Repair): string[] {
  const replaced = changed.flatMap(({ id }) => {
    const versions = view.versions(id);
    const old = versions.findLast(({ provenance }) => provenance.seq < seq);
    const now = versions.findLast(({ provenance }) => provenance.seq === seq);
    if (!old || !now) return [];
    const heading = `${showId(id)}  v${old.version}, ${paint("dim", `written ${byWhom(old.provenance)}`)}`;
    return { lines: [heading, ...indent(showDifferences(old, now))] };
  });
  return section("Replaced", replaced, (each) => each);
}
