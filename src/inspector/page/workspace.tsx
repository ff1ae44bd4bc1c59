import { useEffect, useRef, useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import type { Boot } from "../document.js";
import type { Impact } from "../read/impact.js";
import { Desk } from "./desk/desk.js";
import { Change, History } from "./desk/history.js";
import { waitingIn } from "./desk/inbox.js";
import { ItemPanel } from "./item/item.js";
import { type Filter, Items, stepThrough } from "./items.js";
import { IconButton } from "./parts/icon.js";
import { ImpactView } from "./parts/impact.js";
import { Problem } from "./parts/section.js";
import { Results } from "./results.js";
import { go } from "./route.js";
import { Rules } from "./rules.js";
import { useAnswer, useSession } from "./session.js";
import { Stage } from "./stage.js";
import { useTheme } from "./theme.js";
import { Timeline } from "./timeline.js";
import { TopBar } from "./top-bar.js";

/** The person's last write, and what came of it. */
export interface Applied {
  readonly done: string;
  readonly impact: Impact;
}

interface Props {
  boot: Boot;
  isConnected: boolean;
  foreseen?: Repair;
  applied?: Applied;
  dismiss(): void;
}

const LOST = "The connection is lost, and this view may be out of date. Run “reliance ui”, and open its new address.";

function Outcome({ applied, dismiss }: { applied: Applied; dismiss(): void }) {
  const box = useRef<HTMLDivElement>(null);
  // The button that was pressed has gone by now.
  useEffect(() => box.current?.focus(), [applied]);
  return (
    <div class="outcome" role="status" tabIndex={-1} ref={box}>
      <header>
        <strong>{applied.done}</strong>
        <IconButton icon="retracted" label="Dismiss" onClick={dismiss} />
      </header>
      <ImpactView impact={applied.impact} isForeseen={false} first={5} />
    </div>
  );
}

export function Workspace({ boot, isConnected, foreseen, applied, dismiss }: Props) {
  const { item, at } = useSession().route;
  const theme = useTheme();
  const [words, setWords] = useState("");
  const [filter, setFilter] = useState<Filter>({});
  const present = useAnswer("summary", {});
  const past = useAnswer("summary", at === undefined ? undefined : { at });
  const summary = past.error ? undefined : (past.data ?? present.data);
  const head = present.data?.seq ?? 0;
  const earliest = boot.report ? head + 1 - boot.report.frames.length : 0;
  const isAhead = past.error && present.data && Number(at) > head;
  const problem = isAhead ? `There is no seq ${at}: history ends at ${head}.` : (past.error ?? present.error);
  const panel = useRef<HTMLElement>(null);
  useEffect(() => panel.current?.scrollTo(0, 0), [item, at]);
  const showOnly = (only: Filter): void => {
    setWords("");
    setFilter(only);
  };

  return (
    <>
      <TopBar {...{ boot, isConnected, words, setWords, theme }} waiting={summary ? waitingIn(summary) : 0} />
      <div class="banners">
        <Problem message={isConnected ? problem : LOST} />
        {at !== undefined && (
          <p class="callout doubt">
            {!past.error && `You are looking at the past, as of seq ${at}. It is read-only. `}
            <button type="button" onClick={() => go({ item })}>
              Back to now
            </button>
          </p>
        )}
      </div>
      {!summary && !present.error && !past.error && <p class="empty quiet">Reading the ledger…</p>}
      {summary && (
        <main aria-busy={past.isBehind} class={words.trim() ? "searching" : undefined}>
          <nav aria-label="Ledger" onKeyDown={stepThrough}>
            {words.trim() ? (
              <Results words={words.trim()} />
            ) : (
              <>
                <Rules summary={summary} />
                <Items size={summary.size} filter={filter} setFilter={setFilter} />
              </>
            )}
          </nav>
          <div class="middle">
            <Stage summary={summary} foreseen={foreseen} theme={theme.theme} setFilter={showOnly} />
            <Timeline head={head} earliest={earliest} />
          </div>
          <aside ref={panel} tabIndex={-1} aria-label={item === undefined ? "What is waiting" : "Selection"}>
            {applied && <Outcome applied={applied} dismiss={dismiss} />}
            {item === undefined ? (
              <>
                {at !== undefined && at > earliest && <Change at={at} />}
                <Desk summary={summary} />
                <History head={head} earliest={earliest} />
              </>
            ) : (
              <ItemPanel key={item} id={item} summary={summary} />
            )}
          </aside>
        </main>
      )}
    </>
  );
}
