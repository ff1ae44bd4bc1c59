import { addIfNew } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import type { EventOf } from "../../model/events.js";
import { type Inference, idOf, JUDGED, type Pin } from "../../model/item.js";
import { canonical } from "../../model/json.js";
import { isSelection, type Selection } from "../../model/selection.js";
import { quote } from "../../model/wording.js";
import type { Deciding } from "./context.js";
import { isOnlySelected, seenVersion, select } from "./selections.js";

type NamedMember = string | { readonly id: string; readonly version?: number; readonly inferred?: Inference };
/** A selection that has been made already: its matches are among the members beside it. */
type MadeSelection = { readonly made: Selection };
type GivenMember = NamedMember | Selection | MadeSelection;
export type Sets = readonly (readonly GivenMember[])[];

/** What an item relies on, as events hold it. */
type PackedSets = Pick<EventOf<"justified">, "supports" | "selections">;

export interface SupportSet {
  readonly pins: readonly Pin[];
  readonly selections: readonly Selection[];
}

export const NO_MEMBERS: SupportSet = { pins: [], selections: [] };

const isMade = (member: GivenMember): member is MadeSelection => typeof member !== "string" && "made" in member;
const isNamed = (member: GivenMember): member is NamedMember => !isSelection(member) && !isMade(member);
const names = (member: GivenMember, id: string): boolean => isNamed(member) && idOf(member) === id;

/** The fields in which a command names what an item relies on. */
export interface NamedSets {
  readonly supports?: Sets;
  readonly reliesOn?: Sets[number];
}

/** The sets that a command names, in either spelling. */
export function setsIn({ supports, reliesOn }: NamedSets): Sets | undefined {
  if (supports && reliesOn) refuse("invalid", "Give supports or reliesOn, not both: reliesOn is short for one set.");
  return reliesOn ? (reliesOn.length > 0 ? [reliesOn] : []) : supports;
}

/**
 * The position of the first command that makes `id` rely on `member`. A command with no id counts, since `id` may be
 * generated.
 */
export function commandPinning(commands: readonly object[], id: string, member: string): number | undefined {
  const position = commands.findIndex((command: NamedSets & { id?: string; answers?: string }) => {
    const named = [command.answers ?? [], ...(setsIn(command) ?? [])].flat();
    return (command.id ?? id) === id && named.some((each) => names(each, member));
  });
  return position < 0 ? undefined : position;
}

export function unpack({ supports = [], selections = [] }: Partial<PackedSets>): SupportSet[] {
  const sets = supports.map((pins) => ({ pins, selections: [] as Selection[] }));
  for (const { set, ...selection } of selections) sets[set].selections.push(selection);
  return sets;
}

export function pack(sets: readonly SupportSet[]): PackedSets {
  const supports = sets.map(({ pins }) => pins);
  if (sets.every(({ selections }) => selections.length === 0)) return { supports };
  return { supports, selections: sets.flatMap(({ selections }, set) => selections.map((one) => ({ ...one, set }))) };
}

export function setsOf({ view, draft }: Deciding, node: number): SupportSet[] {
  return unpack({ supports: draft.pins(node), selections: view.records.get(node).selections });
}

/** The members that give this very set again. */
export function asItIs({ pins, selections }: SupportSet): GivenMember[] {
  return [...pins, ...selections.map((made) => ({ made }))];
}

/** An item's sets, each as `edit` gives it. A foundation counts as one empty set, before and after. */
export function editedSets(context: Deciding, node: number, edit: (set: SupportSet) => GivenMember[]): Sets {
  const stored = setsOf(context, node);
  const sets = (stored.length > 0 ? stored : [NO_MEMBERS]).map(edit);
  return sets.length === 1 && sets[0].length === 0 ? [] : sets;
}

/** The id that a member names, as a pin or as an `unless`. */
export const nameIn = (member: object): string | undefined => Object(member).id ?? Object(member).unless;

/** The items that are pinned, or named by an `unless`, on one side only. */
export function edgesBetween(
  old: readonly SupportSet[],
  next: readonly SupportSet[],
): Record<"came" | "went", string[]> {
  const idsIn = (sets: readonly SupportSet[]): Set<string> =>
    new Set(sets.flatMap(({ pins, selections }) => [...pins, ...selections].flatMap((member) => nameIn(member) ?? [])));
  const [before, after] = [idsIn(old), idsIn(next)];
  return { came: [...after].filter((id) => !before.has(id)), went: [...before].filter((id) => !after.has(id)) };
}

