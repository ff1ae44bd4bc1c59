import { useEffect, useLayoutEffect } from "preact/hooks";
import { figure } from "../present/text.js";
import { MOST } from "../read/cards.js";
import type { LedgerSummary } from "../read/summary.js";
import { boot, isConnected, refresh } from "./client.js";
import { Completion } from "./completion.js";
import { returnToPicked, stepThroughRows } from "./focus.js";
import { HistoryList, StepImpact, Timeline } from "./history.js";
import { ItemPanel } from "./item/panel.js";
import { Items, Results, Rules } from "./lists.js";
import { Middle } from "./middle.js";
import { Button, IconButton, ImpactView, Problem } from "./parts/index.js";
import { UnappliedDrafts } from "./repair/drafts.js";
import { address, dismissOutcome, go, lastWrite, most, Page, searchWords, useQuery } from "./state.js";
import { TopBar } from "./top-bar.js";
import { WorkLeft } from "./waiting/work.js";

const LOST = {
  message: "The connection is lost, and this view may be out of date. Run “reliance ui”, and open its new address.",
};
const LAPSE_CHECK_MS = { least: 500, most: 60_000 };

/** No write says that a lease has lapsed, so the page asks again when one is due to. */
function useLapses(summary: LedgerSummary | undefined): void {
  useEffect(() => {
    if (!summary?.lapsesAt) return;
    const dueMs = Date.parse(summary.lapsesAt) - Date.now();
    const timer = setTimeout(refresh, Math.min(Math.max(dueMs, LAPSE_CHECK_MS.least), LAPSE_CHECK_MS.most));
    return () => clearTimeout(timer);
  }, [summary]);
  // The page's other answers may have come just before the lapse that the summary saw.
  useEffect(() => void (summary?.lapsedAt && refresh()), [summary?.lapsedAt]);
}

/** What to say of the position that the address asks for. */
function positionNote(at: number, earliest: number, head: number): string {
  if (at > head) return `There is no step ${at}: history ends at ${head}. This is the latest.`;
  if (at >= earliest) return `You are looking at the past, as of step ${figure(at)}. It is read-only.`;
  return `This report goes back only to step ${earliest}, and “reliance ui” shows step ${at}. This is the latest.`;
}

/** It lies below the panel, so that nothing moves and the keyboard stays where it was. */
function WriteOutcome({ write: { key, done, outcome } }: { write: NonNullable<typeof lastWrite.value> }) {
  const { data = outcome } = useQuery("outcome", most.value > MOST ? { key } : undefined);
  return (
    <div class="outcome" role="status">
      <header class="bar">
        <strong class="grow">{data.isIdle ? "Nothing was written: the ledger said so already." : done}</strong>
        <IconButton icon="retracted" label="Dismiss" onClick={dismissOutcome} />
      </header>
      {!data.isIdle && <ImpactView impact={data} first={3} />}
    </div>
  );
}

export function App() {
  const asked = address.value;
  const present = useQuery("summary", {});
  const head = present.data?.seq ?? 0;
  const earliest = boot.report ? head + 1 - boot.report.positions.length : 0;
  const at = asked.at !== undefined && asked.at >= earliest && asked.at <= head ? asked.at : undefined;
  const past = useQuery("summary", at === undefined || !present.data ? undefined : { at });
  const summary = past.error ? undefined : (past.data ?? present.data);
  const problem = isConnected.value ? (past.error ?? present.error) : LOST;
  const [{ item }, words, write] = [asked, searchWords.value.trim(), lastWrite.value];
  useLapses(boot.report ? undefined : present.data);
  useLayoutEffect(() => {
    document.querySelector("aside")?.scrollTo(0, 0);
    // On a phone the panel is at the top of the page. The timeline must stay under the finger that moves it.
    if (!document.querySelector(".timeline:has(> :is(input, button):is(:hover, :focus))")) scrollTo(0, 0);
    if (item === undefined) returnToPicked();
  }, [item, at]);

  const page = { route: { ...asked, at }, seen: summary?.seq ?? 0, writer: at === undefined ? boot.actor : undefined };
  return (
    <Page value={page}>
      <TopBar waiting={summary?.waiting ?? 0} />
      <div class="banners">
        <Problem error={problem} />
        {present.data && asked.at !== undefined && (
          <p class="callout doubt">
            {positionNote(asked.at, earliest, head)}{" "}
            <Button label="Back to now" onClick={() => go({ ...asked, at: undefined })} />
          </p>
        )}
      </div>
      {!summary && !problem && <p class="empty quiet">Reading the ledger…</p>}
      {summary && summary.size > 0 && <Completion summary={summary} />}
      {summary && (
        <main aria-busy={past.isBehind} class={words && item === undefined ? "searching" : undefined}>
          <nav aria-label="Ledger" onKeyDown={stepThroughRows}>
            {words ? <Results words={words} /> : <Rules rules={summary.rules} />}
            {!words && <Items size={summary.size} />}
          </nav>
          <div class="middle">
            <Middle summary={summary} />
            <Timeline head={head} earliest={earliest} />
          </div>
          <aside tabIndex={-1} aria-label={item === undefined ? "What is waiting" : "Selection"}>
            <UnappliedDrafts />
            {item === undefined && at !== undefined && at > earliest && <StepImpact at={at} />}
            {item === undefined ? <WorkLeft summary={summary} /> : <ItemPanel key={item} id={item} />}
            {item === undefined && <HistoryList head={head} />}
          </aside>
          {write && <WriteOutcome key={write.key} write={write} />}
        </main>
      )}
    </Page>
  );
}
