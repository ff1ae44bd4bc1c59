import { useRef } from "preact/hooks";
import type { Summary } from "../../read/summary.js";
import { Actions, reaffirmation } from "../parts/actions.js";
import { answerLook, type Look } from "../parts/badge.js";
import { Icon } from "../parts/icon.js";
import { Row } from "../parts/row.js";
import { List, Section } from "../parts/section.js";
import { counted, figure } from "../words.js";
import { Because, Inbox, waitingIn } from "./inbox.js";

const READY: Look = { label: "ready", icon: "reopened", tone: "open" };
const WAITING: Look = { label: "waiting", icon: "unverified", tone: "out" };

function Budget({ name, limit, spent }: Summary["budgets"][number]) {
  return (
    <div class="budget">
      <span class="id">{name}</span>
      <span class="note">
        {figure(spent)} {limit === null ? "spent, with no cap" : `of ${figure(limit)} spent`}
      </span>
      {limit !== null && <progress aria-label={name} max={limit || 1} value={limit ? spent : 1} />}
    </div>
  );
}

/** What needs a person, and what is left to do. */
export function Desk({ summary }: { summary: Summary }) {
  const { agenda, criteria, budgets, seq } = summary;
  const agendaSection = useRef<HTMLElement>(null);
  return (
    <>
      {agenda.total > 0 && waitingIn(summary) > 0 && (
        <p class="section">
          <button type="button" onClick={() => agendaSection.current?.scrollIntoView()}>
            <Icon name="reopened" /> {counted(agenda.total, "item")} reopened: go to the agenda
          </button>
        </p>
      )}
      <Inbox summary={summary} />
      <Section title="Agenda" count={agenda.total} box={agendaSection}>
        {agenda.total === 0 && <p class="quiet">No work is waiting to be looked at again.</p>}
        <List of={agenda} class="cards">
          {(entry) => (
            <>
              <Row card={entry} look={entry.ready ? READY : WAITING} />
              <Because cause={entry.cause} />
              <Actions of={entry.canReaffirm ? [reaffirmation(entry.id)] : []} seen={seq} />
            </>
          )}
        </List>
      </Section>
      <Section title="Criteria" count={criteria.total}>
        {criteria.total === 0 && <p class="quiet">No criterion says when the work is done.</p>}
        <List of={criteria}>{(card) => <Row card={card} look={answerLook(card)} />}</List>
      </Section>
      <Section title="Budgets">
        {budgets.length === 0 && <p class="quiet">No budget is set.</p>}
        <List of={{ shown: budgets, total: budgets.length }} class="stack">
          {(budget) => <Budget {...budget} />}
        </List>
      </Section>
    </>
  );
}
