import type { Card } from "../../read/cards.js";
import { usePage, useWrite } from "../context.js";
import { useDraft } from "../drafts.js";
import { Problem } from "../parts/section.js";
import { answered } from "../repair/goals.js";
import { called } from "../words.js";

export function AnswerForm({ question, seen }: { question: Card; seen: number }) {
  const { writer } = usePage();
  const [draft, keep] = useDraft(`answer to ${question.id}`);
  const { write, isBusy, error } = useWrite(() => keep(undefined));
  if (!writer) return null;
  const text = String(draft?.fields.text ?? "");
  const submit = (event: Event): void => {
    event.preventDefault();
    // With the person's own authority, so that an agent cannot reword what they said.
    const answer = { text, answers: question.id, authority: writer.authority };
    write(answered(question, "Answered", "open"), {
      commands: [{ op: "record", kind: "observation", ...answer }],
      seen,
    });
  };
  return (
    <>
      {question.status !== "valid" && (
        <p class="note because">The question is {question.status}, so it stays open until that is mended too.</p>
      )}
      <form class="actions" onSubmit={submit}>
        <input
          aria-label={`Your answer to ${called(question)}`}
          placeholder="Your answer"
          required
          pattern=".*\S.*"
          value={text}
          onInput={(event) => keep({ form: "Answer", seen, fields: { text: event.currentTarget.value } })}
        />
        <button type="submit" aria-disabled={isBusy}>
          Answer
        </button>
      </form>
      <Problem error={error} />
    </>
  );
}
