import { count, listed } from "../../present/text.js";
import type { Card } from "../../read/cards.js";
import type { LedgerSummary } from "../../read/summary.js";
import { Diff, Disputes, JsonValue, Long, Problem, RuleRow, Section } from "../parts/index.js";
import { Decide } from "../repair/decide.js";
import { commandOn, confirming, editing, mendings, retracting, settlements, takingBack } from "../repair/offers.js";
import { useQuery } from "../state.js";
import { APPROVAL_STANDS, called, leaseText, when } from "../words.js";
import { AnswerForm } from "./answer.js";
import { Proposals } from "./proposal.js";
import { Tasks } from "./task.js";

function KeepSide({ card }: { card: Card }) {
  const { data: rivals = [], error } = useQuery("rivals", { id: card.id });
  const sent = rivals.filter(({ accepted }) => accepted);
  const commands = sent.length > 0 ? [] : rivals.map(({ id }) => ({ op: "retract", id }) as const);
  return (
    <Decide commands={commands} read={[card.id]} done={`Kept ${called(card)}`}>
      <Problem error={error} />
      {sent.length > 0 && <p class="callout out">Only their sender can retract {listed(sent.map(called))}.</p>}
      {commands.length > 0 && <p>This retracts {listed(rivals.map(called))}.</p>}
    </Decide>
  );
}

const ConflictSides = ({ sides }: LedgerSummary["conflicts"]["shown"][number]) => (
  <Tasks name="conflict of" of={sides} class="stack whole">
    {(card) => ({
      card,
      hasText: true,
      children: [
        <p
          key="authority"
          class="note because"
        >{`With ${card.authority} authority${card === sides.at(-1) ? ", and the latest" : ""}`}</p>,
        <Long key="data" as="pre" text={card.data} />,
      ],
      actions: [
        sides.some((other) => other !== card && !other.accepted) && {
          label: "Keep this one…",
          form: <KeepSide card={card} />,
        },
        editing(card),
      ],
    })}
  </Tasks>
);

/** For a failed effect, or a step that has never succeeded and so has no item. */
const dismissing = (id: string) => ({
  label: "Dismiss…",
  note: "The work no longer waits for it. It still runs if its script asks for it again.",
  ...commandOn("retract", { id }, "Dismissed the failure of"),
});

export const Inbox = ({ summary }: { summary: LedgerSummary }) => (
  <Section title="Inbox" count={summary.waiting} ifNone="Nothing needs a person.">
    <Proposals of={summary.proposals} />
    <Tasks name="outcome of" of={summary.inDoubt}>
      {(card) => ({
        heading: card.phase === "running" ? "Effect under way: no outcome yet" : "Effect in doubt: did it happen?",
        card,
        notes: [
          card.lease ? leaseText(card.lease) : (card.error ?? "It began, and has reported no outcome."),
          !card.accepted && `If it was sent with its key, look for ${card.key} on the other side.`,
        ],
        lead: "What it rested on no longer holds:",
        actions: settlements(card),
      })}
    </Tasks>
    <Tasks name="stale" of={summary.stale}>
      {(card) => ({ heading: "Stale effect: it happened on old grounds", card, actions: mendings(card) })}
    </Tasks>
    <Tasks name="approval of" of={summary.approved}>
      {({ id, proposal, text, input }) => ({
        heading: "Approved effect: not run yet",
        children: (
          <>
            <p class="id">{id}</p>
            <Long as="p" text={text} />
            <JsonValue of={input} />
          </>
        ),
        notes: ["It runs when the agent next calls it, if its input and supports are still the same."],
        actions: [takingBack(proposal, { id })],
      })}
    </Tasks>
    <Tasks name="conflict" of={summary.conflicts} first={3}>
      {(conflict) => ({
        heading: `Conflict${conflict.about === undefined ? "" : ` about ${conflict.about}`}: these cannot all be right`,
        children: <ConflictSides {...conflict} />,
        notes: [conflict.sides.some(({ kind }) => kind === "instruction") && "A rule in conflict still binds."],
      })}
    </Tasks>
    <Tasks name="question" of={summary.questions}>
      {(card) => ({
        heading: "Open question",
        card,
        look: card.status === "valid" ? null : undefined,
        children: <AnswerForm question={card} />,
      })}
    </Tasks>
    <Tasks name="heard" of={summary.unconfirmed} first={3} class="cards whole">
      {(card) => ({
        heading: "Heard as a rule: is it one?",
        children: [
          <RuleRow key="now" card={card} />,
          <Diff key="was" label="It was heard before as" before={card.was} />,
        ],
        actions: [confirming(card), editing(card), retracting(card, "Drop…")],
      })}
    </Tasks>
    <Tasks name="disputed" of={summary.disputed} first={3}>
      {(card) => ({
        heading: "Disputed: is it right?",
        card,
        look: null,
        children: <Disputes of={card.disputes} />,
        actions: [confirming(card), editing(card), retracting(card)],
      })}
    </Tasks>
    <Tasks name="failed" of={summary.failed}>
      {({ id, error, attempts, time, card, approval }) => ({
        heading: `Failed ${card?.phase ? "effect" : "step"}${card ? "" : ` ${id}`}, after ${count(attempts, "attempt")}`,
        card,
        children: <Long as="pre" text={error} />,
        notes: [
          `It last failed on ${when(time)}. Run its script again: this card goes once that succeeds.`,
          approval && APPROVAL_STANDS,
        ],
        actions:
          card && !card.phase ? [editing(card), retracting(card)] : [dismissing(id), takingBack(approval, { id })],
      })}
    </Tasks>
    <Tasks name="warning" of={summary.warnings} first={3}>
      {(card) => ({
        heading: card.hasProbe ? "A probe may be watching too little" : "A step keeps running again",
        card,
        look: null,
        notes: [card.message, card.hasProbe && "Only the command line can give it another probe, with “reliance put”."],
        actions: [retracting(card)],
      })}
    </Tasks>
  </Section>
);
