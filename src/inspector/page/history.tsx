import { useState } from "preact/hooks";
import { figure } from "../present/text.js";
import { boot } from "./client.js";
import { Button, IconButton, ImpactView, Problem, Section } from "./parts/index.js";
import { Actions } from "./repair/actions.js";
import { rewinding } from "./repair/offers.js";
import { hrefOf, Page, usePage, useQuery } from "./state.js";
import { when } from "./words.js";

const MOST_LINES = 1000;

/** The latest transactions. */
export function HistoryList({ head }: { head: number }) {
  const { at, view } = usePage().route;
  const [limit, setLimit] = useState(8);
  const { data: lines = [], error } = useQuery("history", { upTo: head, limit });
  const showOlder = () => setLimit(Math.min(MOST_LINES, limit * 5));
  return (
    <Section title="History" count={head} ifNone="Nothing has been written yet.">
      <Problem error={error} />
      <ol class="history">
        {lines.map(({ seq, did, actor, time, reason }) => (
          <li key={seq}>
            <a class="row" href={hrefOf({ at: seq, view })} aria-current={at === seq || undefined}>
              <span class="count">{seq}</span> <span class="sentence">{did}</span>{" "}
              <span class="note">
                <bdi>{actor}</bdi> · {when(time)} <span class="line">{reason}</span>
              </span>
            </a>
          </li>
        ))}
      </ol>
      {limit < Math.min(head, MOST_LINES) && <Button class="plain" label="Show older" onClick={showOlder} />}
    </Section>
  );
}

/** What the transaction at a position did to the rest. */
export function StepImpact({ at }: { at: number }) {
  const [line] = useQuery("history", { upTo: at, limit: 1 }).data ?? [];
  const { data, error, isBehind } = useQuery("change", { at });
  return (
    <Section title={`What step ${at} did`}>
      {line?.seq === at && <strong class="sentence">{line.did}</strong>}
      {line?.seq === at && line.reason && <p class="note">{line.reason}</p>}
      <Problem error={error} />
      {isBehind ? <p class="quiet">Replaying history…</p> : data && <ImpactView impact={data} />}
    </Section>
  );
}

export function Timeline({ head, earliest }: { head: number; earliest: number }) {
  const { route } = usePage();
  const position = route.at ?? head;
  const [line] = useQuery("history", { upTo: position, limit: 1 }).data ?? [];
  // One drag passes many positions, which should not fill the browser's own history.
  const move = (seq: number) => location.replace(hrefOf({ ...route, at: seq < head ? seq : undefined }));
  return (
    <section class="timeline" aria-label="Timeline">
      <IconButton icon="back" label="Step back" disabled={position <= earliest} onClick={() => move(position - 1)} />
      <IconButton icon="forward" label="Step forward" disabled={position >= head} onClick={() => move(position + 1)} />
      <input
        type="range"
        aria-label="Position in history"
        aria-valuetext={`step ${position} of ${head}`}
        min={earliest}
        max={head}
        value={position}
        disabled={earliest === head}
        onInput={(event) => move(event.currentTarget.valueAsNumber)}
      />
      <strong>{`step ${figure(position)} of ${figure(head)}`}</strong>
      <p class="note clip">
        <bdi>{line?.actor}</bdi> <bdi>{line?.did}</bdi> {line ? `· ${when(line.time)}` : "The start of history"}
      </p>
      {/* The one write that the past offers is made in the present. */}
      <Page value={{ route: { ...route, at: undefined }, seen: head, writer: boot.actor }}>
        {position < head && <Actions subject={`rewind to ${position}`} of={[rewinding(position, head)]} />}
      </Page>
    </section>
  );
}
