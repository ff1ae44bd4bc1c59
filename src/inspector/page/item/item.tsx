import { useEffect, useRef, useState } from "preact/hooks";
import { isWithdrawn } from "../../../model/item.js";
import type { Detail } from "../../read/detail.js";
import type { Summary } from "../../read/summary.js";
import { AnswerForm } from "../desk/answer.js";
import { ProposalView } from "../desk/proposal.js";
import { type Action, Actions, reaffirmation, settlements } from "../parts/actions.js";
import { Badge, lookOf } from "../parts/badge.js";
import { Icon, IconButton } from "../parts/icon.js";
import { ItemLink } from "../parts/row.js";
import { List, Problem, Section } from "../parts/section.js";
import { Byline, Long } from "../parts/text.js";
import { go } from "../route.js";
import { useAnswer, useSession } from "../session.js";
import { legible } from "../words.js";
import { Dependents, Supports, Why } from "./grounds.js";
import { Particulars, Versions } from "./particulars.js";
import { Edit, Retract } from "./what-if.js";

function actionsOn({ item, canReaffirm }: Detail): Action[] {
  const { id, status, stale, disputes, phase } = item;
  const actions = settlements(item);
  if (canReaffirm && (status === "reopened" || stale)) actions.unshift(reaffirmation(id));
  if (!phase && (isWithdrawn(status) || status === "unverified" || disputes?.length)) {
    const hint = "Clear its disputes, its doubt or its retraction";
    actions.push({ label: "Confirm", done: `Confirmed ${id}`, hint, command: { op: "confirm", id } });
  }
  return actions;
}

function Standing({ item }: Pick<Detail, "item">) {
  const { kind, status, retraction, supersededBy, disputes = [] } = item;
  return (
    <>
      {item.redacted && <p class="callout out">Its content was removed from history.</p>}
      {item.accepted && <p class="callout out">It came in a slice, so only its sender can change it.</p>}
      {kind === "instruction" && status !== "valid" && !isWithdrawn(status) && (
        <p class="callout doubt">It stays in force until it is retracted or superseded.</p>
      )}
      {retraction && (
        <div class="callout out">
          {supersededBy && (
            <p>
              Superseded by <ItemLink id={supersededBy} />
            </p>
          )}
          <Byline verb="Retracted by" of={retraction} />
        </div>
      )}
      {disputes.map((dispute, at) => (
        <div key={at} class="callout doubt">
          <Byline verb="Disputed by" of={dispute} />
        </div>
      ))}
    </>
  );
}

function Body({ detail, summary, focus }: { detail: Detail; summary: Summary; focus(): void }) {
  const { item, seq } = detail;
  const { writer } = useSession();
  // A change is made to the item as it was read, whatever arrives meanwhile.
  const [draft, setDraft] = useState<{ Form: typeof Edit; from: Detail }>();
  const proposals = summary.proposals.shown.filter(({ id }) => item.proposals?.includes(id));
  const canChange = !item.phase && !item.accepted;
  const close = (): void => {
    setDraft(undefined);
    focus();
  };
  if (draft && writer) return <draft.Form detail={draft.from} close={close} />;
  return (
    <>
      <div class="section">
        {item.text !== item.id && (
          <p class="content">
            <Long text={item.text} />
          </p>
        )}
        <Standing item={item} />
        {item.kind === "question" && !item.met && <AnswerForm question={item.id} seen={seq} />}
        <Actions of={actionsOn(detail)} seen={seq}>
          {canChange && (
            <button type="button" onClick={() => setDraft({ Form: Edit, from: detail })}>
              Edit…
            </button>
          )}
          {canChange && !isWithdrawn(item.status) && (
            <button type="button" onClick={() => setDraft({ Form: Retract, from: detail })}>
              Retract…
            </button>
          )}
        </Actions>
      </div>
      {proposals.length > 0 && (
        <Section title="Proposed changes">
          <List of={{ shown: proposals, total: proposals.length }} class="cards">
            {(proposal) => <ProposalView proposal={proposal} seen={seq} />}
          </List>
        </Section>
      )}
      <Why detail={detail} />
      <Particulars item={item} />
      <Supports detail={detail} />
      <Dependents detail={detail} />
      <Versions detail={detail} />
    </>
  );
}

export function ItemPanel({ id, summary }: { id: string; summary: Summary }) {
  const { at } = useSession().route;
  const { data: detail, error } = useAnswer("detail", { id, at });
  const [isCopied, setCopied] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  // The keyboard follows the selection, and on a narrow screen so does the view.
  const focus = () => heading.current?.focus();
  useEffect(focus, []);
  const copy = () => navigator.clipboard.writeText(location.href).then(() => setCopied(true));
  return (
    <article aria-label={`Item ${id}`}>
      <header class="item-head">
        <h2 ref={heading} tabIndex={-1}>
          {legible(id)}
        </h2>
        <IconButton icon={isCopied ? "valid" : "link"} label={isCopied ? "Link copied" : "Copy link"} onClick={copy} />
        <IconButton icon="retracted" label="Close" onClick={() => go({ at })} />
        {detail && (
          <p>
            <span class="kind">
              <Icon name={detail.item.kind} /> {detail.item.kind}
            </span>{" "}
            <Badge {...lookOf(detail.item)} /> <span class="note">version {detail.item.version}</span>
          </p>
        )}
      </header>
      <Problem message={error} />
      {detail === null && (
        <p class="section quiet">
          {at === undefined ? "There is no item with this id. Try the search." : `It did not exist yet at seq ${at}.`}
        </p>
      )}
      {detail && <Body detail={detail} summary={summary} focus={focus} />}
    </article>
  );
}
