import { addIfNew } from "../../model/collections.js";
import { refuse } from "../../model/errors.js";
import type { StepInputs } from "../../model/events.js";
import type { Item } from "../../model/item.js";
import { defined, digest } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import type { AskedStep } from "../../rules/decide/steps.js";
import type { View } from "../../state/view.js";
import { type ClosureOwner, digestOfWalk, digestsOf, MOST_NAMES, walkStep, walkValue } from "../closure/closure.js";
import type { Callable } from "../closure/inspector.js";
import { StepOutput } from "../closure/outputs.js";
import { whileWriting } from "../closure/seeds.js";
import type { Walk } from "../closure/walk.js";
import type { Handle } from "../handle.js";

type StepRequest = Pick<AskedStep, "id" | "scope" | "about" | "answers"> & {
  readonly inputs?: unknown;
  readonly schema?: object;
};

/** Another ledger may have an item of the same id, but not one that was written at the same moment. */
function isItemOf(view: View, { id, version, provenance }: Item): boolean {
  const node = view.ids.find(id);
  const stamp = node === undefined ? undefined : view.records.version(node, version)?.stamp;
  return stamp !== undefined && stamp.seq === provenance.seq && stamp.time === provenance.time;
}

/** All that a step takes without asking `use` for it: its inputs, its options, its code and its closure. */
export class Captured {
  /** The items that it closes over. A promise adds those that it gives. */
  readonly items: Item[] = [];
  readonly unseen: AskedStep["unseen"];
  readonly schemaDigest: AskedStep["schemaDigest"];
  /** It changes as the promises that the step closes over settle. */
  takes: StepInputs;
  readonly #owner: ClosureOwner;
  readonly #walk?: Walk;
  readonly #outputs: StepOutput[] = [];

  constructor(
    { writer: { view }, trackCode }: Handle,
    { id, inputs, schema, scope, about, answers }: StepRequest,
    fn: Callable,
  ) {
    const owner = { id, hasInputs: inputs !== undefined, isItem: (item: Item) => isItemOf(view, item) };
    const walk = trackCode ? walkStep(fn, owner) : undefined;
    this.#owner = owner;
    this.#walk = walk;
    this.takes = defined({
      // With the id in them, equal inputs of two steps do not show as equal in history.
      inputs: inputs === undefined ? undefined : digest([id, inputs]),
      options: (scope ?? about ?? answers) ? digest({ scope, about, answers }) : undefined,
      ...(walk && digestsOf(fn, walk, owner)),
    });
    if (!walk) return;
    const digestOf = (value: unknown): string => digestOfWalk(id, walkValue(value, "", owner));
    this.schemaDigest = () => schema && digestOf(schema);
    for (const item of walk.items) this.items.push(item);
    if (owner.hasInputs) return;

    const labels = new Set<string>();
    for (const [at, outlet] of walk.outlets.entries()) {
      const label = outlet.place.label + (addIfNew(labels, outlet.place.label) ? "" : ` (${at + 1})`);
      const output = new StepOutput(id, label, outlet, walk.writes, digestOf);
      const { given, maker, follows } = output;
      this.#outputs.push(output);
      if (given !== undefined) this.takes = { ...this.takes, left: { ...this.takes.left, [label]: given } };
      if (follows !== undefined) this.takes = { ...this.takes, closure: digest([this.takes.closure, follows]) };
      if (maker && maker.id !== id && owner.isItem(maker) && view.status(view.node(maker.id)) === "valid")
        this.items.push(maker);
    }
    // A compiler's own helpers are nothing that the user could act on.
    const unseen = [...walk.unseen].filter(
      (name) => !name.startsWith("__") && !Object.hasOwn(this.takes.left ?? {}, name),
    );
    if (unseen.length > 0) this.unseen = unseen.slice(0, MOST_NAMES);
    for (const [promise, label] of walk.promises) this.#watch(promise, label);
  }

  /** Runs the step's function. `left` is what it left in other places than its result. */
  async during<T>(run: () => T): Promise<{ value: Awaited<T>; left?: StepInputs["left"] }> {
    const { id, hasInputs } = this.#owner;
    const gaps = [
      ...((!hasInputs && this.#walk?.missed) || []),
      ...this.#outputs.map(({ label, missed }) => [label, missed]),
    ];
    for (const [label, maker] of gaps) {
      if (maker === undefined || maker === id) continue;
      const problem = `The step ${quote(id)} reads ${label}, which the step ${quote(maker)} fills when it runs, and that one was reused.`;
      refuse("invalid", problem, "Have it return the value, and store that outside the step.");
    }
    for (const output of this.#outputs) output.begin();
    const value = await (this.#walk ? whileWriting(this.#walk.writes, run) : run());
    const left = this.#outputs.map((output) => [output.label, output.end()]);
    return { value, left: left.length > 0 ? Object.fromEntries(left) : undefined };
  }

  /** The step has its result, whether it ran or not. */
  settle(view: View, item: Item): void {
    for (const output of this.#outputs) output.settle(item, view.records.get(view.node(item.id)).step?.left);
  }

  #watch(promise: Promise<unknown>, label: string): void {
    const { awaited = [] } = this.takes;
    this.takes = { ...this.takes, awaited: [...awaited, ""] };
    const note = (value: unknown): void => {
      const walk = walkValue(value, label, this.#owner);
      this.takes = {
        ...this.takes,
        awaited: this.takes.awaited?.with(awaited.length, digestOfWalk(this.#owner.id, walk)),
      };
      for (const item of walk.items) this.items.push(item);
    };
    // A package's subclass may begin its work only when its own `then` is called.
    Promise.prototype.then.call(promise, note, () => note("rejected"));
  }
}
