import { useState } from "preact/hooks";
import { KINDS, STATUSES } from "../../core/model/item.js";
import { figure } from "../present/numbers.js";
import { PAGE } from "../read/list.js";
import type { Filter } from "../read/source.js";
import type { Answer } from "./client.js";
import { useAnswer, usePage } from "./context.js";
import { IconButton } from "./parts/icon.js";
import { Row } from "./parts/row.js";
import { inFull, List, Problem, Section } from "./parts/section.js";

/** The arrow keys move between the rows of a list. */
export function stepThrough(event: KeyboardEvent): void {
  const step = event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0;
  const rows = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(".row")];
  const at = rows.indexOf(event.target as HTMLElement);
  if (step === 0 || at < 0) return;
  event.preventDefault();
  rows[at + step]?.focus();
}

function Pager({ page: { offset, cards, total, more }, turn }: { page: Answer<"list">; turn(offset: number): void }) {
  if (total <= PAGE) return null;
  return (
    <div class="pager">
      <span class="note">
        {figure(offset + 1)}–{figure(offset + cards.length)} of {figure(total)}
      </span>
      <IconButton icon="back" label="Previous page" disabled={!offset} onClick={() => turn(offset - PAGE)} />
      <IconButton icon="forward" label="Next page" disabled={!more} onClick={() => turn(offset + PAGE)} />
    </div>
  );
}

export function Items({ size, filter, setFilter }: { size: number; filter: Filter; setFilter(filter: Filter): void }) {
  const { at } = usePage().route;
  const [turned, setTurned] = useState({ filter, offset: 0 });
  const { data: page, error } = useAnswer("list", {
    at,
    ...filter,
    offset: turned.filter === filter ? turned.offset : 0,
  });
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
  if (size === 0)
    return (
      <Section title="Items">
        <p class="quiet">No items yet.</p>
      </Section>
    );
  return (
    <Section
      title="Items"
      count={page && (filter.kind || filter.status) ? `${figure(page.total)} of ${figure(size)}` : size}
    >
      <div class="filters">
        {choice("kind", KINDS)}
        {choice("status", STATUSES.toReversed())}
      </div>
      <Problem error={error} />
      {page && <Pager page={page} turn={(offset) => setTurned({ filter, offset })} />}
      {page?.total === 0 && <p class="quiet">No item fits these filters.</p>}
      <List of={inFull(page?.cards ?? [])} first={PAGE} class="rows brief">
        {(card) => <Row card={card} />}
      </List>
    </Section>
  );
}
