import type { Member } from "../../read/cards.js";
import type { Summary } from "../../read/summary.js";
import { Actions, reaffirmation, settlements } from "../parts/actions.js";
import { ItemLink, Row } from "../parts/row.js";
import { List, Section } from "../parts/section.js";
import { Long } from "../parts/text.js";
import { counted, troubleOf } from "../words.js";
import { AnswerForm } from "./answer.js";
import { ProposalView } from "./proposal.js";

export function waitingIn({ proposals, inDoubt, stale, questions, failed }: Summary): number {
  return proposals.total + inDoubt.total + stale.total + questions.total + failed.total;
}

export function Because({ cause }: { cause?: Member }) {
  return (
    <p class="note because">
      {cause ? (
        <>
          Because <ItemLink id={cause.id} /> {troubleOf(cause)}
        </>
      ) : (
        "What it rested on no longer holds."
      )}
    </p>
  );
}

export function Inbox({ summary }: { summary: Summary }) {
  const { seq } = summary;
  const waiting = waitingIn(summary);
  return (
    <Section title="Inbox" count={waiting}>
      {waiting === 0 && <p class="quiet">Nothing needs a person.</p>}
      <List of={summary.proposals} class="cards">
        {(proposal) => <ProposalView proposal={proposal} seen={seq} />}
      </List>
      <List of={summary.inDoubt} class="cards">
        {(card) => (
          <>
            <h3>{card.phase === "running" ? "Effect under way: no outcome yet" : "Effect in doubt: did it happen?"}</h3>
            <Row card={card} />
            <p class="note because">
              <Long text={card.error ?? "It began, and has reported no outcome. It may still be running."} />
            </p>
            {card.cause && (
              <p class="note because broken">
                What it rested on no longer holds: <ItemLink id={card.cause.id} /> {troubleOf(card.cause)}
              </p>
            )}
            <Actions of={settlements(card)} seen={seq} />
          </>
        )}
      </List>
      <List of={summary.stale} class="cards">
        {(card) => (
          <>
            <h3>Stale effect: it happened on old grounds</h3>
            <Row card={card} />
            <Because cause={card.cause} />
            <Actions of={[...(card.canReaffirm ? [reaffirmation(card.id)] : []), ...settlements(card)]} seen={seq} />
          </>
        )}
      </List>
      <List of={summary.questions} class="cards">
        {(card) => (
          <>
            <h3>Open question</h3>
            <Row card={card} look={card.status === "valid" ? null : undefined} />
            <AnswerForm question={card.id} seen={seq} />
          </>
        )}
      </List>
      <List of={summary.failed} class="cards">
        {({ id, error, attempts }) => (
          <>
            <h3>Failed step, after {counted(attempts, "attempt")}</h3>
            <p class="id">{id}</p>
            <p class="note">
              <Long text={error} />
            </p>
          </>
        )}
      </List>
    </Section>
  );
}
