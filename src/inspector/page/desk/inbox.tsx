import { useState } from "preact/hooks";
import type { Member } from "../../read/cards.js";
import type { Summary } from "../../read/summary.js";
import { Actions, reaffirmation, settlements } from "../parts/actions.js";
import { ItemLink, Row } from "../parts/row.js";
import { List, Problem, Section } from "../parts/section.js";
import { Long } from "../parts/text.js";
import { useSession, useWrite } from "../session.js";
import { counted, troubleOf } from "../words.js";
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

function AnswerForm({ question, seen }: { question: string; seen: number }) {
  const { writer } = useSession();
  const { write, isBusy, error } = useWrite(seen);
  const [text, setText] = useState("");
  if (!writer) return null;
  const submit = (event: Event): void => {
    event.preventDefault();
    // With the person's own authority, so that an agent cannot reword what they said.
    const answer = { id: `answer-${seen + 1}`, text, answers: question, authority: writer.authority };
    write(`Answered ${question}`, { op: "record", kind: "observation", ...answer });
  };
  return (
    <>
      <form class="actions" onSubmit={submit}>
        <input
          aria-label={`Your answer to ${question}`}
          placeholder="Your answer"
          required
          pattern=".*\S.*"
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" disabled={isBusy}>
          Answer
        </button>
      </form>
      <Problem message={error} />
    </>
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
            <h3>Effect in doubt: did it happen?</h3>
            <Row card={card} />
            <p class="note because">
              <Long text={card.error ?? "It began, and has reported no outcome. It may still be running."} />
            </p>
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
