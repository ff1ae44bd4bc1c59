// The left of the page: the rules and the items, or what a search has found.
import { useState } from "preact/hooks";
import { KINDS, STATUSES } from "../../core/model/item.js";
import { UNTIL_RETRACTED } from "../present/lifetime.js";
import { figure } from "../present/text.js";
import { MOST_MATCHES, PAGE } from "../read/queries.js";
import type { ListFilter } from "../read/source.js";
import type { LedgerSummary } from "../read/summary.js";
import { Button, IconButton, List, type Look, Problem, Row, Rows, RuleRow, Section } from "./parts/index.js";
import { Actions } from "./repair/actions.js";
import { ADDING_RULE } from "./repair/offers.js";
import { itemFilter, most, usePage, useQuery } from "./state.js";

export function Rules({ rules }: Pick<LedgerSummary, "rules">) {
  return (
    <Section title="Instructions in force" count={rules.total} ifNone="No instruction binds the work.">
      <List of={rules} first={4} class="cards rules">
        {({ lasts, asks, ...card }) => (
          <RuleRow card={card}>
            {card.status !== "valid" && <span class="note">It is {card.status}, and still binds.</span>}
            {card.heard && <span class="note">It was only heard, and lasts {lasts}.</span>}
            {!card.heard && lasts !== UNTIL_RETRACTED && <span class="note">It lasts {lasts}.</span>}
            {asks && <span class="note">You are asked before the agent {asks}.</span>}
          </RuleRow>
        )}
      </List>
      <Actions subject="new rule" of={[ADDING_RULE]} />
    </Section>
  );
}

function FilterChoice({ field, values }: { field: keyof ListFilter; values: readonly string[] }) {
  const choose = (value: string): void => {
    itemFilter.value = { ...itemFilter.value, [field]: value || undefined };
  };
  return (
    <select
      aria-label={`Filter by ${field}`}
      value={itemFilter.value[field] ?? ""}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      <option value="">Any {field}</option>
      {values.map((value) => (
        <option key={value}>{value}</option>
      ))}
    </select>
  );
}

export function Items({ size }: { size: number }) {
  const [{ at }, filter] = [usePage().route, itemFilter.value];
  const [turned, setTurned] = useState({ filter, offset: 0 });
  const { data, error } = useQuery("list", { at, ...filter, offset: turned.filter === filter ? turned.offset : 0 });
  const { cards = [], offset = 0, total = size } = data ?? {};
  const turn = (by: number) => () => setTurned({ filter, offset: offset + by });
  if (size === 0) return <Section title="Items" count={0} ifNone="No items yet." />;
  return (
    <Section title="Items" count={filter.kind || filter.status ? `${figure(total)} of ${figure(size)}` : size}>
      <div class="bar">
        <FilterChoice field="kind" values={KINDS} />
        <FilterChoice field="status" values={STATUSES.toReversed()} />
      </div>
      <Problem error={error} />
      {data && total > PAGE && (
        <div class="bar">
          <span class="note grow">{`${figure(offset + 1)}–${figure(offset + cards.length)} of ${figure(total)}`}</span>
          <IconButton icon="back" label="Previous page" disabled={!offset} onClick={turn(-PAGE)} />
          <IconButton icon="forward" label="Next page" disabled={offset + PAGE >= total} onClick={turn(PAGE)} />
        </div>
      )}
      {total === 0 && <p class="quiet">No item fits these filters.</p>}
      <Rows of={cards} first={PAGE} />
    </Section>
  );
}

const OUTDATED: Look = { label: "outdated", icon: "superseded", tone: "out" };

export function Results({ words }: { words: string }) {
  const { data: matches, error } = useQuery("search", { words });
  const isCut = matches && matches.length >= Math.min(most.value, MOST_MATCHES);
  return (
    <Section title="Search results">
      <Problem error={error} />
      <p class="quiet" role="status">
        {!matches && !error && "Searching…"}
        {matches?.length === 0 && "Nothing has these words, now or in an earlier version."}
        {isCut && "There may be more. Add a word to narrow them."}
      </p>
      <List of={(matches ?? []).map((card) => ({ card }))} first={Infinity}>
        {({ card }) => (
          <Row card={card} {...(card.outdated && { version: card.version, look: OUTDATED, hasText: true })}>
            {card.outdated && <span class="note">Version {card.version}. The item has changed since.</span>}
          </Row>
        )}
      </List>
      {isCut && most.value < MOST_MATCHES && (
        <Button class="plain" label="Show more" onClick={() => (most.value = MOST_MATCHES)} />
      )}
    </Section>
  );
}
