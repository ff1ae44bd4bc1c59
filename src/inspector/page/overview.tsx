import { STATUSES } from "../../core/model/item.js";
import { count, figure } from "../present/numbers.js";
import { WHOLE } from "../read/picture.js";
import type { Filter } from "../read/source.js";
import type { Summary } from "../read/summary.js";
import { usePage } from "./context.js";
import { Badge, statusLook } from "./parts/badge.js";
import { Icon } from "./parts/icon.js";
import { Row } from "./parts/row.js";
import { inFull, List, Section } from "./parts/section.js";

const FIRST_STEPS = `reliance record region --kind instruction \\
  --text "Ship to EU customers only."
reliance record rollout --kind decision \\
  --text "Frankfurt first." --relies-on region`;

export function Empty() {
  const { writer, route } = usePage();
  return (
    <div class="empty">
      <Icon name="logo" />
      <h2>{route.at === undefined ? "This ledger is empty" : "The ledger had no items yet"}</h2>
      {writer && (
        <>
          <p>Items appear here as soon as they are recorded. Begin with a rule, and one thing that rests on it:</p>
          <pre>{FIRST_STEPS}</pre>
          <p class="quiet">
            Or see a whole correction with <code>reliance demo</code>.
          </p>
        </>
      )}
    </div>
  );
}

export function Overview({ summary, setFilter }: { summary: Summary; setFilter(filter: Filter): void }) {
  const { size, counts, kinds, hubs } = summary;
  const statuses = STATUSES.toReversed().filter((status) => counts[status] > 0);
  return (
    <div class="overview">
      <header>
        <h2>Overview of {count(size, "item")}</h2>
        <p class="quiet">
          A ledger of more than {WHOLE} is drawn a neighbourhood at a time. Select an item, or search.
        </p>
      </header>
      <Section title="By status">
        <div class="shares" aria-hidden="true">
          {statuses.map((status) => (
            <span key={status} class={statusLook(status).tone} style={{ flexGrow: counts[status] }} />
          ))}
        </div>
        <div class="tiles">
          {statuses.map((status) => (
            <button key={status} type="button" onClick={() => setFilter({ status })}>
              <strong>{figure(counts[status])}</strong> <Badge {...statusLook(status)} />
            </button>
          ))}
        </div>
      </Section>
      <Section title="By kind">
        <div class="tiles">
          {kinds.map(({ kind, count: amount }) => (
            <button key={kind} type="button" onClick={() => setFilter({ kind })}>
              <strong>{figure(amount)}</strong>{" "}
              <span class="kind">
                <Icon name={kind} /> {kind}
              </span>
            </button>
          ))}
        </div>
      </Section>
      {hubs.length > 0 && (
        <Section title="Most relied on">
          <List of={inFull(hubs)} class="cards grid">
            {(card) => <Row card={card} />}
          </List>
        </Section>
      )}
    </div>
  );
}
