import { figure, listed } from "../../present/text.js";
import type { Portion } from "../../read/cards.js";
import type { ProposalCard } from "../../read/proposal.js";
import { AboutItem, Byline, Diff, Diffs, ImpactView, ItemLink, JsonValue, Long } from "../parts/index.js";
import type { RepairButton } from "../repair/actions.js";
import { allCalled, called } from "../words.js";
import { Tasks } from "./task.js";

const verbOf = (op: string): string => (op === "allow" ? "run" : op);

function ProposedField({ name, value }: { name: string; value: unknown }) {
  if (name === "text") return <Diff after={String(value)} />;
  if (name === "input" || name === "data") return <JsonValue of={value} title={name} />;
  return <Long as="p" class="note" text={`${name}: ${JSON.stringify(value)}`} />;
}

/** Every field is shown, since approving applies them all. */
function ProposedCommand({
  op,
  target,
  item,
  differences,
  fields,
  replaces,
  restsOn,
  cap,
}: ProposalCard["commands"][number]) {
  const grounds = restsOn?.map((set) => listed(set.map(called))).join(", or on ");
  return (
    <div class="stack tight">
      <p class="sentence">
        <strong>{verbOf(op)}</strong> {item ? <ItemLink card={item} /> : <bdi>{target}</bdi>}
      </p>
      {differences[0]?.field !== "text" && <Long as="p" class="diff" text={item?.text} />}
      <Diffs of={differences} />
      {fields.map(([name, value]) => (
        <ProposedField key={name} name={name} value={value} />
      ))}
      {cap !== undefined && (
        <p class="note">It is now {cap === null ? "without a cap" : `capped at ${figure(cap)}`}.</p>
      )}
      {restsOn && <p class="note">Resting on {grounds || "nothing"}</p>}
      {replaces.map((old) => (
        <div key={old.id}>
          <AboutItem class="note" lead="In the place of" card={old} />
          <Diff before={old.text} />
        </div>
      ))}
    </div>
  );
}

/** For each thing that may have happened to an item, gravest first: its byline, and what approving may do to it. */
const OVERTAKINGS = {
  withdrawn: ["Put out by", "bring back what was put out"],
  reworded: ["Written by", "lose these words"],
  disputed: ["Disputed by", "clear the dispute of these words"],
  other: ["", "undo that. Its words are the same"],
};

/** What became of an item after the proposal's author last saw it. Approving may write over that. */
function Overtaken({ card }: { card: ProposalCard["overtaken"][number] }) {
  const [gravest, [, risk]] = Object.entries(OVERTAKINGS).filter(([wanted]) =>
    card.changes.some(({ what }) => what === wanted),
  )[0];
  const how = { withdrawn: `been ${card.status}`, disputed: "been disputed" }[gravest] ?? "changed";
  const grounds = card.restsOn.map(allCalled).join(", or on ");
  return (
    <div class="callout bad stack">
      <AboutItem
        card={card}
        says={`has ${how} since this was proposed, and its author has not seen that. Approving may ${risk}:`}
      />
      <Long as="blockquote" text={card.text} />
      {card.changes.map(({ what, by }, at) => (
        <Byline key={at} verb={OVERTAKINGS[what][0]} of={by} />
      ))}
      {(grounds || gravest === "other") && <p class="note">It now rests on {grounds || "nothing"}.</p>}
    </div>
  );
}

function answersTo({
  id,
  commands: [{ op, target, item }],
  overtaken,
  recapped,
  refusal,
}: ProposalCard): (RepairButton | false)[] {
  const what = `the proposal to ${verbOf(op)} ${target ? called(item ?? { id: target }) : "an item"}`;
  const button =
    overtaken.length + recapped.length > 0 ? { label: "Approve anyway…" } : { label: "Approve", isPrimary: true };
  return [
    !refusal && { ...button, commands: [{ op: "approve", id }], done: `Approved ${what}` },
    { label: "Decline…", verb: "Decline", commands: [{ op: "decline", id }], done: `Declined ${what}` },
  ];
}

export const Proposals = ({ of }: { of: Portion<ProposalCard> }) => (
  <Tasks name="proposal" of={of}>
    {(proposal) => {
      const { commands, overtaken, recapped, provenance, impact, refusal, needs } = proposal;
      const isEffect = commands.every(({ op }) => op === "allow");
      const children = (
        <>
          {commands.map((command, at) => (
            <ProposedCommand key={at} {...command} />
          ))}
          <Byline verb={isEffect ? "Asked for by" : "Proposed by"} of={provenance} />
          {overtaken.map((card) => (
            <Overtaken key={card.id} card={card} />
          ))}
          {recapped.map(({ name, limit }) => (
            <p key={name} class="callout bad">
              <bdi>{name}</bdi> has been capped at {figure(limit ?? 0)} since this was proposed, and its author has not
              seen that. Approving replaces that cap.
            </p>
          ))}
          {impact && !isEffect && <ImpactView impact={impact} isForeseen first={3} />}
          {refusal && <p class="callout bad">It cannot be approved now. {refusal}</p>}
        </>
      );
      const heading = isEffect ? "Effect that awaits your approval" : `Proposal: takes ${needs} authority`;
      return { heading, children, actions: answersTo(proposal) };
    }}
  </Tasks>
);
