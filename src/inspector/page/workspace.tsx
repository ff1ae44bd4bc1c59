import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import type { Boot } from "../document.js";
import type { Filter } from "../read/source.js";
import type { Summary } from "../read/summary.js";
import { Banners, Verdict } from "./banners.js";
import { PageContext, useAnswer, usePage } from "./context.js";
import { Desk } from "./desk/desk.js";
import { Change, History } from "./desk/history.js";
import { waitingIn } from "./desk/inbox.js";
import { Unfinished } from "./desk/unfinished.js";
import { useWayBack } from "./focus.js";
import { ItemPanel } from "./item/item.js";
import { Items, stepThrough } from "./items.js";
import { Widen } from "./parts/section.js";
import { Results } from "./results.js";
import { Rules } from "./rules.js";
import { Stage } from "./stage.js";
import { useTheme } from "./theme.js";
import { Timeline } from "./timeline.js";
import { TopBar } from "./top-bar.js";

interface Props {
  boot: Boot;
  isConnected: boolean;
  foreseen?: Repair;
  /** What came of the last write. */
  children: ComponentChildren;
}

const LOST = new Error(
  "The connection is lost, and this view may be out of date. Run “reliance ui”, and open its new address.",
);
const LAPSE_CHECK_MS = { least: 500, most: 60_000 };

/** No write says that a lease has lapsed, so the page asks again when one is due to. */
function useLapses(summary: Summary | undefined, isLive: boolean): void {
  const { refresh } = usePage();
  useEffect(() => {
    if (!isLive || !summary?.lapsesAt) return;
    const dueMs = Date.parse(summary.lapsesAt) - Date.now();
    const timer = setTimeout(refresh, Math.min(Math.max(dueMs, LAPSE_CHECK_MS.least), LAPSE_CHECK_MS.most));
    return () => clearTimeout(timer);
  }, [summary]);
  // The page's other answers may have come just before the lapse that the summary saw.
  useEffect(() => {
    if (isLive && summary?.lapsedAt) refresh();
  }, [summary?.lapsedAt]);
}

function whyMissing(at: number | undefined, earliest: number, head: number): string | undefined {
  if (at === undefined || (at >= earliest && at <= head)) return undefined;
  const why =
    at > head
      ? `There is no step ${at}: history ends at ${head}.`
      : `This report goes back only to step ${earliest}, and “reliance ui” shows step ${at}.`;
  return `${why} This is the latest.`;
}

export function Workspace({ boot, isConnected, foreseen, children }: Props) {
  const asked = usePage();
  const theme = useTheme();
  const [words, setWords] = useState("");
  const [filter, setFilter] = useState<Filter>({});
  const present = useAnswer("summary", {});
  const head = present.data?.seq ?? 0;
  const earliest = boot.report ? head + 1 - boot.report.frames.length : 0;
  const missing = present.data && whyMissing(asked.route.at, earliest, head);
  const at = missing ? undefined : asked.route.at;
  const { item } = asked.route;
  const page = { ...asked, route: { ...asked.route, at }, writer: at === undefined ? asked.writer : undefined };
  const past = useAnswer("summary", at === undefined || !present.data ? undefined : { at });
  const summary = past.error ? undefined : (past.data ?? present.data);
  useLapses(present.data, !boot.report);
  useWayBack(item);

  const panel = useRef<HTMLElement>(null);
  const isSliding = useRef(false);
  useLayoutEffect(() => {
    panel.current?.scrollTo(0, 0);
    // On a phone the panel is at the top of the page. The timeline must stay under the finger that moves it.
    if (!isSliding.current) scrollTo(0, 0);
    isSliding.current = false;
  }, [item, at]);
  const showOnly = (only: Filter): void => {
    setWords("");
    setFilter(only);
  };
  const onSlide = (): void => {
    isSliding.current = true;
  };
  const isSearching = words.trim() !== "";

  return (
    <PageContext.Provider value={page}>
      <TopBar {...{ boot, isConnected, words, setWords, theme }} waiting={summary ? waitingIn(summary) : 0} />
      <Banners problem={isConnected ? (past.error ?? present.error) : LOST} missing={missing} />
      {!summary && !present.error && !past.error && <p class="empty quiet">Reading the ledger…</p>}
      {summary && (
        <Widen.Provider value={past.data ? past.widen : present.widen}>
          <Verdict summary={summary} />
          <main aria-busy={past.isBehind} class={isSearching && item === undefined ? "searching" : undefined}>
            <nav aria-label="Ledger" onKeyDown={stepThrough}>
              {isSearching ? (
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
              <Timeline head={head} earliest={earliest} writer={asked.writer} onSlide={onSlide} />
            </div>
            <aside ref={panel} tabIndex={-1} aria-label={item === undefined ? "What is waiting" : "Selection"}>
              <Unfinished />
              {item === undefined ? (
                <>
                  {at !== undefined && at > earliest && <Change at={at} />}
                  <Desk summary={summary} />
                  <History head={head} />
                </>
              ) : (
                <ItemPanel key={item} id={item} summary={summary} />
              )}
            </aside>
            {children}
          </main>
        </Widen.Provider>
      )}
    </PageContext.Provider>
  );
}
