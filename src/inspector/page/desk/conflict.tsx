import type { Card } from "../../read/cards.js";
import type { Summary } from "../../read/summary.js";
import { Row } from "../parts/row.js";
import { inFull, List } from "../parts/section.js";
import { Long } from "../parts/text.js";
import { type Action, Actions } from "../repair/actions.js";
import { Decide } from "../repair/decide.js";
import { editing } from "../repair/offers.js";
import { called, legible, listed } from "../words.js";

type Conflict = Summary["conflicts"]["shown"][number];

function keeping(card: Card, { sides }: Conflict): Action | false {
  const rivals = sides.filter(({ id }) => id !== card.id);
  const form = (
    <>
      <p>This retracts {listed(rivals.map(called))}.</p>
      <Decide commands={rivals.map(({ id }) => ({ op: "retract", id }))} done={`Kept ${called(card)}`} />
    </>
  );
  return rivals.every(({ phase, accepted }) => !phase && !accepted) && { label: "Keep this one…", form };
}

export function ConflictView({ conflict, seen }: { conflict: Conflict; seen: number }) {
  const { about, sides } = conflict;
  return (
    <>
      <h3>Conflict{about !== undefined && ` about ${legible(about)}`}: these cannot all be right</h3>
      <List of={inFull(sides)} class="stack whole">
        {(side, at) => (
          <>
            <Row card={side} hasText>
              <span class="note">
                With {side.authority} authority{at === sides.length - 1 && ", and the latest"}
              </span>
            </Row>
            {side.data && (
              <pre>
                <Long text={side.data} />
              </pre>
            )}
            <Actions subject={`conflict of ${side.id}`} of={[keeping(side, conflict), editing(side)]} seen={seen} />
          </>
        )}
      </List>
      {sides.some(({ kind }) => kind === "instruction") && <p class="note">A rule in conflict still binds.</p>}
    </>
  );
}
