import type { Summary } from "../../read/summary.js";
import { type Action, Actions } from "../parts/actions.js";
import { ImpactView } from "../parts/impact.js";
import { ItemLink } from "../parts/row.js";
import { List } from "../parts/section.js";
import { Byline, Diff, Difference, Long } from "../parts/text.js";
import { legible } from "../words.js";

type Proposal = Summary["proposals"]["shown"][number];

/** Every field is shown, since approving applies them all. */
function Asked({ op, target, before, after, fields, changedSince }: Proposal["commands"][number]) {
  return (
    <>
      <p>
        <strong class="op">{op}</strong> {target && (before ? <ItemLink id={target} /> : <bdi>{legible(target)}</bdi>)}
      </p>
      {before && before.text === after?.text && (
        <p class="diff">
          <Long text={before.text} />
        </p>
      )}
      {before && after && <Difference before={before} after={after} />}
      {fields.map(([name, value]) =>
        name === "text" ? (
          <Diff key={name} before="" after={value} />
        ) : (
          <p key={name} class="note">
            {name}: <Long text={JSON.stringify(value)} />
          </p>
        ),
      )}
      {changedSince && (
        <div class="callout doubt">
          <Byline verb="Changed since this was proposed, by" of={changedSince} />
        </div>
      )}
    </>
  );
}

export function ProposalView({ proposal, seen }: { proposal: Proposal; seen: number }) {
  const { id, commands, provenance, impact, refusal, needs } = proposal;
  const approve: Action = { label: "Approve", done: `Approved ${id}`, command: { op: "approve", id } };
  const decline: Action = { label: "Decline", done: `Declined ${id}`, command: { op: "decline", id } };
  return (
    <>
      <h3>Proposal: takes {needs} authority</h3>
      <List of={{ shown: commands, total: commands.length }} class="stack">
        {(asked) => <Asked {...asked} />}
      </List>
      <Byline verb="Proposed by" of={provenance} />
      {impact && <ImpactView impact={impact} isForeseen first={3} />}
      {refusal && <p class="callout bad">It cannot be approved now. {refusal.message}</p>}
      <Actions of={refusal ? [decline] : [approve, decline]} seen={seen} />
    </>
  );
}