/** Those of some members that a set lacks, at any version. */
export function lackedBy({ pins, selections }: SupportSet, members: readonly GivenMember[]): GivenMember[] {
  const selectorOf = (each: object): string => canonical(Object(each).all ?? Object(each).unless ?? null);
  const [ids, selectors] = [new Set(pins.map(({ id }) => id)), new Set(selections.map(selectorOf))];
  return members.filter((member) => (isNamed(member) ? !ids.has(idOf(member)) : !selectors.has(selectorOf(member))));
}

/** A set without the judge's edges. Each says that one change touched the work, which a new look at the work settles. */
export function withoutJudged({ pins, selections }: SupportSet): SupportSet {
  const isKept = (member: Pin | Selection): boolean => !("inferred" in member && member.inferred?.rule === JUDGED);
  return { pins: pins.filter(isKept), selections: selections.filter(isKept) };
}

/** The members that give this set as things are now. */
export function afresh({ view }: Deciding, set: SupportSet): GivenMember[] {
  const { pins, selections } = withoutJudged(set);
  const isSelected = isOnlySelected(view, selections);
  const isLeftOut = selections.some(({ since }) => since !== undefined);
  // A delegate's matches stay as pins. Selecting again would drop them, as it drops all that matched when the slice was
  // cut.
  const named = pins.filter((pin) => isLeftOut || !isSelected(pin));
  const ids = new Set(pins.map(({ id }) => id));
  // A set that pins an item and also needs its absence was made while that item was out. Pinning afresh drops the
  // `unless`.
  const kept = selections.filter((selection) => !("unless" in selection && ids.has(selection.unless)));
  return [...named.map(({ id, inferred }) => ({ id, inferred })), ...kept];
}

const keyOf = ({ id, version }: Pin): string => `${version} ${id}`;
export const setKeyOf = ({ pins, selections }: SupportSet): string =>
  JSON.stringify([...pins.map(keyOf), ...selections.map(canonical)].sort());

function distinct<T>(values: readonly T[], key: (value: T) => string): readonly T[] {
  if (values.length < 2) return values;
  const seen = new Set<string>();
  return values.filter((value) => addIfNew(seen, key(value)));
}

/** Pins each member of an item's sets. `rising` is the version that this very command gives the item, if any. */
export function resolve(context: Deciding, id: string, sets: Sets, rising?: number): readonly SupportSet[] {
  const pinOf = (member: NamedMember): Pin => {
    const name = idOf(member);
    const given = typeof member === "string" ? undefined : member;
    const version = given?.version ?? (name === id ? rising : undefined) ?? seenVersion(context, name);
    return given?.inferred ? { id: name, version, inferred: given.inferred } : { id: name, version };
  };
  const resolved = sets.map((members): SupportSet => {
    const named = members.filter(isNamed).map(pinOf);
    let pins = named;
    const selections: Selection[] = [];
    for (const member of members) {
      if (isNamed(member)) continue;
      const made = isMade(member) ? { selection: member.made, pins: [] } : select(context, id, member, named);
      selections.push(made.selection);
      pins = pins.concat(made.pins);
    }
    const hasRepeats = pins.length > 1 && new Set(pins.map(idOf)).size < pins.length;
    return { pins: hasRepeats ? distinct(pins, keyOf) : pins, selections: distinct(selections, canonical) };
  });
  return distinct(resolved, setKeyOf);
}

/** Whatever holds an answer up must include what it answers. */
export function withAnswered(context: Deciding, id: string, sets: Sets, answers: string | undefined): Sets {
  if (answers === undefined) return sets;
  const { view } = context;
  const all = sets.length > 0 ? sets : [[]];
  context.atEnd(() => {
    if (checkAnswerable(context, id, answers) !== "criterion") return;
    // An absence is no evidence, so it is the pins that count.
    if (view.pins(view.node(id)).some((pins) => pins.every((pin) => pin.id === answers))) {
      refuse("invalid", `${quote(id)} answers a criterion, so it must rely on evidence too, such as a test run.`);
    }
  });
  return all.map((set) => (set.some((member) => names(member, answers)) ? set : [...set, answers]));
}

export function checkAnswerable({ view }: Deciding, id: string, answers: string): "criterion" | "question" {
  const kind = view.kind(view.node(answers));
  if (kind === "criterion" || kind === "question") return kind;
  return refuse("invalid", `${quote(id)} answers ${quote(answers)}, which is neither a criterion nor a question.`);
}
