import { useState } from "preact/hooks";
import { ImpactView } from "../parts/impact.js";
import { Problem, Section } from "../parts/section.js";
import { hrefOf } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { deedsOf, when } from "../words.js";

/** The latest transactions. Those before `earliest` are listed, but cannot be visited. */
export function History({ head, earliest }: { head: number; earliest: number }) {
  const { at } = useSession().route;
  const [limit, setLimit] = useState(8);
  const { data: moments = [], error } = useAnswer("moments", { upTo: head, limit });
  return (
    <Section title="History" count={head}>
      <Problem message={error} />
      {head === 0 && <p class="quiet">Nothing has been written yet.</p>}
      <ol class="history">
        {moments.map((moment) => (
          <li key={moment.seq}>
            <a
              href={moment.seq >= earliest ? hrefOf({ at: moment.seq }) : undefined}
              aria-current={at === moment.seq ? "true" : undefined}
            >
              <span class="count">{moment.seq}</span> <span class="deeds">{deedsOf(moment)}</span>{" "}
              <span class="note">
                <bdi>{moment.actor}</bdi> · {when(moment.time)}
                {moment.reason && <span class="line">{moment.reason}</span>}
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
  const { data, error, isBehind } = useAnswer("change", { at });
  return (
    <Section title={`What seq ${at} did`}>
      {moment?.seq === at && (
        <p>
          <strong class="deeds">{deedsOf(moment)}</strong>
          <span class="note line">{moment.reason}</span>
        </p>
      )}
      <Problem message={error} />
      {isBehind ? <p class="quiet">Replaying history…</p> : data && <ImpactView impact={data} isForeseen={false} />}
    </Section>
  );
}
