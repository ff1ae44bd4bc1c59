import type { Support } from "../../core/model/commands.js";
import { idOf } from "../../core/model/item.js";
import { firstFew, literal } from "../../core/model/wording.js";
import { safe } from "../../core/platform/terminal.js";
import type { Command, Item, LedgerView, Overview, Proposal, Repair } from "../../index.js";
import { overtakingsOf, recappedUnder } from "../../inspector/present/overtaken.js";
import { differences } from "./change.js";
import { indent, paint, section, showId } from "./text.js";
import { byWhom, gist, type Items } from "./wording.js";

type Proposed = { op: string; id?: string; name?: string; reason?: string; source?: string };

const OVERTAKEN = { reworded: "has changed", disputed: "was disputed" };

/** An item that changed after a proposal's author last saw it. Approving may write over that. */
function unseenChange(proposal: Proposal, item: Item | undefined): string[] {
  if (!item || !proposal.items.includes(item.id)) return [];
  const lines = overtakingsOf(proposal, item).map((change) => {
    if (change.what === "other" || !change.by)
      return paint("yellow", `${showId(item.id)} has other supports or marks since this was proposed.`);
    const what = change.what === "withdrawn" ? `was ${item.status}` : OVERTAKEN[change.what];
    const since = change.by.seq > proposal.provenance.seq ? "since this was proposed" : "since its proposer saw it";
    return `${paint("yellow", `${showId(item.id)} ${what} ${since},`)} ${byWhom(change.by)}`;
  });
  const sets = item.supports.map((set) => firstFew(set.map(idOf)));
  return [...lines, `It now says: ${gist(item, 400)}`, `It now relies on: ${sets.join(", or on ") || "nothing"}`];
}

/** An effect that asks to run, with its whole input laid out. */
function request({ id, text, input, reliesOn, supports }: Extract<Command, { op: "allow" }>): string[] {
  const grounds = reliesOn ? [reliesOn] : (supports ?? []);
  const name = (member: Support): string =>
    typeof member === "string" || "id" in member ? showId(idOf(member)) : literal(member);
  const [first, ...rest] = (JSON.stringify(input, undefined, 2) ?? "none").split("\n").map(safe);
  return [
    `Run the effect ${showId(id)}${text === undefined ? "" : `: ${literal(text)}`}`,
    ...indent([
      `input: ${first}`,
      ...rest,
      ...grounds.map((set, at) => `${at === 0 ? "relies on" : "or on"}: ${set.map(name).join(", ")}`),
    ]),
  ];
}

/** Whoever approves must see all of it, so nothing here is cut short. */
export function proposalLines(items: Items, proposal: Proposal, budgets: Overview["budgets"] = []): string[] {
  const { id, commands, provenance, whatIf, refusal } = proposal;
  const change = (command: Proposal["commands"][number]): string | string[] => {
    if (command.op === "allow") return request(command);
    const { op, id, name = id, reason, source: _, ...fields } = command as Proposed;
    const shown = Object.entries({ ...fields, reason: reason === provenance.reason ? undefined : reason });
    const values = shown.flatMap(([field, value]) => (value === undefined ? [] : [`${field} ${literal(value)}`]));
    return `${op}${name === undefined ? "" : ` ${showId(name)}`}${values.length > 0 ? `: ${values.join(", ")}` : ""}`;
  };
  const outcome = refusal
    ? `It would be refused: ${safe(refusal.problem)}`
    : commands.every(({ op }) => op === "allow")
      ? "Approving runs nothing: the effect runs when its work is next run."
      : `It would reopen ${firstFew(whatIf?.reopened ?? []) || "nothing"}.`;
  const also = (ids: readonly string[] | undefined, say: (ids: string) => string): string[] =>
    ids?.length ? [`It would ${say(firstFew(ids))}.`] : [];
  const overtaken = [
    ...proposal.changed.flatMap((item) => unseenChange(proposal, items.get(item))),
    ...recappedUnder(proposal, budgets).map(({ name, limit }) =>
      paint("yellow", `The budget ${showId(name)} has been capped at ${limit} since this was proposed.`),
    ),
  ];
  const outcomes = [
    outcome,
    ...also(whatIf?.effects, (ids) => `leave ${ids} stale`),
    ...also(whatIf?.uncertain, (ids) => `leave ${ids} uncertain`),
    ...also(whatIf?.restored, (ids) => `restore ${ids}`),
  ];
  return [
    `${showId(id)}  ${paint("dim", byWhom(provenance))}`,
    ...indent([...commands.flatMap(change), ...overtaken, ...outcomes]),
  ];
}

/** The wording that an approval wrote over, which the person may have given after the proposal was made. */
export function showReplaced(view: LedgerView, { seq, changed }: Repair, most: number): string[] {
  const replaced = changed.flatMap(({ id }) => {
    const versions = view.versions(id);
    const old = versions.findLast(({ provenance }) => provenance.seq < seq);
    const now = versions.findLast(({ provenance }) => provenance.seq === seq);
    return old && now ? [{ id, old, now }] : [];
  });
  const show = ({ id, old, now }: (typeof replaced)[number]): string[] => [
    `${showId(id)}  v${old.version}, ${paint("dim", `written ${byWhom(old.provenance)}`)}`,
    ...indent(differences(old, now)),
  ];
  return section("Replaced", replaced, (shown) => shown.flatMap(show), most);
}
