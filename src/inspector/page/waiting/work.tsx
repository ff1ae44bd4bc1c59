import { isWithdrawn } from "../../../core/model/item.js";
import { count, figure, listed } from "../../present/text.js";
import type { Card } from "../../read/cards.js";
import type { TroubledCard } from "../../read/members.js";
import type { LedgerSummary } from "../../read/summary.js";
import { AboutItem, answerLook, Badge, Diff, Diffs, Icon, type Look, Section } from "../parts/index.js";
import { Actions } from "../repair/actions.js";
import { Decide, type Decision } from "../repair/decide.js";
import { useForm } from "../repair/drafts.js";
import { capping, commandOn, meeting, mendings, overruling, reaffirming } from "../repair/offers.js";
import { commandOnEach, reaffirmingSeveral, several } from "../repair/several.js";
import { Inbox } from "./inbox.js";
import { Tasks } from "./task.js";

const READY: Look = { label: "ready", icon: "reopened", tone: "open" };
const WAITING: Look = { label: "waiting", icon: "unverified", tone: "out" };

/** Why an item is reopened, where its supports do not say, or why it cannot be mended here. */
function remarkOn({ accepted, outdatedBy, causes }: TroubledCard): string | false {
  if (accepted) return "It came in a slice, so only its sender can mend it.";
  if (outdatedBy) return `Its script has yet to run it again, since ${listed(outdatedBy)} changed.`;
  return causes.total === 0 && "It rests only on work that rests on it in turn.";
}

const overrulingAll = (cards: TroubledCard[]) =>
  commandOnEach(cards, "Overruled the judge on", ({ id, judged }) => ({ op: "infer", id, drop: judged }));

const markingRead = (cards: Card[]): Decision => ({
  note: "This says that you have read it yourself, and have put right whatever it changes.",
  ...commandOnEach(cards, "Marked as read:", ({ id }) => ({ op: "revise", id, unread: false })),
});

/** Work that was done under something which has changed since, with no evidence that it relied on it. */
function WorkUnder({ rule }: { rule: LedgerSummary["reviews"]["shown"][number] }) {
  const { status, text, differences, work } = rule;
  const how = isWithdrawn(status) ? `was ${status}` : differences ? "has changed" : "has come";
  return (
    <>
      <AboutItem card={rule} says={`${how} since this work was done.`} />
      {differences?.length ? (
        <Diffs of={differences} />
      ) : (
        <Diff {...(differences ? { before: text } : { after: text })} />
      )}
      <Tasks name="review of" of={work} first={5} class="stack brief">
        {({ otherRules, ...card }) => ({
          card,
          look: null,
          notes: [otherRules > 0 && `It also waits under ${count(otherRules, "other change")}.`],
          // Reaffirming would accept the other changes too, and this card does not show them.
          actions: [otherRules === 0 && reaffirming(card)],
        })}
      </Tasks>
    </>
  );
}

const reviewing = (rule: Card) => ({
  label: "All of it is still right…",
  note: "This says that all the work done before this change is still right. It also reaffirms whatever this change alone reopened or made stale.",
  ...commandOn("reviewed", rule, "Reviewed the work under"),
});

function ClearReviews() {
  const step = figure(useForm().seen);
  const note = `This says that all the work which was listed at step ${step} is still right, and marks what was unread then as read. It reaffirms nothing that is reopened or stale.`;
  return <Decide note={note} commands={[{ op: "reviewed" }]} done={`Cleared what was listed at step ${step}`} />;
}

function BudgetBar({ name, limit, spent }: LedgerSummary["budgets"][number]) {
  // A cap may have been lowered since. Twelve digits leave out what subtracting fractions adds.
  const over = limit !== null && spent > limit && figure(Number((spent - limit).toPrecision(12)));
  return (
    <div class={over ? "bar wrap bad" : "bar wrap"}>
      <span class="id grow">
        {name} {over && <Badge label={`over by ${over}`} icon="warning" tone="bad" />}
      </span>
      <span class="note">{`${figure(spent)} ${limit === null ? "spent, with no cap" : `of ${figure(limit)} spent`}`}</span>
      {limit !== null && <progress aria-label={name} max={limit || 1} value={limit ? spent : 1} />}
    </div>
  );
}

/** What needs a person, and what is left to do. */
export function WorkLeft({ summary }: { summary: LedgerSummary }) {
  const { agenda, judged, reviews, unread, criteria, budgets } = summary;
  return (
    <>
      {agenda.total > 0 && summary.waiting > 0 && (
        <p class="section">
          <button type="button" onClick={() => document.querySelector('[aria-label="Agenda"]')?.scrollIntoView()}>
            <Icon name="reopened" /> {count(agenda.total, "item")} reopened: go to the agenda
          </button>
        </p>
      )}
      <Inbox summary={summary} />
      <Section title="Agenda" count={agenda.total} ifNone="No work is reopened.">
        <Actions subject="agenda" of={[reaffirmingSeveral(summary)]} />
        <Tasks name="reopened" of={agenda}>
          {(card) => ({ card, look: card.ready ? READY : WAITING, notes: [remarkOn(card)], actions: mendings(card) })}
        </Tasks>
      </Section>
      <Section title="Found by the judge" count={judged.total}>
        <Actions subject="judged" of={[several("Overrule several…", judged, overrulingAll)]} />
        <Tasks name="judged" of={judged} first={5}>
          {(card) => ({ card, actions: [overruling(card)] })}
        </Tasks>
      </Section>
      <Section title="To review" count={summary.toReview}>
        <Actions
          subject="review list"
          of={[reviews.total > 1 && { label: "Clear the whole list…", form: <ClearReviews /> }]}
        />
        <Tasks name="review under" of={reviews}>
          {(rule) => ({ children: <WorkUnder rule={rule} />, actions: [reviewing(rule)] })}
        </Tasks>
      </Section>
      <Section title="Unread" count={unread.total}>
        <p class="quiet">No model has read these, so nobody knows what they change.</p>
        <Actions subject="unread" of={[several("Mark several as read…", unread, markingRead)]} />
        <Tasks name="unread" of={unread} first={5}>
          {(card) => ({
            card,
            look: null,
            hasText: true,
            actions: [{ label: "Mark as read…", ...markingRead([card]) }],
          })}
        </Tasks>
      </Section>
      <Section title="Criteria" count={criteria.total}>
        <Tasks name="criterion" of={criteria} class="stack">
          {(card) => ({ card, look: answerLook(card), actions: [meeting(card)] })}
        </Tasks>
      </Section>
      <Section title="Budgets" count={budgets.length && ""}>
        <Tasks name="cap of" of={budgets.map((budget) => ({ ...budget, id: budget.name }))} class="stack">
          {(budget) => ({ children: <BudgetBar {...budget} />, actions: [capping(budget.name, budget.limit)] })}
        </Tasks>
      </Section>
    </>
  );
}
