import { describeSelection } from "../../present/spelling.js";
import { count, listed } from "../../present/text.js";
import { isBlanked, REDACTED } from "../../read/cards.js";
import type { ItemDetail } from "../../read/detail.js";
import {
  AboutItem,
  Badge,
  Byline,
  LinkButton,
  List,
  Long,
  type Look,
  MemberRow,
  Revisions,
  Section,
} from "../parts/index.js";
import { Actions } from "../repair/actions.js";
import { commandOn } from "../repair/offers.js";

const PHASE_VERDICTS = {
  running: "It began, and has reported no outcome. It may have happened, or may yet.",
  "in-doubt": "It may have happened. Find out on the other side, then settle it.",
  failed: "It did not happen, and may be run again.",
  compensated: "It happened, and has been undone.",
};

function verdictOf({ card: { stale, phase, outdatedBy, status, met }, sets, why }: ItemDetail): string {
  if (stale) return "It has happened, and what it rested on no longer holds.";
  if (phase && phase !== "done") return PHASE_VERDICTS[phase];
  if (outdatedBy) return `It has yet to run again, since ${listed(outdatedBy)} changed.`;
  if (status === "reopened") return "It must be looked at again: what it rested on no longer holds.";
  if (status === "uncertain") return "Something that it rests on is in doubt.";
  if (status !== "valid") return `It is itself ${status}.`;
  if (met !== undefined) return met ? "Something that holds answers it." : "Nothing that holds answers it yet.";
  if (sets.total === 0) return "It is a foundation, and holds by itself.";
  return why.origins.total > 0 ? "It has happened, and what it rested on is in doubt." : "It holds because these do.";
}

/** An item at which the trouble of those above it begins. */
function TroubleOrigin({ entry, name, isAdded, trail }: ItemDetail["why"]["origins"]["shown"][number]) {
  const [[was], { id, retraction }] = [entry.was, entry];
  const says = was ? `changed since version ${was.version}` : isAdded ? "has been added since" : `is ${entry.status}`;
  return (
    <>
      <AboutItem card={{ id, name }} says={says} />
      {isBlanked(entry, entry) ? REDACTED : !was && <Long text={entry.text} />}
      <Revisions versions={trail} />
      {!was && isAdded && <Byline verb="Added by" of={entry.provenance} />}
      <Byline verb={retraction ? "Retracted by" : "Disputed by"} of={retraction ?? entry.disputes?.[0]} />
    </>
  );
}

export function Why(detail: ItemDetail) {
  const { steps, origins, unshown } = detail.why;
  return (
    <Section title="Why">
      <p>{verdictOf(detail)}</p>
      <List of={origins} class="cards">
        {(origin) => <TroubleOrigin {...origin} />}
      </List>
      <List of={steps} class="rows brief">
        {({ member, depth, or }) => (
          <div class={depth > 0 ? "step" : undefined} style={{ "--depth": Math.min(depth, 6) }}>
            {or && <p class="or">or</p>}
            <MemberRow member={member} hasDiffs={false} />
          </div>
        )}
      </List>
      {unshown > 0 && <p class="quiet">The trail goes on through {count(unshown, "more item")}.</p>}
      {detail.sets.total > 0 && <LinkButton label="Only what led to this" to={{ view: "run", only: detail.item.id }} />}
    </Section>
  );
}

const SET_LOOKS: readonly Look[] = [
  { label: "broken", icon: "retracted", tone: "bad" },
  { label: "doubtful", icon: "uncertain", tone: "doubt" },
  { label: "holds", icon: "valid", tone: "good" },
];

export function SupportSets({ card, sets, pinned }: ItemDetail) {
  const hasAlternatives = sets.total > 1;
  const reaffirmingOn = (place: number, set: unknown) => ({
    label: "Reaffirm on this set",
    ...commandOn("reaffirm", card, "Reaffirmed", { supports: pinned.map((other, at) => (at === place ? set : other)) }),
  });
  return (
    <Section title="Rests on" count={sets.total && ""}>
      {hasAlternatives && <p class="quiet">Any one of {sets.total} alternative support sets is enough.</p>}
      <List of={sets} class={hasAlternatives ? "cards alternatives" : "stack"}>
        {({ members, selections, level, afresh }, place) => (
          <>
            {hasAlternatives && (
              <h3>
                Alternative {place + 1} <Badge {...SET_LOOKS[level]} />
              </h3>
            )}
            {selections.map((each, at) => (
              <Long key={at} as="p" class="selection" text={`On ${describeSelection(each)}`} />
            ))}
            <List of={members} class="rows brief">
              {(member) => <MemberRow member={member} />}
            </List>
            <Actions subject={`set ${place} of ${card.id}`} of={[afresh && reaffirmingOn(place, afresh)]} card={card} />
          </>
        )}
      </List>
    </Section>
  );
}
