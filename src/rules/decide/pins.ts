import { addIfNew } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import { type Inference, idOf, type Pin, type Supports } from "../../model/item.js";
import { quote } from "../../model/wording.js";
import type { Deciding } from "./context.js";

type Member = string | { readonly id: string; readonly version?: number; readonly inferred?: Inference };
export type Sets = readonly (readonly Member[])[];

/** The sets that a command names, in either spelling. */
export function setsIn({ supports, reliesOn }: { supports?: Sets; reliesOn?: readonly Member[] }): Sets | undefined {
  if (supports && reliesOn) refuse("invalid", "Give supports or reliesOn, not both: reliesOn is short for one set.");
  return reliesOn ? (reliesOn.length > 0 ? [reliesOn] : []) : supports;
}

/** The position of the first command that makes `id` rely on `member`. One with no id may have been given this one. */
export function commandPinning(commands: readonly object[], id: string, member: string): number | undefined {
  const position = commands.findIndex(
    (command: { id?: string; answers?: string; supports?: Sets; reliesOn?: Sets[0] }) => {
      const named = [command.answers ?? [], ...(setsIn(command) ?? [])].flat();
      return (command.id ?? id) === id && named.some((each) => idOf(each) === member);
    },
  );
  return position < 0 ? undefined : position;
}

/** The version that the writer could have seen. */
function seenVersion({ view, draft, seen }: Deciding, id: string): number {
  const node = view.ids.find(id);
  if (node === undefined) return 1;
  const present = view.records.get(node);
  if (present.stamp.seq === draft.stamp.seq) return present.version;
  // An item from a slice need not have had a version 1 here.
  const first = view.records.lineage(node)?.versions[0] ?? present;
  return (view.records.versionAt(node, seen) ?? first).version;
}

const keyOf = ({ id, version }: Pin): string => `${version} ${id}`;
const setKeyOf = (set: readonly Pin[]): string => JSON.stringify(set.map(keyOf).sort());

function distinct<T>(values: readonly T[], key: (value: T) => string): readonly T[] {
  if (values.length < 2) return values;
  const seen = new Set<string>();
  return values.filter((value) => addIfNew(seen, key(value)));
}

/** The sets among `added` that `sets` does not have. */
export function newSets(sets: Supports, added: Supports): Supports {
  const known = new Set(sets.map(setKeyOf));
  return added.filter((set) => !known.has(setKeyOf(set)));
}

/** Pins each member. `rising` is the version that this very command is making, if any. */
export function resolve(context: Deciding, sets: Sets, rising?: Pin): Supports {
  const pinOf = (member: Member): Pin => {
    const id = idOf(member);
    const given = typeof member === "string" ? undefined : member;
    const version = given?.version ?? (id === rising?.id ? rising.version : seenVersion(context, id));
    return given?.inferred ? { id, version, inferred: given.inferred } : { id, version };
  };
  const pinned = sets.map((set) => {
    const pins = set.map(pinOf);
    return new Set(pins.map(({ id }) => id)).size === pins.length ? pins : distinct(pins, keyOf);
  });
  return distinct(pinned, setKeyOf);
}

/** Whatever holds an answer up must include what it answers. */
export function withAnswered(context: Deciding, id: string, sets: Sets, answers: string | undefined): Sets {
  if (answers === undefined) return sets;
  const isAnswered = (member: Member): boolean => idOf(member) === answers;
  const all = sets.length > 0 ? sets : [[]];
  context.atEnd(() => {
    const kind = checkAnswerable(context, id, answers);
    if (kind === "criterion" && all.some((set) => set.every(isAnswered))) {
      refuse("invalid", `${quote(id)} answers a criterion, so it must rely on evidence too, such as a test run.`);
    }
  });
  return all.map((set) => (set.some(isAnswered) ? set : [...set, answers]));
}

export function checkAnswerable({ view }: Deciding, id: string, answers: string): "criterion" | "question" {
  const kind = view.kind(view.node(answers));
  if (kind === "criterion" || kind === "question") return kind;
  return refuse("invalid", `${quote(id)} answers ${quote(answers)}, which is neither a criterion nor a question.`);
}
