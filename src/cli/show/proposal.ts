import type { Proposal } from "../../index.js";
import { safe } from "../../io/terminal.js";
import { literal, some } from "../../model/wording.js";
import { indent, paint, showId } from "./text.js";
import { byWhom } from "./wording.js";

type Proposed = { op: string; id?: string; name?: string; reason?: string; source?: string };

/** Whoever approves must see all of it, so nothing here is cut short. */
export function proposalLines({ id, commands, provenance, whatIf, refusal }: Proposal): string[] {
  const change = (command: Proposal["commands"][number]): string => {
    const { op, id, name = id, reason, source: _, ...fields } = command as Proposed;
    const shown = Object.entries({ ...fields, reason: reason === provenance.reason ? undefined : reason });
    const values = shown.flatMap(([field, value]) => (value === undefined ? [] : [`${field} ${literal(value)}`]));
    return `${op}${name === undefined ? "" : ` ${showId(name)}`}${values.length > 0 ? `: ${values.join(", ")}` : ""}`;
  };
  const outcome = refusal
    ? `It would be refused: ${safe(refusal.message.replace(" Nothing was written.", ""))}`
    : `It would reopen ${some(whatIf?.reopened ?? []) || "nothing"}.`;
  const also = (ids: readonly string[] | undefined, say: (ids: string) => string): string[] =>
    ids?.length ? [`It would ${say(some(ids))}.`] : [];
  const outcomes = [
    outcome,
    ...also(whatIf?.effects, (ids) => `leave ${ids} stale`),
    ...also(whatIf?.uncertain, (ids) => `leave ${ids} uncertain`),
    ...also(whatIf?.restored, (ids) => `restore ${ids}`),
  ];
  return [`${showId(id)}  ${paint("dim", byWhom(provenance))}`, ...indent([...commands.map(change), ...outcomes])];
}
