import { useState } from "preact/hooks";
import type { Card } from "../../read/cards.js";
import { useAnswer } from "../context.js";
import { Badge, lookOf } from "../parts/badge.js";
import { Problem } from "../parts/section.js";
import { legible } from "../words.js";

interface Props {
  label: string;
  /** The ids that cannot be picked. */
  apart: readonly string[];
  pick(card: Card): void;
}

const OFFERED = 8;

/** Finds an item by its words or its id. */
export function Picker({ label, apart, pick }: Props) {
  const [words, setWords] = useState("");
  const { data, error, isBehind } = useAnswer("search", words.trim() ? { words: words.trim() } : undefined);
  const offered = data?.filter(({ id, outdated }) => !outdated && !apart.includes(id)).slice(0, OFFERED);
  const choose = (card: Card): void => {
    setWords("");
    pick(card);
  };
  return (
    <div class="picker">
      <input
        aria-label={label}
        placeholder={`${label}: type its words, or its id`}
        value={words}
        onInput={(event) => setWords(event.currentTarget.value)}
      />
      <Problem error={error} />
      {offered?.length === 0 && !isBehind && <p class="quiet">No other item has these words.</p>}
      {offered?.map((card) => (
        <button key={card.id} type="button" onClick={() => choose(card)}>
          <span class="id">{legible(card.name)}</span>
          {card.name === card.id && card.text !== card.id && <span class="text">{legible(card.text)}</span>}
          {card.status !== "valid" && <Badge {...lookOf(card)} />}
        </button>
      ))}
    </div>
  );
}
