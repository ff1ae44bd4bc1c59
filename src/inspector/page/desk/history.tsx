import { useState } from "preact/hooks";
import { useAnswer, usePage } from "../context.js";
import { ImpactView } from "../parts/impact.js";
import { Problem, Section, Widen } from "../parts/section.js";
import { hrefOf } from "../route.js";
import { deedsOf, legible, when } from "../words.js";

/** The latest transactions. */
export function History({ head }: { head: number }) {
  const { at, view } = usePage().route;
  const [limit, setLimit] = useState(8);
  const { data: moments = [], error } = useAnswer("moments", { upTo: head, limit });
  return (
    <Section title="History" count={head}>
      <Problem error={error} />
      {head === 0 && <p class="quiet">Nothing has been written yet.</p>}
      <ol class="history">
        {moments.map((moment) => (
          <li key={moment.seq}>
            <a href={hrefOf({ at: moment.seq, view })} aria-current={at === moment.seq ? "true" : undefined}>
              <span class="count">{moment.seq}</span> <span class="deeds">{deedsOf(moment)}</span>{" "}
              <span class="note">
                <bdi>{moment.actor}</bdi> · {when(moment.time)}
                {moment.reason && <span class="line">{legible(moment.reason)}</span>}
              </span>
            </a>
          </li>
        ))}
      </ol>
      {limit < Math.min(head, 1000) && (
        <button type="button" class="plain" onClick={() => setLimit(Math.min(1000, limit * 5))}>
          Show older
        </button>
      )}
    </Section>
  );
}

/** What the transaction at a position did to the rest. */
export function Change({ at }: { at: number }) {
  const [moment] = useAnswer("moments", { upTo: at, limit: 1 }).data ?? [];
  const { data, error, isBehind, widen } = useAnswer("change", { at });
  return (
    <Section title={`What step ${at} did`}>
      {moment?.seq === at && (
        <p>
          <strong class="deeds">{deedsOf(moment)}</strong>
          <span class="note line">{legible(moment.reason ?? "")}</span>
        </p>
      )}
      <Problem error={error} />
      <Widen.Provider value={widen}>
        {isBehind ? <p class="quiet">Replaying history…</p> : data && <ImpactView impact={data} isForeseen={false} />}
      </Widen.Provider>
    </Section>
  );
}
