import { useState } from "preact/hooks";
import type { Kind, Status } from "../../index.js";
import { KINDS, STATUSES } from "../../model/item.js";
import { PAGE } from "../read/list.js";
import { IconButton } from "./parts/icon.js";
import { Row } from "./parts/row.js";
import { List, Problem, Section } from "./parts/section.js";
import { useAnswer, useSession } from "./session.js";
import { figure } from "./words.js";

export interface Filter {
  readonly kind?: Kind;
  readonly status?: Status;
}

/** The arrow keys move between the rows of a list. */
export function stepThrough(event: KeyboardEvent): void {
  const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(".row")];
  const at = rows.indexOf(event.target as HTMLElement);
  if (step === 0 || at < 0) return;
  event.preventDefault();
  rows[at + step]?.focus();
}

function Pages({ filter }: { filter: Filter }) {
  const { at } = useSession().route;
  const [offset, setOffset] = useState(0);
  const { data, error } = useAnswer("list", { at, ...filter, offset });
  if (!data) return <Problem message={error} />;
  const { cards, more } = data;
  return (
    <>
      {(more || offset > 0) && (
        <div class="pager">
          <span class="note">
            {figure(offset + 1)}–{figure(offset + cards.length)}
          </span>
          <IconButton icon="back" label="Previous page" disabled={!offset} onClick={() => setOffset(offset - PAGE)} />
          <IconButton icon="forward" label="Next page" disabled={!more} onClick={() => setOffset(offset + PAGE)} />
        </div>
      )}
      {cards.length === 0 && <p class="quiet">No item fits these filters.</p>}
      <List of={{ shown: cards, total: cards.length }} first={PAGE} class="rows brief">
        {(card) => <Row card={card} />}
      </List>
    </>
  );
}

export function Items({ size, filter, setFilter }: { size: number; filter: Filter; setFilter(filter: Filter): void }) {
  const choice = (field: keyof Filter, values: readonly string[]) => (
    <select
      aria-label={`Filter by ${field}`}
      value={filter[field] ?? ""}
      onChange={(event) => setFilter({ ...filter, [field]: event.currentTarget.value || undefined })}
    >
      <option value="">Any {field}</option>
      {values.map((value) => (
        <option key={value}>{value}</option>
      ))}
    </select>
  );
  return (
    <Section title="Items" count={size}>
      {size === 0 ? (
        <p class="quiet">No items yet.</p>
      ) : (
        <>
          <div class="filters">
            {choice("kind", KINDS)}
            {choice("status", STATUSES.toReversed())}
          </div>
          <Pages key={JSON.stringify(filter)} filter={filter} />
        </>
      )}
    </Section>
  );
}
