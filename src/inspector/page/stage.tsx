import { useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import { REACH, WHOLE } from "../read/picture.js";
import type { Summary } from "../read/summary.js";
import { Graph } from "./graph/graph.js";
import type { Filter } from "./items.js";
import { Empty, Overview } from "./overview.js";
import { Problem } from "./parts/section.js";
import { useAnswer, useSession } from "./session.js";
import { counted } from "./words.js";

interface Props {
  summary: Summary;
  foreseen?: Repair;
  theme: string;
  setFilter(filter: Filter): void;
}

/** A small ledger is drawn whole. A large one has an overview, and is drawn only around the selection. */
export function Stage({ summary, foreseen, theme, setFilter }: Props) {
  const { item, at } = useSession().route;
  const [wantsNear, setWantsNear] = useState(false);
  const [wider, setWider] = useState<{ item?: string; reach: number }>();
  const isSmall = summary.size <= WHOLE;
  const around = isSmall && !wantsNear ? undefined : item;
  const reach = wider && wider.item === item ? wider.reach : REACH.least;
  const isDrawn = summary.size > 0 && (isSmall || item !== undefined);
  const { data: picture, error } = useAnswer("picture", isDrawn ? { at, around, reach } : undefined);
  if (summary.size === 0) return <Empty />;
  if (!isDrawn) return <Overview summary={summary} setFilter={setFilter} />;
  return (
    <section class="stage" aria-label="Graph">
      <header>
        <h2>{around === undefined ? "From foundations to dependents" : `Around ${around}`}</h2>
        {picture && (
          <span class="note">
            {picture.partial && around !== undefined && "the nearest "}
            {counted(picture.cards.length, "item")}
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
      <Problem message={error} />
      {picture && <Graph picture={picture} foreseen={foreseen} theme={theme} />}
    </section>
  );
}
