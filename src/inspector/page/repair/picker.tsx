import { useState } from "preact/hooks";
import { count } from "../../present/text.js";
import type { Card } from "../../read/cards.js";
import { Badge, lookOf, Problem, Row } from "../parts/index.js";
import { useQuery } from "../state.js";
import { useField } from "./drafts.js";

const OFFERED = 8;

/** Finds an item by its words or its id. `owner` is to rest on it, and the items in `apart` cannot be picked. */
export function Picker(props: { label: string; owner?: string; apart: readonly Card[]; pick(card: Card): void }) {
  const { label, owner, apart, pick } = props;
  const [words, setWords] = useState("");
  const { data, error, isBehind } = useQuery("offers", words.trim() ? { words: words.trim(), owner } : undefined);
  const found = data?.offers.filter(({ card }) => !apart.some(({ id }) => id === card.id)) ?? [];
  const more = data?.isCut
    ? "More items have"
    : found.length > OFFERED && count(found.length - OFFERED, "more item has", "more items have");
  const choose = (card: Card): void => {
    setWords("");
    pick(card);
  };
  const placeholder = `${label}: type its words, or its id`;
  return (
    <div class="picker">
      <input
        aria-label={label}
        placeholder={placeholder}
        value={words}
        onInput={(event) => setWords(event.currentTarget.value)}
      />
      <Problem error={error} />
      {data && found.length === 0 && !isBehind && <p class="quiet">No other item has these words.</p>}
      {found.slice(0, OFFERED).map(({ card, turn, excerpt, restsOnOwner }) => (
        <button key={card.id} type="button" onClick={() => choose(card)}>
          <span class="bar">
            <span class="id clip">{card.name}</span>
            {card.name === card.id && card.text !== card.id && <span class="text quiet clip grow">{card.text}</span>}
            {card.status !== "valid" && <Badge {...lookOf(card)} />}
          </span>
          {excerpt !== undefined && <span class="note clip">{`${card.id}: ${excerpt}`}</span>}
          {turn !== undefined && <span class="note clip">After the user said “{turn}”</span>}
          {restsOnOwner && <span class="note broken">It rests on this item, so that would make a circle.</span>}
        </button>
      ))}
      {more && <p class="quiet">{more} these words. Type more of them, or an id.</p>}
    </div>
  );
}

export function EvidenceField({ of }: { of: Card }) {
  const [evidence, setEvidence] = useField<Card | undefined>("evidence", undefined);
  return (
    <>
      {evidence && <Row card={evidence} />}
      <Picker label="The evidence" apart={[of]} pick={setEvidence} />
    </>
  );
}
