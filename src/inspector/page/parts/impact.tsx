import { type Impact, OUTCOMES, type Outcome } from "../../read/impact.js";
import { counted, figure } from "../words.js";
import { Badge, type Look, type Tone } from "./badge.js";
import type { IconName } from "./icon.js";
import { Row } from "./row.js";
import { List } from "./section.js";

const WORDS: Record<Outcome, [would: string, did: string, IconName, Tone]> = {
  reopened: ["would reopen", "reopened", "reopened", "open"],
  uncertain: ["would be uncertain", "became uncertain", "uncertain", "doubt"],
  effects: ["would go stale", "went stale", "warning", "bad"],
  preserved: ["would survive", "survived", "valid", "good"],
  restored: ["would be restored", "restored", "valid", "good"],
  review: ["worth a review", "worth a review", "observation", "doubt"],
};

const GLOSSES: Partial<Record<Outcome, string>> = {
  effects: "already happened outside",
  preserved: "on another support set",
  review: "a wider rule now reaches it",
};

const UNSETTLED: Look = { label: "may have happened", icon: "uncertain", tone: "doubt" };

export function outcomeLook(outcome: Outcome, isForeseen = true): Look {
  const [would, did, icon, tone] = WORDS[outcome];
  return { label: isForeseen ? would : did, icon, tone };
}

/** What a change would do, or did. */
export function ImpactView({ impact, isForeseen, first }: { impact: Impact; isForeseen: boolean; first?: number }) {
  const outcomes = OUTCOMES.filter((outcome) => impact[outcome].total > 0);
  return (
    <div class="impact">
      {outcomes.map((outcome) => {
        const look = outcomeLook(outcome, isForeseen);
        return (
          <section key={outcome} aria-label={look.label}>
            <h3>
              <Badge {...look} /> {figure(impact[outcome].total)} <span class="note">{GLOSSES[outcome]}</span>
            </h3>
            <List of={impact[outcome]} first={first} class="rows brief">
              {(card) => ("kind" in card ? <Row card={card} look={null} /> : <span class="id">{card.id}</span>)}
            </List>
          </section>
        );
      })}
      {impact.unsettled.total > 0 && (
        <section aria-label={UNSETTLED.label}>
          <h3>
            <Badge {...UNSETTLED} /> {figure(impact.unsettled.total)} <span class="note">begun on the old grounds</span>
          </h3>
          <List of={impact.unsettled} first={first} class="rows brief">
            {(card) => <Row card={card} />}
          </List>
        </section>
      )}
      {outcomes.length === 0 && impact.unsettled.total === 0 ? (
        <p class="quiet">No other work {isForeseen ? "would be" : "was"} affected.</p>
      ) : impact.untouched ? (
        <p class="quiet">Left alone: {counted(impact.untouched, "other item")}.</p>
      ) : null}
    </div>
  );
}
