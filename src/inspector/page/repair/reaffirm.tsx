import { useContext, useEffect } from "preact/hooks";
import { count } from "../../present/numbers.js";
import type { Card } from "../../read/cards.js";
import type { Troubled } from "../../read/members.js";
import type { Summary } from "../../read/summary.js";
import { useField } from "../drafts.js";
import { Causes } from "../parts/causes.js";
import { inFull, Widen } from "../parts/section.js";
import { called, legible } from "../words.js";
import type { Action } from "./actions.js";
import { Decide } from "./decide.js";
import { Cancel } from "./fields.js";

const MOST_AT_ONCE = 1000;

export function reaffirming(card: Card): Action {
  const hint = "Looked again, and it is still right";
  return { label: "Reaffirm", hint, commands: [{ op: "reaffirm", id: card.id }], done: `Reaffirmed ${called(card)}` };
}

/** Those of `cards` that would stand if all of those were reaffirmed. Supports come first in an agenda. */
function thoseThatStand(cards: readonly Troubled[]): Troubled[] {
  const standing = new Map<string, Troubled>();
  for (const card of cards) if (card.waitsFor?.every((id) => standing.has(id))) standing.set(card.id, card);
  return [...standing.values()];
}

/** Of a list that is cut short, the rest may have some. */
export function canReaffirmMany({ agenda, stale }: Summary): boolean {
  const [shown, total] = [[...agenda.shown, ...stale.shown], agenda.total + stale.total];
  return total > shown.length || (total > 1 && thoseThatStand(shown).length > 0);
}

export function ReaffirmMany({ summary: { agenda, stale } }: { summary: Summary }) {
  const widen = useContext(Widen);
  useEffect(() => widen(MOST_AT_ONCE), []);
  // The ids that were ticked, so that work which reopens meanwhile is never reaffirmed unseen.
  const [ticked, setTicked] = useField<readonly string[]>("ticked", []);
  const offered = thoseThatStand([...agenda.shown, ...stale.shown]);
  const isTicked = new Set(ticked);
  const chosen = thoseThatStand(offered.filter(({ id }) => isTicked.has(id)));
  const changes = chosen.flatMap(({ causes }) => causes.shown.filter(({ state }) => state !== "out"));
  const distinct = new Map(changes.map((cause) => [`${cause.pinnedVersion} ${cause.id}`, cause]));
  const waiting = offered.filter(({ id }) => isTicked.has(id)).length - chosen.length;
  const others = agenda.total + stale.total - offered.length;
  const toggle = (id: string) => setTicked(isTicked.has(id) ? ticked.filter((each) => each !== id) : [...ticked, id]);
  const isAll = chosen.length === offered.length;
  return (
    <>
      <label class="check">
        <input type="checkbox" checked={isAll} onChange={() => setTicked(isAll ? [] : offered.map(({ id }) => id))} />
        <strong>All {count(offered.length, "item")}</strong>
      </label>
      <div class="choices">
        {offered.map(({ id, name, text, stale: isStale }) => (
          <label key={id} class="check">
            <input type="checkbox" checked={isTicked.has(id)} onChange={() => toggle(id)} />
            <span>
              <span class="id">{legible(name)}</span> {isStale && <span class="broken">stale effect </span>}
              <span class="quiet">{name === id && text !== id && legible(text)}</span>
            </span>
          </label>
        ))}
      </div>
      {others > 0 && <p class="quiet">Not offered here: {count(others, "item")}. Each has its own card.</p>}
      {waiting > 0 && (
        <p class="callout doubt">Left out: {count(waiting, "item")} resting on work that is not ticked.</p>
      )}
      <Causes of={inFull([...distinct.values()])} lead="This accepts that" />
      {chosen.length > 0 ? (
        <Decide
          commands={chosen.map(({ id }) => ({ op: "reaffirm", id }))}
          done={`Reaffirmed ${count(chosen.length, "item")}`}
        />
      ) : (
        <div class="actions">
          <Cancel />
        </div>
      )}
    </>
  );
}
