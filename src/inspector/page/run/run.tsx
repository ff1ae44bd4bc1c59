import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Repair } from "../../../index.js";
import { count } from "../../present/numbers.js";
import type { Entry, Stretch } from "../../read/run.js";
import { useAnswer, usePage } from "../context.js";
import { marksOf } from "../parts/impact.js";
import { ItemLink } from "../parts/row.js";
import { Problem, Widen } from "../parts/section.js";
import { hrefOf } from "../route.js";
import { EntryView, holds } from "./entry.js";

/** A turn begins with each message of the user's. */
function turnsOf(entries: readonly Entry[]): Entry[][] {
  const turns: Entry[][] = [];
  for (const entry of entries) {
    if (entry.role === "user" || turns.length === 0) turns.push([]);
    turns[turns.length - 1].push(entry);
  }
  return turns;
}

/** What was said and done, in order. */
export function Run({ foreseen }: { foreseen?: Repair }) {
  const { route } = usePage();
  const { item, at, only } = route;
  const [stretch, setStretch] = useState<Stretch>({ around: item });
  const [onlyEffects, setOnlyEffects] = useState(false);
  const { data: run, error, isBehind, widen } = useAnswer("run", { at, only, onlyEffects, ...stretch });
  const marks = useMemo(() => marksOf(foreseen), [foreseen]);
  const box = useRef<HTMLDivElement>(null);
  const isListed = run?.entries.some((entry) => holds(entry, item));

  useEffect(() => {
    if (item === undefined || !run || isListed) return;
    setOnlyEffects(false);
    setStretch({ around: item });
  }, [item]);
  // A new stretch is entered from the side that the person came from. One who is at the end follows new items.
  const place = useRef({ stretch, isAtEnd: false });
  useLayoutEffect(() => {
    if (isBehind) return;
    const isNew = place.current.stretch !== stretch;
    if (isNew) place.current = { stretch, isAtEnd: Boolean(stretch.latest || stretch.before) };
    if (isNew || place.current.isAtEnd) box.current?.scrollTo(0, place.current.isAtEnd ? box.current.scrollHeight : 0);
  }, [stretch, isBehind, run?.last]);
  const noteEnd = ({ currentTarget }: Event): void => {
    const { scrollTop, clientHeight, scrollHeight } = currentTarget as HTMLElement;
    place.current.isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 2;
  };
  // Only the run itself scrolls: on a phone the page must stay on the panel.
  useLayoutEffect(() => {
    const frame = box.current?.getBoundingClientRect();
    const selected = box.current?.querySelector("[aria-current]")?.getBoundingClientRect();
    if (!frame || !selected || (selected.top >= frame.top && selected.bottom <= frame.bottom)) return;
    box.current?.scrollBy(0, selected.top - frame.top - frame.height / 3);
  }, [item, isListed]);

  // On a phone the link that asks for this is in the panel, a screen or more above.
  useEffect(() => {
    if (only !== undefined) box.current?.parentElement?.scrollIntoView({ block: "nearest" });
  }, []);

  const switchEffects = (): void => {
    setOnlyEffects(!onlyEffects);
    setStretch({ around: item });
  };
  const move = (label: string, to: Stretch) => (
    <button type="button" onClick={() => setStretch(to)}>
      {label}
    </button>
  );
  return (
    <section class="run" aria-label="Run">
      <header>
        <p>
          {run?.goal && (
            <>
              Only what led to <ItemLink card={run.goal} />{" "}
            </>
          )}
          {run && <span class="note">{onlyEffects ? count(run.effects, "effect") : count(run.total, "item")}</span>}
        </p>
        {only !== undefined && (
          <a class="button" href={hrefOf({ ...route, only: undefined })}>
            Show everything
          </a>
        )}
        {only === undefined && run && (onlyEffects || run.effects > 0) && (
          <button type="button" onClick={switchEffects}>
            {onlyEffects ? "Show everything" : `Only the ${count(run.effects, "effect")}`}
          </button>
        )}
        {run?.hasEarlier && move("First", {})}
        {run?.hasLater && move("Latest", { latest: true })}
      </header>
      <Problem error={error} />
      <div class="turns" ref={box} onScroll={noteEnd}>
        {run?.hasEarlier && move("Earlier", { before: run.first })}
        <Widen.Provider value={widen}>
          {turnsOf(run?.entries ?? []).map((entries) => (
            <ol key={entries[0].id} class="turn">
              {entries.map((entry) => (
                <EntryView key={entry.id} entry={entry} marks={marks} />
              ))}
            </ol>
          ))}
        </Widen.Provider>
        {run?.hasLater && move("Later", { after: run.last })}
      </div>
    </section>
  );
}
