// The forms that act on many items at once.
import { useEffect } from "preact/hooks";
import type { Command } from "../../../index.js";
import { count } from "../../present/text.js";
import type { Card, Portion } from "../../read/cards.js";
import type { TroubledCard } from "../../read/members.js";
import type { LedgerSummary } from "../../read/summary.js";
import { Causes } from "../parts/index.js";
import { most } from "../state.js";
import type { RepairButton } from "./actions.js";
import { Decide, type Decision } from "./decide.js";
import { useField } from "./drafts.js";

const MOST_AT_ONCE = 1000;

function Choices<T extends Card>({ of: { shown, total }, decide }: { of: Portion<T>; decide(chosen: T[]): Decision }) {
  useEffect(() => {
    most.value = Math.max(most.value, MOST_AT_ONCE);
  }, []);
  // The ids that were ticked, so that nothing which joins the list meanwhile is acted on unseen.
  const [ticked, setTicked] = useField<readonly string[]>("ticked", []);
  const isTicked = new Set(ticked);
  const chosen = shown.filter(({ id }) => isTicked.has(id));
  const toggle = (id: string) => setTicked(isTicked.has(id) ? ticked.filter((each) => each !== id) : [...ticked, id]);
  const isAll = chosen.length === shown.length;
  return (
    <>
      <label class="check">
        <input type="checkbox" checked={isAll} onChange={() => setTicked(isAll ? [] : shown.map(({ id }) => id))} />
        <strong>All {count(shown.length, "item")}</strong>
      </label>
      <div class="choices">
        {shown.map(({ id, name, text, stale }) => (
          <label key={id} class="check">
            <input type="checkbox" checked={isTicked.has(id)} onChange={() => toggle(id)} />
            <span>
              <span class="id">{name}</span> {stale && <span class="broken">stale effect </span>}
              <span class="quiet">{name === id && text !== id && text}</span>
            </span>
          </label>
        ))}
      </div>
      {total > shown.length && (
        <p class="quiet">Not offered here: {count(total - shown.length, "item")}. Each has its own card.</p>
      )}
      <Decide {...decide(chosen)} />
    </>
  );
}

export function several<T extends Card>(
  label: string,
  of: Portion<T>,
  decide: (chosen: T[]) => Decision,
): RepairButton | false {
  return of.total > 1 && { label, form: <Choices of={of} decide={decide} /> };
}

/** One command for each of some items. */
export const commandOnEach = <T extends Card>(cards: T[], did: string, commandOf: (card: T) => Command): Decision => ({
  commands: cards.map(commandOf),
  done: `${did} ${count(cards.length, "item")}`,
});

/** Those of `cards` that would stand if all of those were reaffirmed. Supports come first in an agenda. */
function thoseThatStand(cards: readonly TroubledCard[]): TroubledCard[] {
  const standing = new Map<string, TroubledCard>();
  for (const card of cards) if (card.waitsFor?.every((id) => standing.has(id))) standing.set(card.id, card);
  return [...standing.values()];
}

export function reaffirmingSeveral({ agenda, stale }: LedgerSummary): RepairButton | false {
  const [all, total] = [[...agenda.shown, ...stale.shown], agenda.total + stale.total];
  const shown = thoseThatStand(all);
  // Of a list that is cut short, the rest may have some.
  if (shown.length === 0 && total === all.length) return false;
  return several("Reaffirm several…", { shown, total }, (ticked) => {
    const chosen = thoseThatStand(ticked);
    const changes = chosen.flatMap(({ causes }) => causes.shown.filter(({ state }) => state !== "out"));
    const distinct = new Map(changes.map((cause) => [`${cause.pinnedVersion} ${cause.id}`, cause]));
    const waiting = ticked.length - chosen.length;
    const children = (
      <>
        {waiting > 0 && (
          <p class="callout doubt">Left out: {count(waiting, "item")} resting on work that is not ticked.</p>
        )}
        <Causes of={[...distinct.values()]} lead="This accepts that" />
      </>
    );
    return { ...commandOnEach(chosen, "Reaffirmed", ({ id }) => ({ op: "reaffirm", id })), children };
  });
}
