import { useState } from "preact/hooks";
import { Problem } from "../parts/section.js";
import { useSession, useWrite } from "../session.js";

export function AnswerForm({ question, seen }: { question: string; seen: number }) {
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
