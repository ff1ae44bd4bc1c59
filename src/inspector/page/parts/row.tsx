import type { ComponentChildren } from "preact";
import { JUDGED } from "../../../core/model/item.js";
import { isEverywhere } from "../../../core/model/scope.js";
import { ON_PAGE } from "../../present/spelling.js";
import { type Card, type Portion, REDACTED } from "../../read/cards.js";
import type { MemberCard } from "../../read/members.js";
import { hrefOf, selecting, usePage } from "../state.js";
import { called, classes, type Nameable, troubleOf } from "../words.js";
import { Badge, type Look, lookOf } from "./badge.js";
import { Icon } from "./icon.js";
import { List, type ListProps } from "./section.js";
import { Byline, Diff, Diffs } from "./text.js";

/** An item within a sentence. */
export const ItemLink = ({ card }: { card: Nameable }) => (
  <a class="id" href={hrefOf(selecting(usePage().route, card.id))}>
    {called(card)}
  </a>
);

/** A sentence about an item, whose name is a link. */
export function AboutItem(props: { lead?: string; card: Nameable; says?: string; class?: string }) {
  return (
    <p class={props.class}>
      {props.lead} <ItemLink card={props.card} /> {props.says}
    </p>
  );
}

export interface RowProps {
  card: Card;
  /** Replaces its status. `null` leaves that out. */
  look?: Look | null;
  /** The earlier version that the link opens. */
  version?: number;
  /** Shows the text even under a title, which mostly repeats it. */
  hasText?: boolean;
  children?: ComponentChildren;
}

/** An item as a link. */
export function Row({ card, look, version, hasText = card.name === card.id, children }: RowProps) {
  const { route } = usePage();
  const { id, kind, name, text, scope } = card;
  const isCurrent = route.item === id && route.version === version;
  return (
    <a class="row" href={hrefOf(selecting(route, id, version))} aria-current={isCurrent || undefined}>
      <span class={`kind ${kind}`} role="img" aria-label={kind} title={kind}>
        <Icon name={kind} />
      </span>
      <span class={name === id ? "id clip" : "id titled clamp"}>{name}</span>{" "}
      {look !== null && <Badge {...(look ?? lookOf(card))} />}{" "}
      {(hasText || text === REDACTED) && text !== name && <span class="text clamp">{text}</span>}{" "}
      {!isEverywhere(scope) && <span class="note">{ON_PAGE.scope(scope)}</span>} {children}
    </a>
  );
}

export const Rows = (props: ListProps<Card>) => (
  <List class="rows brief" {...props}>
    {(card) => <Row card={card} />}
  </List>
);

/** A rule in its own words, with its force. */
export function RuleRow({ card, children }: RowProps) {
  const name = card.name === card.id ? card.id : "Rule";
  return (
    <Row card={{ ...card, name }} look={{ label: card.force ?? "must", tone: "out" }} hasText>
      {children}
    </Row>
  );
}

/** The rule and the evidence behind an edge that nobody declared. */
export const Inferred = ({ by, isClipped }: { by: MemberCard["inferred"]; isClipped?: boolean }) =>
  by && (
    <span class={classes("note evidence", isClipped && "clip")}>
      <span class="tag">{by.rule === JUDGED ? "found by the judge" : `inferred by ${by.rule}`}</span> {by.evidence}
    </span>
  );

export const MemberRow = ({ member, hasDiffs = true }: { member: MemberCard; hasDiffs?: boolean }) => (
  <>
    <Row card={member}>
      {member.state === "changed" && <span class="note broken">It has {troubleOf(member)}.</span>}
      {member.state === "added" && <span class="note broken">It {troubleOf(member)}.</span>}
      <Inferred by={member.inferred} />
    </Row>
    {hasDiffs && <Diffs of={member.differences} />}
  </>
);

/** Each support that no longer holds, in its old words and its new. None is hidden, since reaffirming accepts them all. */
export const Causes = ({ of, lead = "Because" }: { of: Portion<MemberCard> | MemberCard[]; lead?: string }) => (
  <List of={of} first={Infinity} class="stack because">
    {({ brokenBy, lastBy, ...cause }) => (
      <>
        <AboutItem class="note" lead={lead} card={cause} says={troubleOf(cause)} />
        <Diffs of={cause.differences} />
        {cause.state === "added" && <Diff after={cause.text} />}
        {brokenBy?.reason && !lastBy && <Byline verb="Changed by" of={brokenBy} />}
        {lastBy && <Byline verb={`Changed in version ${brokenBy?.version} by`} of={brokenBy} />}
        <Byline verb="Given its present words by" of={lastBy} />
        <Inferred by={cause.inferred} />
      </>
    )}
  </List>
);
