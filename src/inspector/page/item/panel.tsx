import { useEffect, useRef, useState } from "preact/hooks";
import { isWithdrawn } from "../../../core/model/item.js";
import { hasOwnTitle, isSpeaker, SPEAKERS } from "../../present/names.js";
import { isBlanked } from "../../read/cards.js";
import type { ItemDetail } from "../../read/detail.js";
import {
  AboutItem,
  Badge,
  Byline,
  Disputes,
  IconButton,
  JsonValue,
  KindLabel,
  Long,
  lookOf,
  Problem,
  Rows,
  Section,
} from "../parts/index.js";
import { Actions, panelOf } from "../repair/actions.js";
import { repairs } from "../repair/offers.js";
import { go, Page, selecting, usePage, useQuery } from "../state.js";
import { AnswerForm } from "../waiting/answer.js";
import { Proposals } from "../waiting/proposal.js";
import { APPROVAL_STANDS, leaseText } from "../words.js";
import { SupportSets, Why } from "./grounds.js";
import { FoundVersion, Particulars, Versions } from "./particulars.js";

/** What keeps the item itself from holding, or from being changed here. */
function Standing({ item, links }: ItemDetail) {
  const { kind, status, retraction, disputes, supersededBy } = item;
  const linked = (id: string) => links.find((each) => each.id === id) ?? { id };
  const isIn = !isWithdrawn(status);
  const binds = kind === "instruction" && status !== "valid" && isIn;
  const lost = isBlanked(item, item) ? "its" : "its earlier";
  const callouts = [
    ["out", item.redacted && `It was redacted: ${lost} content was removed from history.`],
    ["out", item.accepted && "It came in a slice, so only its sender can change it."],
    ["doubt", item.unread && "No model has read it, so nobody knows what it changes."],
    ["doubt", item.approval && APPROVAL_STANDS],
    ["doubt", item.lease && leaseText(item.lease)],
    ["doubt", item.heard && isIn && "It was heard in what you said, and you have not confirmed it."],
    ["doubt", binds && "It stays in force until it is retracted or superseded."],
  ] as const;
  const conflict = { class: "callout doubt", lead: "It conflicts with", says: "and they cannot both be right." };
  return (
    <>
      {callouts.map(([tone, text]) => text && <Long key={text} as="p" class={`callout ${tone}`} text={text} />)}
      {item.conflictsWith?.map((id) => (
        <AboutItem key={id} card={linked(id)} {...conflict} />
      ))}
      {(retraction || disputes) && (
        <div class={`callout stack ${retraction ? "out" : "doubt"}`}>
          {supersededBy !== undefined && <AboutItem lead="Superseded by" card={linked(supersededBy)} />}
          <Byline verb={item.rewound ? "Given up in a rewind by" : "Retracted by"} of={retraction} />
          <Disputes of={disputes} />
        </div>
      )}
    </>
  );
}

/** A title that is only the start of the text would be said twice. */
function headingOf({ card: { name, role }, item }: ItemDetail): string {
  if (name === item.id || hasOwnTitle({ ...item, title: name })) return name;
  if (isSpeaker(role)) return SPEAKERS[role].heading;
  return item.kind === "instruction" ? "A rule" : name;
}

function ItemBody({ detail }: { detail: ItemDetail }) {
  const { item, card, proposals, dependents } = detail;
  const { role } = card;
  const isPlain = role === "call" || item.text === item.id || item.text === headingOf(detail);
  const input = role === "call" ? (item.input ?? Object(item.data).input) : item.input;
  const hasInput = item.phase !== undefined || role !== undefined;
  return (
    <Page value={{ ...usePage(), seen: detail.seq }}>
      <FoundVersion detail={detail} />
      <div class="section">
        {!isPlain && <Long as="p" class={role === "result" ? "content code" : "content"} text={item.text} />}
        <JsonValue of={hasInput ? input : item.data} class="input" title={hasInput ? "Input" : "Data"} />
        <Standing {...detail} />
        {item.kind === "question" && !card.met && !isWithdrawn(item.status) && <AnswerForm question={card} />}
        <Actions subject={panelOf(item.id)} card={card} of={repairs(detail)} />
      </div>
      <Section title="Proposed changes" count={proposals.total}>
        <Proposals of={proposals} />
      </Section>
      <Why {...detail} />
      <SupportSets {...detail} />
      <Section title="Relied on by" count={dependents.total} ifNone="Nothing rests on it.">
        <Rows of={dependents} />
      </Section>
      <Particulars {...detail} />
      <Versions detail={detail} />
    </Page>
  );
}

export function ItemPanel({ id }: { id: string }) {
  const { route } = usePage();
  const { at, version } = route;
  const { data: detail, error } = useQuery("detail", { id, at, version });
  const [isCopied, setCopied] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  // The keyboard follows the selection.
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  const copy = () => navigator.clipboard.writeText(location.href).then(() => setCopied(true));
  const missing =
    at === undefined ? "There is no item with this id. Try the search." : `It did not exist yet at step ${at}.`;
  return (
    <article aria-label={`Item ${id}`}>
      <header class="item-head bar wrap">
        <h2 class="grow" ref={heading} tabIndex={-1}>
          {detail ? headingOf(detail) : detail === null || error ? id : "…"}
        </h2>
        <IconButton icon={isCopied ? "valid" : "link"} label={isCopied ? "Link copied" : "Copy link"} onClick={copy} />
        <IconButton icon="retracted" label="Close" onClick={() => go(selecting(route))} />
        {detail && (
          <p class="bar">
            <KindLabel kind={detail.item.kind} /> <Badge {...lookOf(detail.card)} />{" "}
            <span class="note">version {detail.item.version}</span>
          </p>
        )}
      </header>
      <Problem error={error} />
      {detail === null && <p class="section quiet">{missing}</p>}
      {detail && <ItemBody detail={detail} />}
    </article>
  );
}
