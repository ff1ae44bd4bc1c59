import type { Summary } from "../read/summary.js";
import { Row } from "./parts/row.js";
import { List, Section } from "./parts/section.js";

export function Rules({ summary: { rules } }: { summary: Summary }) {
  return (
    <Section title="Instructions in force" count={rules.total}>
      {rules.total === 0 && <p class="quiet">No instruction binds the work.</p>}
      <List of={rules} first={4} class="cards rules">
        {(card) => (
          <Row card={card} look={{ label: card.force ?? "must", tone: "out" }}>
            {card.status !== "valid" && <span class="note">It is {card.status}, and still binds.</span>}
          </Row>
        )}
      </List>
    </Section>
  );
}
