import type { Detail } from "../../read/detail.js";
import { Actions, reaffirmation } from "../parts/actions.js";
import { Badge, type Look } from "../parts/badge.js";
import { ItemLink, MemberRow, Row } from "../parts/row.js";
import { List, Section } from "../parts/section.js";
import { Byline, Difference, Long } from "../parts/text.js";
import { counted } from "../words.js";

type Props = { detail: Detail };

const SET_LOOKS: readonly Look[] = [
  { label: "broken", icon: "retracted", tone: "bad" },
  { label: "doubtful", icon: "uncertain", tone: "doubt" },
  { label: "holds", icon: "valid", tone: "good" },
];

const PHASE_VERDICTS = {
  running: "It began, and has reported no outcome. It may have happened, or may yet.",
  "in-doubt": "It may have happened. Find out on the other side, then settle it.",
  failed: "It did not happen, and may be run again.",
  compensated: "It happened, and has been undone.",
};

function verdictOf({ item, sets, why }: Detail): string {
  if (item.stale) return "It has happened, and what it rested on no longer holds.";
  if (item.phase && item.phase !== "done") return PHASE_VERDICTS[item.phase];
  if (item.status === "reopened") return "It must be looked at again: what it rested on no longer holds.";
  if (item.status === "uncertain") return "Something that it rests on is in doubt.";
  if (item.status !== "valid") return `It is itself ${item.status}.`;
  if (item.met === false) return "Nothing that holds answers it yet.";
  if (item.met) return "Something that holds answers it.";
  if (sets.total === 0) return "It is a foundation, and holds by itself.";
  return why.origins.total > 0 ? "It has happened, and what it rested on is in doubt." : "It holds because these do.";
}

function Origin({ entry }: { entry: Detail["why"]["origins"]["shown"][number] }) {
  const [was] = entry.was;
  const cause = entry.retraction ?? entry.disputes?.[0];
  return (
    <>
      <p>
        <ItemLink id={entry.id} /> {was ? `changed, v${was.version} → v${entry.version}` : `is ${entry.status}`}
      </p>
      {was ? <Difference before={was} after={entry} /> : <Long text={entry.text} />}
      {(was || cause) && <Byline of={was || !cause ? entry.provenance : cause} />}
    </>
  );
}

export function Why({ detail }: Props) {
  const { steps, origins, unshown } = detail.why;
  return (
    <Section title="Why">
      <p>{verdictOf(detail)}</p>
      <List of={origins} first={3} class="cards">
        {(entry) => <Origin entry={entry} />}
      </List>
      <List of={{ shown: steps.map((step) => ({ step })), total: steps.length }} class="rows brief">
        {({ step }) => (
          <div class={step.depth > 0 ? "step" : undefined} style={{ "--depth": Math.min(step.depth, 6) }}>
            {step.or && <p class="or">or</p>}
            <MemberRow member={step} />
          </div>
        )}
      </List>
      {unshown > 0 && <p class="quiet">The trail goes on through {counted(unshown, "more item")}.</p>}
    </Section>
  );
}

export function Supports({ detail: { item, sets, seq } }: Props) {
  if (sets.total === 0) return null;
  const needsRepair = (item.status === "reopened" || item.stale) && sets.total > 1;
  return (
    <Section title="Rests on">
      {sets.total > 1 && <p class="quiet">Any one of {sets.total} alternative support sets is enough.</p>}
      <List of={sets} class={sets.total > 1 ? "cards alternatives" : "stack"}>
        {({ members, level, canReaffirm }, place) => {
          // Naming one set afresh keeps the others as they are pinned.
          const reliesOn = members.shown.map(({ id }) => id);
          const command = { op: "justify", id: item.id, reliesOn } as const;
          const isOffered = needsRepair && canReaffirm && members.total === reliesOn.length;
          return (
            <>
              {sets.total > 1 && (
                <h3>
                  Alternative {place + 1} <Badge {...SET_LOOKS[level]} />
                </h3>
              )}
              <List of={members} class="rows brief">
                {(member) => <MemberRow member={member} />}
              </List>
              {isOffered && (
                <Actions of={[{ ...reaffirmation(item.id), label: "Reaffirm on this set", command }]} seen={seq} />
              )}
            </>
          );
        }}
      </List>
    </Section>
  );
}

export function Dependents({ detail: { dependents, hasMoreDependents } }: Props) {
  return (
    <Section title="Relied on by">
      {dependents.length === 0 && <p class="quiet">Nothing rests on it.</p>}
      {hasMoreDependents && <p class="quiet">More than {dependents.length} items. These are the earliest.</p>}
      <List of={{ shown: dependents, total: dependents.length }} class="rows brief">
        {(card) => <Row card={card} />}
      </List>
    </Section>
  );
}
