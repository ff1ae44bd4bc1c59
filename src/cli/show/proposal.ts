import type { Item, LedgerView, Proposal, Repair } from "../../index.js";
import { withoutOutcome } from "../../model/errors.js";
import { firstFew, literal } from "../../model/wording.js";
import { safe } from "../../platform/terminal.js";
import { differences } from "./change.js";
import { indent, paint, section, showId } from "./text.js";
import { byWhom, gist, type Items } from "./wording.js";

type Proposed = { op: string; id?: string; name?: string; reason?: string; source?: string };

/** What became of an item after a proposal was made. Its author never saw that, and approving may write over it. */
function changesSince(proposedAt: number, item: Item | undefined): string[] {
  if (!item) return [];
  const { id, provenance, retraction, status } = item;
  const mark = (what: string): string => paint("yellow", `${showId(id)} ${what} since this was proposed,`);
  const lines: string[] = [];
  if (provenance.seq > proposedAt) {
    lines.push(`${mark("has changed")} ${byWhom(provenance)}`, `It now says: ${gist(item, 400)}`);
  }
  if (retraction && retraction.seq > proposedAt) lines.push(`${mark(`was ${status}`)} ${byWhom(retraction)}`);
  return lines;
}

/** Whoever approves must see all of it, so nothing here is cut short. */
export function proposalLines(items: Items, proposal: Proposal): string[] {
  const { id, commands, provenance, whatIf, refusal } = proposal;
  const change = (command: Proposal["commands"][number]): string => {
    const { op, id, name = id, reason, source: _, ...fields } = command as Proposed;
    const shown = Object.entries({ ...fields, reason: reason === provenance.reason ? undefined : reason });
    const values = shown.flatMap(([field, value]) => (value === undefined ? [] : [`${field} ${literal(value)}`]));
    return `${op}${name === undefined ? "" : ` ${showId(name)}`}${values.length > 0 ? `: ${values.join(", ")}` : ""}`;
  };
  const outcome = refusal
    ? `It would be refused: ${safe(withoutOutcome(refusal.message))}`
    : `It would reopen ${firstFew(whatIf?.reopened ?? []) || "nothing"}.`;
  const also = (ids: readonly string[] | undefined, say: (ids: string) => string): string[] =>
    ids?.length ? [`It would ${say(firstFew(ids))}.`] : [];
  const overtaken = proposal.items.flatMap((item) => changesSince(provenance.seq, items.get(item)));
  const outcomes = [
    outcome,
    ...also(whatIf?.effects, (ids) => `leave ${ids} stale`),
    ...also(whatIf?.uncertain, (ids) => `leave ${ids} uncertain`),
    ...also(whatIf?.restored, (ids) => `restore ${ids}`),
  ];
  return [
    `${showId(id)}  ${paint("dim", byWhom(provenance))}`,
    ...indent([...commands.map(change), ...overtaken, ...outcomes]),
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
