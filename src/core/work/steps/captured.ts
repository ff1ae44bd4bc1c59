import { refuse } from "../../model/errors.js";
import type { StepInputs } from "../../model/events.js";
import type { Item } from "../../model/item.js";
import { defined, digest } from "../../model/json.js";
import { quote } from "../../model/wording.js";
import type { AskedStep } from "../../rules/decide/steps.js";
import type { View } from "../../state/view.js";
import { type ClosureOwner, digestOfWalk, digestsOf, MOST_NAMES, walkStep, walkValue } from "../closure/closure.js";
import { listenToDisk } from "../closure/disk-calls.js";
import type { Callable } from "../closure/inspector.js";
import { type Outlet, StepOutput } from "../closure/outputs.js";
import { whileWriting } from "../closure/seeds.js";
import type { Walk } from "../closure/walk.js";
import type { Handle } from "../handle.js";
import { StepFiles } from "./step-files.js";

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

/** What `record` has under a name that may be `constructor`. */
const own = (record: StepInputs["left"] = {}, name: string): string | undefined =>
  Object.hasOwn(record, name) ? record[name] : undefined;

/** All that a step takes without asking `use` for it: its inputs, its options, its code and its closure. */
export class Captured {
  /** The items that it closes over. A promise adds those that it gives. */
  readonly items: Item[];
  /** Present if it can read files. They count once `lookAtFiles` has been called. */
  readonly files?: StepFiles;
  readonly unseen: AskedStep["unseen"];
  readonly schemaDigest: AskedStep["schemaDigest"];
  /** It changes as the promises that the step closes over settle. */
  takes: StepInputs;
  readonly #view: View;
  readonly #owner: ClosureOwner;
  readonly #walk?: Walk;
  #withoutFiles: StepInputs = {};
  readonly #outputs: StepOutput[] = [];

  constructor({ writer: { view }, trackCode, surroundings }: Handle, request: StepRequest, fn: Callable) {
    const { id, inputs, schema, scope, about, answers } = request;
    const owner = { id, hasInputs: inputs !== undefined, isItem: (item: Item) => isItemOf(view, item) };
    let walk = trackCode ? walkStep(fn, owner) : undefined;
    // Only another walk can tell which of the step's names now lead to the wrappers.
    if (walk?.fileReaders.size && !owner.hasInputs && listenToDisk()) walk = walkStep(fn, owner);
    this.#view = view;
    this.#owner = owner;
    this.#walk = walk;
    this.items = walk ? [...walk.items] : [];
    this.takes = defined({
      // With the id in them, equal inputs of two steps do not show as equal in history.
      inputs: inputs === undefined ? undefined : digest([id, inputs]),
      options: (scope ?? about ?? answers) ? digest({ scope, about, answers }) : undefined,
      ...(walk && digestsOf(fn, walk, owner)),
    });
    if (walk) this.schemaDigest = () => schema && digestOfWalk(id, walkValue(schema, "", owner));
    if (!walk || owner.hasInputs) return;

    for (const outlet of walk.outlets) this.#addOutput(outlet, walk);
    const { fileReaders } = walk;
    this.files = fileReaders.size > 0 ? new StepFiles(id, walk, surroundings) : undefined;
    this.#withoutFiles = this.takes;
    const isSeen = (name: string): boolean =>
      !!own(this.takes.left, name) ||
      !!fileReaders.get(name) ||
      (fileReaders.has(name) && !!this.files?.foreseen.isWhole);
    // A compiler's own helpers are nothing that the user could act on.
    const unseen = [...walk.unseen].filter((name) => !name.startsWith("__") && !isSeen(name));
    if (unseen.length > 0) this.unseen = unseen.slice(0, MOST_NAMES);
    for (const [promise, label] of walk.promises) this.#watch(promise, label);
  }

  /** Makes `takes` say what the step's files hold now. `heard` has those that its stored result was heard to read. */
  async lookAtFiles(heard: StepInputs["files"]): Promise<void> {
    const [named, files] = [await this.files?.named(), await this.files?.again(heard)];
    const { closure, names } = this.#withoutFiles;
    this.takes = defined({ ...this.takes, closure: digest([closure, named]), names: { ...names, ...named }, files });
  }

  /** Runs the step's function. `left` is what it left in other places than its result. */
  async during<T>(run: () => T): Promise<{ value: Awaited<T>; left?: StepInputs["left"] }> {
    for (const [label, maker] of (!this.#owner.hasInputs && this.#walk?.missed) || []) this.#checkGap(label, maker);
    this.checkNoGaps();
    const begin = (): T => {
      for (const output of this.#outputs) output.begin();
      return run();
    };
    const seeds = this.#outputs.map(({ seed }) => seed);
    const running = (): T | Promise<Awaited<T>> => (this.#walk ? whileWriting(this.#walk.writes, seeds, begin) : run());
    const { value, files } = this.files
      ? await this.files.during(running)
      : { value: await running(), files: undefined };
    if (this.files) this.takes = defined({ ...this.takes, files });
    const left = this.#outputs.map((output) => [output.label, output.end()]);
    return { value, left: left.length > 0 ? Object.fromEntries(left) : undefined };
  }

  /** Refuses to go on from a step that was reused. Where steps are asked for at once, that may show only after the run. */
  checkNoGaps(): void {
    for (const { label, missed } of this.#outputs) this.#checkGap(label, missed);
  }

  /** The step has its result, whether it ran or not. */
  settle(item: Item): void {
    for (const output of this.#outputs) output.settle(item, this.#leftAt(output.label));
  }

  #leftAt(label: string): string | undefined {
    return own(this.#view.recordOf(this.#owner.id)?.step?.left, label);
  }

  #checkGap(label: string, maker: string | undefined): void {
    const { id } = this.#owner;
    if (maker === undefined || maker === id) return;
    const problem = `The step ${quote(id)} reads ${label}, which the step ${quote(maker)} fills when it runs, and that one was reused.`;
    refuse("invalid", problem, "Have it return the value, and store that outside the step, or give this one `inputs`.");
  }

  #addOutput(outlet: Outlet, { writes }: Walk): void {
    const { id, isItem } = this.#owner;
    const isRepeat = this.#outputs.some(({ label }) => label === outlet.place.label);
    const label = outlet.place.label + (isRepeat ? ` (${this.#outputs.length + 1})` : "");
    const [seeded, promised] = [new Set<Item>(), new Set<Promise<unknown>>()];
    const digestOf = (value: unknown): string => {
      const walk = walkValue(value, "", this.#owner);
      for (const item of walk.items) seeded.add(item);
      for (const promise of walk.promises.keys()) promised.add(promise);
      return digestOfWalk("", walk);
    };
    const output = new StepOutput(id, label, outlet, writes, digestOf, this.#leftAt(label));
    const { given, maker, follows } = output;
    this.#outputs.push(output);
    for (const item of seeded) this.items.push(item);
    for (const promise of promised) this.#watch(promise, label);
    if (given !== undefined) this.takes = { ...this.takes, left: { ...this.takes.left, [label]: given } };
    if (follows !== undefined) this.takes = { ...this.takes, closure: digest([this.takes.closure, follows]) };
    if (maker && maker.id !== id && isItem(maker) && this.#view.status(this.#view.node(maker.id)) === "valid")
      this.items.push(maker);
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
