import { useState } from "preact/hooks";
import type { Card } from "../../read/cards.js";
import { useAnswer } from "../context.js";
import { Badge, lookOf } from "../parts/badge.js";
import { Problem } from "../parts/section.js";
import { legible } from "../words.js";

interface Props {
  label: string;
  /** The item that is to rest on the one picked. */
  owner?: string;
  /** The ids that cannot be picked. */
  apart: readonly string[];
  pick(card: Card): void;
}

const OFFERED = 8;

/** Finds an item by its words or its id. */
export function Picker({ label, owner, apart, pick }: Props) {
  const [words, setWords] = useState("");
  const { data, error, isBehind } = useAnswer("offers", words.trim() ? { words: words.trim(), owner } : undefined);
  const offered = data?.filter(({ card }) => !apart.includes(card.id)).slice(0, OFFERED);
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
      {offered?.map(({ card, turn, restsOnOwner }) => (
        <button key={card.id} type="button" onClick={() => choose(card)}>
          <span class="id">{legible(card.name)}</span>
          {card.name === card.id && card.text !== card.id && <span class="text">{legible(card.text)}</span>}
          {card.status !== "valid" && <Badge {...lookOf(card)} />}
          {turn !== undefined && <span class="note">After the user said “{legible(turn)}”</span>}
          {restsOnOwner && <span class="note broken">It rests on this item, so that would make a circle.</span>}
        </button>
      ))}
    </div>
  );
}
