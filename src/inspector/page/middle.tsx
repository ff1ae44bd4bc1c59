// The middle of the page: the ledger as a run, as a graph, or in figures.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { STATUSES } from "../../core/model/item.js";
import { count, figure } from "../present/text.js";
import { REACH, WHOLE } from "../read/picture.js";
import type { ListFilter } from "../read/source.js";
import type { LedgerSummary } from "../read/summary.js";
import { GraphCanvas } from "./graph/graph.js";
import { Badge, Button, Icon, KindLabel, Problem, Rows, Section, statusLook } from "./parts/index.js";
import { RunView } from "./run.js";
import { hrefOf, itemFilter, searchWords, usePage, useQuery } from "./state.js";
import { called } from "./words.js";

const FIRST_STEPS = `reliance record region --kind instruction \\
  --text "Ship to EU customers only."
reliance record rollout --kind decision \\
  --text "Frankfurt first." --relies-on region`;

function EmptyLedger() {
  const { writer, route } = usePage();
  return (
    <div class="empty">
      <Icon name="logo" />
      <h2>{route.at === undefined ? "This ledger is empty" : "The ledger had no items yet"}</h2>
      {writer && (
        <p>Items appear here as soon as they are recorded. Begin with a rule, and one thing that rests on it:</p>
      )}
      {writer && <pre class="box">{FIRST_STEPS}</pre>}
      {writer && <p class="quiet">Or see a whole correction with “reliance demo”.</p>}
    </div>
  );
}

/** A count, which narrows the list of items to those counted. */
function Tile({ amount, filter, children }: { amount: number; filter: ListFilter; children: ComponentChildren }) {
  const narrow = (): void => {
    searchWords.value = "";
    itemFilter.value = filter;
  };
  return (
    <button type="button" onClick={narrow}>
      <strong>{figure(amount)}</strong> {children}
    </button>
  );
}

function LedgerFigures({ summary: { size, counts, kinds, hubs } }: { summary: LedgerSummary }) {
  const statuses = STATUSES.toReversed().filter((status) => counts[status] > 0);
  return (
    <div class="overview">
      <h2>Overview of {count(size, "item")}</h2>
      <p class="quiet">A ledger of more than {WHOLE} is drawn a neighbourhood at a time. Select an item, or search.</p>
      <Section title="By status">
        <div class="shares bar" aria-hidden="true">
          {statuses.map((status) => (
            <span key={status} class={statusLook(status).tone} style={{ flexGrow: counts[status] }} />
          ))}
        </div>
        <div class="tiles">
          {statuses.map((status) => (
            <Tile key={status} amount={counts[status]} filter={{ status }}>
              <Badge {...statusLook(status)} />
            </Tile>
          ))}
        </div>
      </Section>
      <Section title="By kind">
        <div class="tiles">
          {kinds.map(({ kind, count }) => (
            <Tile key={kind} amount={count} filter={{ kind }}>
              <KindLabel kind={kind} />
            </Tile>
          ))}
        </div>
      </Section>
      {hubs.length > 0 && (
        <Section title="Most relied on">
          <Rows of={hubs} class="cards grid" />
        </Section>
      )}
    </div>
  );
}

/** A small ledger is drawn whole, and a large one only around the selection. */
function GraphView({ isSmall }: { isSmall: boolean }) {
  const { item, at } = usePage().route;
  const [wantsNear, setWantsNear] = useState(false);
  const [wider, setWider] = useState({ item, reach: REACH.least });
  const around = isSmall && !wantsNear ? undefined : item;
  const reach = wider.item === item ? wider.reach : REACH.least;
  const { data: picture, error } = useQuery("picture", { at, around, reach });
  const centre = picture?.cards.find(({ id }) => id === around);
  const size = picture && count(picture.cards.length, "item");
  const inPart = around === undefined ? `${size}, with some lines left out` : `the nearest ${size}`;
  const canWiden = picture?.partial && around !== undefined && reach < REACH.most;
  return (
    <section class="view" aria-label="Graph">
      <header class="bar">
        <h2 class="clip">
          {around === undefined ? "From foundations to dependents" : `Around ${centre ? called(centre) : "…"}`}
        </h2>
        <span class="note grow">{picture?.partial ? inPart : size}</span>
        {canWiden && <Button label="Draw more" onClick={() => setWider({ item, reach: reach * 2 })} />}
        {isSmall && item !== undefined && (
          <Button label={wantsNear ? "Whole graph" : "Neighbourhood"} onClick={() => setWantsNear(!wantsNear)} />
        )}
      </header>
      <Problem error={error} />
      {picture && <GraphCanvas picture={picture} />}
    </section>
  );
}

export function Middle({ summary }: { summary: LedgerSummary }) {
  const [{ route }, { size, isRun }] = [usePage(), summary];
  const view = route.view ?? (isRun || route.only !== undefined ? "run" : "graph");
  if (size === 0) return <EmptyLedger />;
  const tab = (each: typeof view, label: string) => (
    <a href={hrefOf({ ...route, view: each, only: undefined })} aria-current={each === view ? "page" : undefined}>
      {label}
    </a>
  );
  const isDrawn = size <= WHOLE || route.item !== undefined;
  return (
    <div class="view">
      {(isRun || view === "run") && <div class="tabs bar">{[tab("run", "Run"), tab("graph", "Graph")]}</div>}
      {view === "run" && <RunView key={route.only} />}
      {view === "graph" && (isDrawn ? <GraphView isSmall={size <= WHOLE} /> : <LedgerFigures summary={summary} />)}
    </div>
  );
}
