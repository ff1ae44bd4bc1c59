import type { Card } from "../../read/cards.js";
import { Button, Diff, Problem } from "../parts/index.js";
import { keepDraft, useDraft } from "../repair/drafts.js";
import { answered } from "../repair/offers.js";
import { usePage, useWrite } from "../state.js";
import { called } from "../words.js";

export function AnswerForm({ question }: { question: Card }) {
  const { writer, seen } = usePage();
  const { id, status } = question;
  const subject = `answer to ${id}`;
  const draft = useDraft(subject, () => true);
  const { write, isBusy, error, forget } = useWrite(draft?.close);
  if (!writer) return null;
  // An answer is to the question as it stood when the typing began.
  const { text = "", asked = question.text } = (draft?.fields ?? {}) as Record<string, string>;
  const begun = { label: "Answer", seen: draft?.seen ?? seen };
  const type = (text: string) => keepDraft(subject, text ? { ...begun, fields: { asked, text } } : undefined);
  const catchUp = (): void => {
    forget();
    keepDraft(subject, { ...begun, seen, fields: { text, asked: question.text } });
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    // With the person's own authority, so that an agent cannot reword what they said.
    const commands = [{ op: "record", kind: "observation", text, answers: id, authority: writer.authority } as const];
    write(answered(question, "Answered", "open"), { commands, read: [id], seen: begun.seen });
  };
  return (
    <>
      {status !== "valid" && (
        <p class="note because">The question is {status}, so it stays open until that is mended too.</p>
      )}
      <form class="bar" onSubmit={submit}>
        <input
          aria-label={`Your answer to ${called(question)}`}
          placeholder="Your answer"
          required
          pattern=".*\S.*"
          value={text}
          onInput={(event) => type(event.currentTarget.value)}
        />
        <Button type="submit" label="Answer" aria-disabled={isBusy} />
      </form>
      {draft?.isBehind && (asked !== question.text || error?.code === "conflict") && (
        <div class="callout doubt stack">
          <p>The question has changed since you began to answer it.</p>
          <Diff before={asked} after={question.text} />
          <Button label="My answer is to the new question" onClick={catchUp} />
        </div>
      )}
      <Problem error={error} />
    </>
  );
}
