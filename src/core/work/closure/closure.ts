import { groupBy } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import type { StepInputs } from "../../model/events.js";
import type { Item } from "../../model/item.js";
import { firstFew, quote } from "../../model/wording.js";
import { codeOf, digestFor, functionText } from "./code.js";
import { type Callable, inspector } from "./inspector.js";
import { NATIVE } from "./origin.js";
import type { KnownCall, ValuePlace } from "./places.js";
import { Values } from "./values.js";
import { UNCOUNTED, Walk } from "./walk.js";
import { StepWrites } from "./writes.js";

/** The step that a closure is read for. */
export interface ClosureOwner {
  readonly id: string;
  /** The step says itself what it takes, so of its closure only the items count. */
  readonly hasInputs: boolean;
  /** Whether an item is one of this ledger's. */
  readonly isItem: (item: Item) => boolean;
}

/** The nearest come first. A bundle in which packages cannot be told apart may have thousands. */
export const MOST_NAMES = 48;
const MANY_CALLS = 1000;
const ADVICE = "Say what it takes in `inputs`, or open the ledger with `trackCode: false`.";
let hasWarned = false;

function walkFrom(start: KnownCall | ValuePlace, values: Values): Walk {
  const writes = new StepWrites();
  for (;;) {
    const walk = new Walk(values, writes);
    if (walk.run(start)) return walk;
  }
}

/** Reads what a promise gave, or a schema, as if the step had closed over that. */
export const walkValue = (value: unknown, label: string, { isItem }: ClosureOwner): Walk =>
  walkFrom({ value, label }, new Values(inspector(), isItem));

/** Reads a step's function. It must be called in the course of `derive`, while the caller is still on the stack. */
export function walkStep(fn: Callable, { id, hasInputs, isItem }: ClosureOwner): Walk {
  const code = codeOf(fn);
  const session = code?.isClosed ? undefined : inspector();
  const values = new Values(session, isItem);
  const cannot = (reason: string): void => {
    if (!hasInputs) refuse("invalid", `The step ${quote(id)} ${reason}.`, ADVICE);
  };
  const hidden = session ? [] : (code?.free.filter((name) => !(name in globalThis)) ?? ["what it is bound to"]);
  if (hidden.length > 0) cannot(`closes over ${firstFew(hidden)}, and this runtime cannot show closures`);
  const { from } = values.originOf(fn);
  if (from !== NATIVE) values.home = from;
  const value = code?.needsLexicalThis ? values.thisOf(fn) : undefined;
  if (code?.needsLexicalThis && !value) cannot("uses a `this` that can be seen only from the method that wrote it");

  const [label, receiver] = ["its function", value && { value, label: "this" }];
  const walk = walkFrom(code ? { fn, code, label, receiver, values: [] } : { value: fn, label }, values);
  if (walk.unreadable.length > 0) cannot(`has code that cannot be parsed, in ${firstFew(walk.unreadable)}`);
  if (walk.calls.length > MANY_CALLS && !hasWarned) {
    hasWarned = true;
    const problem = `The step ${quote(id)} reaches ${walk.calls.length} calls, which is slow to read.`;
    const advice = "If this is a minified bundle, keep its source map beside it, so that packages can be left out.";
    process.emitWarning(`${problem} ${advice}`, "RelianceWarning");
  }
  return walk;
}

/** Of all that a walk found. No variable's name is in it. */
export const digestOfWalk = (id: string, { found }: Walk): string =>
  digestFor(
    id,
    found.map(({ text }) => text),
  );

/** Of a step's code, of all that it closes over, and of each name in that, to say which one changed. */
export function digestsOf(fn: Callable, walk: Walk, { id, hasInputs }: ClosureOwner): StepInputs {
  const own = codeOf(fn) ?? codeOf(walk.values.internalsOf(fn).bound?.target ?? fn);
  const code = digestFor(id, [own?.digest ?? functionText(fn)]);
  if (hasInputs)
    return { code, closure: digestFor(id, [...(own?.free ?? []), ...[...walk.items].map((item) => item.id)]) };
  const named = walk.found.filter(({ label, text }) => label !== "" && !text.startsWith(UNCOUNTED));
  const names = [...groupBy(named, ({ label }) => label)].slice(0, MOST_NAMES).map(([label, entries]) => {
    // A call's position says how the functions are wired, which is no change in the one that it names.
    const texts = new Set(entries.map(({ text }) => text.replace(/(?<=^[\w-]{22})@\d+/, "")));
    return [label, digestFor(id, [...texts]).slice(0, 8)];
  });
  return { code, closure: digestOfWalk(id, walk), names: names.length > 0 ? Object.fromEntries(names) : undefined };
}
