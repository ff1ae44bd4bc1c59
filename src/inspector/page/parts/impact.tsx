import { computed } from "@preact/signals";
import { count, figure } from "../../present/text.js";
import { type Consequence, type Impact, REPAIRS } from "../../read/impact.js";
import { foreseen } from "../state.js";
import { allCalled } from "../words.js";
import { Badge, type Look } from "./badge.js";
import { Row } from "./row.js";
import { List } from "./section.js";

/** Gravest first. */
const WORDS: Record<Consequence, [would: string, did: string, Look["icon"], Look["tone"], gloss?: string]> = {
  effects: ["would go stale", "went stale", "warning", "bad", "already done outside"],
  unsettled: ["may have happened", "may have happened", "uncertain", "doubt", "begun on the old grounds"],
  kept: ["would stay", "stayed", "warning", "doubt", "done outside, so no rewind takes it back"],
  cleared: ["would no longer be stale", "no longer stale", "warning", "doubt", "done outside, and taken to be right"],
  superseded: ["would be superseded", "superseded", "superseded", "out"],
  givenUp: ["would be retracted", "retracted", "retracted", "out"],
  reverted: ["would go back", "went back", "back", "doubt", "to what it was then"],
  reopened: ["would reopen", "reopened", "reopened", "open"],
  unmended: ["would stay reopened", "still reopened", "reopened", "open"],
  review: ["to review", "to review", "observation", "open", "done before this change"],
  uncertain: ["would be uncertain", "became uncertain", "uncertain", "doubt"],
  preserved: ["would survive", "survived", "valid", "good", "on another support set"],
  restored: ["would be restored", "restored", "valid", "good"],
};

function consequenceLook(name: Consequence, isForeseen?: boolean): Look {
  const [would, did, icon, tone] = WORDS[name];
  return { label: isForeseen ? would : did, icon, tone };
}

/** How each item that the open form would reach is marked meanwhile. The gravest look comes last, and so stays. */
export const foreseenLooks = computed(() => {
  const marksIn = (list: (typeof REPAIRS)[number]) =>
    (foreseen.value?.[list] ?? []).map((id) => [id, consequenceLook(list, true)] as const);
  return new Map(REPAIRS.toReversed().flatMap(marksIn));
});

const listsIn = (impact: Impact) =>
  (Object.keys(WORDS) as Consequence[]).flatMap((name) => (impact[name]?.total ? { name, list: impact[name] } : []));

/** A preview's counts on one line. */
export const tallyOf = (impact: Impact): string[] =>
  listsIn(impact).map(({ name, list }) => `${figure(list.total)} ${WORDS[name][0]}`);

/** What a change would do, or did. */
export function ImpactView({ impact, isForeseen, first }: { impact: Impact; isForeseen?: boolean; first?: number }) {
  const lists = listsIn(impact);
  return (
    <div class="stack">
      {lists.map(({ name, list }) => (
        <section key={name} aria-label={consequenceLook(name, isForeseen).label}>
          <h3 class="bar">
            <Badge {...consequenceLook(name, isForeseen)} /> {figure(list.total)}{" "}
            <span class="note">{WORDS[name][4]}</span>
          </h3>
          <List of={list} first={first} class="rows brief">
            {(card) =>
              "kind" in card ? (
                <Row card={card} look={name === "unsettled" || name === "kept" ? undefined : null}>
                  {!!card.loses?.total && (
                    <span class="note broken">It would no longer rest on {allCalled(card.loses)}.</span>
                  )}
                  {!!card.gains?.total && <span class="note">It would rest on {allCalled(card.gains)} again.</span>}
                </Row>
              ) : (
                <span class="id">{card.id}</span>
              )
            }
          </List>
        </section>
      ))}
      {lists.length === 0 && <p class="quiet">No other work {isForeseen ? "would be" : "was"} affected.</p>}
      {lists.length > 0 && !!impact.untouched && (
        <p class="quiet">Left alone: {count(impact.untouched, "other item")}.</p>
      )}
    </div>
  );
}
