import type { ComponentChildren } from "preact";
import type { Card, Member } from "../../read/cards.js";
import { hrefOf } from "../route.js";
import { useSession } from "../session.js";
import { legible, scopeText, troubleOf } from "../words.js";
import { Badge, type Look, lookOf } from "./badge.js";
import { Icon } from "./icon.js";

/** An id within a sentence. */
export function ItemLink({ id }: { id: string }) {
  const { at } = useSession().route;
  return (
    <a class="id" href={hrefOf({ item: id, at })}>
      {legible(id)}
    </a>
  );
}

/** An item as a link. `look` replaces its status, and `null` leaves it out. */
export function Row({ card, look, children }: { card: Card; look?: Look | null; children?: ComponentChildren }) {
  const { item, at } = useSession().route;
  const terms = scopeText(card.scope);
  return (
    <a class="row" href={hrefOf({ item: card.id, at })} aria-current={item === card.id ? "true" : undefined}>
      <span class="kind" role="img" aria-label={card.kind} title={card.kind}>
        <Icon name={card.kind} />
      </span>
      <span class="id">{legible(card.id)}</span> {look !== null && <Badge {...(look ?? lookOf(card))} />}{" "}
      {card.text !== card.id && <span class="text">{legible(card.text)}</span>}{" "}
      {terms && <span class="note">{terms}</span>} {children}
    </a>
  );
}

export function MemberRow({ member }: { member: Member }) {
  const { state, inferred } = member;
  return (
    <Row card={member}>
      {state === "changed" && <span class="note broken">Broken pin: {troubleOf(member)}</span>}
      {inferred && (
        <span class="note">
          Inferred by {inferred.rule}: {inferred.evidence}
        </span>
      )}
    </Row>
  );
}
