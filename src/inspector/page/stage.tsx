import { useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import { count } from "../present/numbers.js";
import { REACH, WHOLE } from "../read/picture.js";
import type { Filter } from "../read/source.js";
import type { Summary } from "../read/summary.js";
import { useAnswer, usePage } from "./context.js";
import { Graph } from "./graph/graph.js";
import { Empty, Overview } from "./overview.js";
import { Problem } from "./parts/section.js";
import { hrefOf } from "./route.js";
import { Run } from "./run/run.js";
import { called } from "./words.js";

interface Props {
  summary: Summary;
  foreseen?: Repair;
  theme: string;
  setFilter(filter: Filter): void;
}

/** A small ledger is drawn whole. A large one has an overview, and is drawn only around the selection. */
function Drawn({ summary, foreseen, theme, setFilter }: Props) {
  const { item, at } = usePage().route;
  const [wantsNear, setWantsNear] = useState(false);
  const [wider, setWider] = useState<{ item?: string; reach: number }>();
  const isSmall = summary.size <= WHOLE;
  const around = isSmall && !wantsNear ? undefined : item;
  const reach = wider && wider.item === item ? wider.reach : REACH.least;
  const isDrawn = isSmall || item !== undefined;
  const { data: picture, error } = useAnswer("picture", isDrawn ? { at, around, reach } : undefined);
  if (!isDrawn) return <Overview summary={summary} setFilter={setFilter} />;
  const centre = picture?.cards.find(({ id }) => id === around);
  return (
    <section class="stage" aria-label="Graph">
      <header>
        <h2>{around === undefined ? "From foundations to dependents" : `Around ${centre ? called(centre) : "…"}`}</h2>
        {picture && (
          <span class="note">
            {picture.partial && around !== undefined && "the nearest "}
            {count(picture.cards.length, "item")}
            {picture.partial && around === undefined && ", with some lines left out"}
          </span>
        )}
        {picture?.partial && around !== undefined && reach < REACH.most && (
          <button type="button" onClick={() => setWider({ item, reach: reach * 2 })}>
            Draw more
          </button>
        )}
        {isSmall && item !== undefined && (
          <button type="button" onClick={() => setWantsNear(!wantsNear)}>
            {wantsNear ? "Whole graph" : "Neighbourhood"}
          </button>
        )}
      </header>
      <Problem error={error} />
      {picture && <Graph picture={picture} foreseen={foreseen} theme={theme} />}
    </section>
  );
}

/** The middle of the page: the ledger as a run, or as a graph. */
export function Stage(props: Props) {
  const { route } = usePage();
  const { size, isRun } = props.summary;
  const view = route.view ?? (isRun || route.only !== undefined ? "run" : "graph");
  if (size === 0) return <Empty />;
  const tab = (each: typeof view, label: string) => (
    <a href={hrefOf({ ...route, view: each, only: undefined })} aria-current={each === view ? "page" : undefined}>
      {label}
    </a>
  );
  return (
    <div class="views">
      {(isRun || view === "run") && (
        <div class="tabs">
          {tab("run", "Run")} {tab("graph", "Graph")}
        </div>
      )}
      {view === "run" ? <Run key={route.only} foreseen={props.foreseen} /> : <Drawn {...props} />}
    </div>
  );
}
