// The forms that give an item other words, or bring it back.
import { type Force, isWithdrawn, type Wording } from "../../../core/model/item.js";
import type { Command } from "../../../index.js";
import { differencesOf, ON_PAGE } from "../../present/spelling.js";
import type { ItemDetail } from "../../read/detail.js";
import type { Facts } from "../../read/source.js";
import { AboutItem, Button, Byline, Causes, Diffs, Disputes, Long, Revisions } from "../parts/index.js";
import type { DoneText } from "../state.js";
import { called } from "../words.js";
import type { RepairButton } from "./actions.js";
import { Decide } from "./decide.js";
import { type FormFields, useForm } from "./drafts.js";
import { CheckField, ForceField, filledIn, jsonIn, TextField } from "./fields.js";

type OfDetail = { detail: ItemDetail };

/** Brings back an item that is out, and puts its successor out unless the person keeps that. */
function revivalOf({ item, successor }: ItemDetail, { swap = true }: FormFields): Command[] {
  const back: Command[] = isWithdrawn(item.status) ? [{ op: "confirm", id: item.id }] : [];
  return successor && swap ? [...back, { op: "retract", id: successor.id }] : back;
}

function Revival({ detail: { item, successor } }: OfDetail) {
  if (!isWithdrawn(item.status)) return null;
  const says = `took its place. Unless that is retracted, both ${item.kind === "instruction" ? "bind" : "stand"}:`;
  return (
    <div class="callout doubt stack">
      <p>It is {item.status}, and this brings it back.</p>
      {successor && <AboutItem card={successor} says={says} />}
      <Long as="blockquote" text={successor?.text} />
      {successor && <CheckField name="swap" initial label={`Retract ${called(successor)}`} />}
    </div>
  );
}

export const bringingBack = (detail: ItemDetail): RepairButton => ({
  label: "Confirm…",
  hint: "Bring it back",
  commands: (fields) => revivalOf(detail, fields),
  done: `Brought back ${called(detail.card)}`,
  children: <Revival detail={detail} />,
});

/** New words end the disputes of the old, and rest the item on what its supports said when the form was opened. */
function SideEffects({ detail: { item, card } }: OfDetail) {
  const { seen } = useForm();
  const read = card.causes.shown.filter(({ brokenBy }) => !brokenBy || brokenBy.seq <= seen);
  return (
    <>
      {item.disputes && (
        <div class="callout doubt stack">
          <p>New words also clear each dispute that was raised with no more than your authority:</p>
          <Disputes of={item.disputes} />
        </div>
      )}
      {card.canReaffirm && <Causes of={read} lead="This also accepts that" />}
    </>
  );
}

/** Going back to what a version said restores the work that rested on it. */
export function restoring(detail: ItemDetail, wording: Wording): RepairButton {
  const [{ item, card }, { version, text, data, force, scope }] = [detail, wording];
  const revision: Command = { op: "revise", id: item.id, text, data, noData: data === undefined, force, scope };
  return {
    label: `Restore version ${version}…`,
    commands: (fields) => [revision, ...revivalOf(detail, fields)],
    done: `Restored version ${version} of ${called(card)}`,
    authority: item.authority,
    children: (
      <>
        <Diffs of={differencesOf(item, wording)} />
        <Revival detail={detail} />
        <SideEffects detail={detail} />
      </>
    ),
  };
}

/** That only the wording changes is a claim about one version, so the tick does not outlast it. */
const tickOf = ({ version }: Facts): string => `wording of version ${version}`;

/** Only the fields that the person changed: a text area rewrites line ends, which would pass for a change. */
function revisionOf(item: Facts, fields: FormFields): Command {
  const edited = (name: string, old: string) =>
    fields[name] === old.replace(/\r\n?/g, "\n") ? undefined : (fields[name] as string | undefined);
  const [text, data] = [edited("text", item.text), edited("data", ON_PAGE.data(item.data))];
  return {
    op: "revise",
    id: item.id,
    text: text === undefined ? undefined : filledIn(text, "The text"),
    data: jsonIn("data", data),
    noData: data?.trim() === "" || undefined,
    scope: jsonIn("scope", edited("scope", JSON.stringify(item.scope)), {}),
    force: fields.force as Force | undefined,
    material: fields[tickOf(item)] ? false : undefined,
  };
}

/** Someone else's words, which the person must see before theirs can replace them. */
function TheirWords({ detail: { item, versions } }: OfDetail) {
  const { seen, catchUp, close } = useForm();
  const read = versions.shown.find(({ provenance }) => provenance.seq <= seen);
  const since = versions.shown.filter(({ version }) => version >= (read?.version ?? 0)).toReversed();
  const retraction = item.retraction && item.retraction.seq > seen ? item.retraction : undefined;
  return (
    <section class="callout doubt stack" aria-label="Changed meanwhile">
      <Revisions versions={since} verb="While you were editing, it was changed by" />
      <Byline verb={`While you were editing, it was ${item.status} by`} of={retraction} />
      {(!read || read.text === item.text) && <Long as="blockquote" text={item.text} />}
      <p>Your words are still above, and you can work theirs into them.</p>
      <div class="bar">
        <Button class="primary" label="Keep mine" onClick={catchUp} />
        <Button label="Keep theirs" onClick={close} />
      </div>
    </section>
  );
}

export function Edit({ detail }: OfDetail) {
  const { item, card } = detail;
  const { fields, seen } = useForm();
  const isOvertaken = Math.max(item.provenance.seq, item.retraction?.seq ?? 0) > seen;
  const commands = () => [revisionOf(item, fields), ...revivalOf(detail, fields)];
  const done: DoneText = ({ changed }) => {
    const isRevised = changed.some(({ id, version }) => id === item.id && version > item.version);
    return `${isRevised ? "Revised" : "Reaffirmed"} ${called(card)}`;
  };
  const obstacle = isOvertaken && <TheirWords detail={detail} />;
  return (
    <Decide isTyped commands={commands} done={done} authority={item.authority} obstacle={obstacle}>
      <TextField name="text" label="Text" rows={4} initial={item.text} />
      <details open={item.data !== undefined && !card.role}>
        <summary>More fields</summary>
        {item.force && <ForceField initial={item.force} />}
        <TextField name="data" label="Data, as JSON" rows={3} class="code" initial={ON_PAGE.data(item.data)} />
        <TextField name="scope" label="Scope, as JSON" class="code" initial={JSON.stringify(item.scope)} />
        {!isWithdrawn(item.status) && (
          <CheckField name={tickOf(item)} label="Only the wording changes, so reopen nothing" />
        )}
      </details>
      {!isOvertaken && <Revival detail={detail} />}
      {!fields[tickOf(item)] && <SideEffects detail={detail} />}
    </Decide>
  );
}
