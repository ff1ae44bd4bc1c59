import type { Role } from "../../present/names.js";
import type { Card } from "../../read/cards.js";
import type { Member } from "../../read/members.js";
import type { Entry } from "../../read/run.js";
import { usePage } from "../context.js";
import { Badge, type Look, lookOf } from "../parts/badge.js";
import { Icon } from "../parts/icon.js";
import { Inferred, ItemLink } from "../parts/row.js";
import { List } from "../parts/section.js";
import { hrefOf, selecting } from "../route.js";
import { legible, troubleOf } from "../words.js";

const SPEAKERS: Partial<Record<Role, string>> = {
  user: "User",
  agent: "Agent",
  host: "Host",
  summary: "Summary",
  delegator: "Task",
};

/** A run is mostly valid, so only news gets a badge. */
function newsOf(card: Card, marks: ReadonlyMap<string, Look>) {
  const look =
    marks.get(card.id) ?? ((card.status !== "valid" || card.phase || card.met !== undefined) && lookOf(card));
  return look && <Badge {...look} />;
}

function Support({ member }: { member: Member }) {
  return (
    <div class={`support ${member.inferred ? "inferred" : "declared"}`}>
      <ItemLink card={member} />
      {member.state !== "holds" && <span class="broken"> {troubleOf(member)}</span>}
      <Inferred by={member.inferred} />
    </div>
  );
}

/** Whether an item is this entry, or one of its results. */
export function holds({ id, results }: Entry, item: string | undefined): boolean {
  return id === item || results.some((result) => result.id === item);
}

export function EntryView({ entry, marks }: { entry: Entry; marks: ReadonlyMap<string, Look> }) {
  const { route } = usePage();
  const { id, kind, role, name, text, results, restsOn } = entry;
  const speaker = role && SPEAKERS[role];
  const link = (to: string) => ({
    href: hrefOf(selecting(route, to)),
    "aria-current": route.item === to ? ("true" as const) : undefined,
  });
  const isSelected = holds(entry, route.item);
  // A command that is still running reports with no output first.
  const told = results.filter((result, at) => result.text || result.id === route.item || at === results.length - 1);
  // A reply rests on its whole turn, which is plain from where it stands.
  const showsSupports = restsOn.total > 0 && (!speaker || isSelected || entry.status !== "valid");
  return (
    <li class={`entry ${role ?? "other"} ${kind === "effect" ? "effect" : ""}`}>
      <a class="line" {...link(id)}>
        <span class="kind" title={kind}>
          {!speaker && <Icon name={kind} />}
          {speaker ?? (role && kind !== "effect" ? role : kind)}
        </span>
        <span class={speaker ? "said" : "id"}>{legible(speaker ? text : name)}</span>
        {newsOf(entry, marks)}
      </a>
      {!role && name === id && text !== id && <p class="text">{legible(text)}</p>}
      {told.map((result) => (
        <a key={result.id} class={`returned ${result.failed ? "broken" : ""}`} {...link(result.id)}>
          <span class="text">
            {result.failed ? "Failed" : "Returned"}
            {result.text ? `: ${legible(result.text)}` : result.failed ? ", with no output" : " nothing"}
          </span>
          {newsOf(result, marks)}
        </a>
      ))}
      {showsSupports && (
        <div class="rests">
          <span class="note">{entry.hasAlternatives ? "Rests on some of" : "Rests on"}</span>
          <div>
            <List of={restsOn} first={isSelected || kind === "effect" ? 12 : 3}>
              {(member) => <Support member={member} />}
            </List>
          </div>
        </div>
      )}
      {isSelected && restsOn.total > 0 && route.only !== route.item && (
        <a class="button" href={hrefOf({ ...route, only: route.item })}>
          Only what led to this
        </a>
      )}
    </li>
  );
}
