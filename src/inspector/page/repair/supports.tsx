import { useState } from "preact/hooks";
import { describeSelection } from "../../present/spelling.js";
import type { Card } from "../../read/cards.js";
import type { MemberCard } from "../../read/members.js";
import type { Output } from "../client.js";
import { Button, List, MemberRow, Problem, Rows } from "../parts/index.js";
import { useQuery } from "../state.js";
import { called } from "../words.js";
import { Decide } from "./decide.js";
import { useField, useForm } from "./drafts.js";
import { Cancel } from "./fields.js";
import { Picker } from "./picker.js";

type EditedSet = Output<"sets">[number];

const EMPTY: EditedSet = { members: [], selections: [] };

/** A member that is kept stays pinned as it was, so that editing one edge accepts no change in another. */
const supportsIn = ({ members, selections }: EditedSet) => [
  ...members.map(({ id, pinnedVersion, inferred }) => ({ id, version: pinnedVersion, inferred })),
  ...selections,
];

const asMember = (card: Card) =>
  ({ ...card, state: "holds", pinnedVersion: card.version, differences: [] as unknown }) as MemberCard;

function SetEditor({ owner, set, change }: { owner: string; set: EditedSet; change(set: EditedSet): void }) {
  const { members, selections } = set;
  const [replaced, setReplaced] = useState<string>();
  const swap = (old: MemberCard, ...others: Card[]) =>
    change({ ...set, members: members.flatMap((each) => (each === old ? others.map(asMember) : each)) });
  const picker = (label: string, pick: (card: Card) => void) => <Picker {...{ label, owner, pick }} apart={members} />;
  const button = (verb: string, member: MemberCard, onClick: () => void) => (
    <Button class="plain" label={verb.replace(/ to$/, "")} aria-label={`${verb} ${called(member)}`} onClick={onClick} />
  );
  return (
    <>
      {selections.map((selection, at) => (
        <p key={describeSelection(selection)} class="selection">
          On {describeSelection(selection)}{" "}
          <Button
            class="plain"
            label="Remove"
            onClick={() => change({ members, selections: selections.toSpliced(at, 1) })}
          />
        </p>
      ))}
      <List of={members} first={20} class="rows brief">
        {(member) => (
          <>
            <MemberRow member={member} />
            <div class="bar wrap under">
              {button("Remove", member, () => swap(member))}
              {button("Replace", member, () => setReplaced(member.id))}
              {member.state === "changed" && button("Accept the change to", member, () => swap(member, member))}
            </div>
            {replaced === member.id && picker("Replace it with", (card) => swap(member, card))}
          </>
        )}
      </List>
      {picker("Add a support", (card) => change({ selections, members: [...members, asMember(card)] }))}
    </>
  );
}

/** The members that `sets` have, and that `others` lack. */
function OnlyIn({ title, sets, others }: { title: string; sets: EditedSet[]; others: EditedSet[] }) {
  const byId = new Map(sets.flatMap(({ members }) => members.map((member) => [member.id, member] as const)));
  for (const { members } of others) for (const { id } of members) byId.delete(id);
  if (byId.size === 0) return null;
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      <Rows of={[...byId.values()]} />
    </section>
  );
}

/** One list with both writers' changes: what the person did to `base`, done to what the other has made of it. */
function merged<T>([base, mine, theirs]: (readonly T[])[], keyOf: (each: T) => string): T[] {
  const isIn = (list: readonly T[], each: T) => list.some((other) => keyOf(other) === keyOf(each));
  const kept = theirs.filter((each) => isIn(mine, each) || !isIn(base, each));
  return [...kept, ...mine.filter((each) => !isIn(base, each) && !isIn(theirs, each))];
}

function mergedSet(...sets: [base: EditedSet, mine: EditedSet, theirs: EditedSet]): EditedSet {
  const [members, selections] = [sets.map((set) => set.members), sets.map((set) => set.selections)];
  return {
    members: merged(members, (each) => `${each.pinnedVersion} ${each.id}`),
    selections: merged(selections, describeSelection),
  };
}

/** Adds, removes and replaces what an item rests on. */
export function SupportsEditor({ card }: { card: Card }) {
  const { id, authority } = card;
  const { data, error } = useQuery("sets", { id });
  // The sets as the person has made them, and as they were when the person began.
  const [editing, setEditing] = useField<{ sets: EditedSet[]; base: EditedSet[] } | undefined>("sets", undefined);
  const { catchUp } = useForm();
  if (!data) return <Problem error={error} />;
  const present = data.length > 0 ? data : [EMPTY];
  const { base = present, sets = present } = editing ?? {};
  const supports = sets.map(supportsIn).filter((set) => set.length > 0);
  const goOn = (next?: EditedSet[]): void => {
    setEditing(next && { base: present, sets: next });
    catchUp();
  };
  if (JSON.stringify(base.map(supportsIn)) !== JSON.stringify(present.map(supportsIn))) {
    const keepBoth = () =>
      goOn(sets.map((mine, place) => (base[place] ? mergedSet(base[place], mine, present[place]) : mine)));
    return (
      <section class="callout doubt stack" aria-label="Changed meanwhile">
        <p>While you were editing, someone else changed what it rests on.</p>
        <OnlyIn title="They added" sets={present} others={base} />
        <OnlyIn title="They removed" sets={base} others={present} />
        <div class="bar wrap">
          {/* Sets are told apart by their places. */}
          {present.length === base.length && <Button class="primary" label="Keep both changes" onClick={keepBoth} />}
          <Button label="Start over from theirs" onClick={() => goOn()} />
        </div>
      </section>
    );
  }
  const edit = (next: EditedSet[]): void => setEditing({ base, sets: next });
  return (
    <>
      {sets.map((set, place) => (
        <div key={place} class="stack">
          {place > 0 && <p class="or">or</p>}
          <SetEditor owner={id} set={set} change={(next) => edit(sets.with(place, next))} />
        </div>
      ))}
      <div class="bar">
        {supports.length === sets.length && (
          <Button label="Add an alternative" onClick={() => edit([...sets, EMPTY])} />
        )}
        {editing ? <Button label="Start over" onClick={() => goOn()} /> : <Cancel />}
      </div>
      {editing && (
        <Decide
          commands={[{ op: "revise", id, supports }]}
          done={`Changed what ${called(card)} rests on`}
          authority={authority}
        >
          <OnlyIn title="It would no longer rest on" sets={present} others={sets} />
          <OnlyIn title="It would come to rest on" sets={sets} others={present} />
          {sets.some(({ selections }) => selections.length > 0) && (
            <p class="callout doubt">Its selections are made again, so it comes to rest on what matches them now.</p>
          )}
          {supports.length === 0 && (
            <p class="callout doubt">It would rest on nothing, so no correction could ever reach it.</p>
          )}
        </Decide>
      )}
    </>
  );
}
