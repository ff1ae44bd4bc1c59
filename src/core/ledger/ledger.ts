import * as z from "zod";
import { type Brief, type BriefOptions, briefIn, type Use, withBrief } from "../boundary/prompt/brief.js";
import { accept } from "../boundary/slice/accept.js";
import { type HandoffOptions, handoff } from "../boundary/slice/handoff.js";
import { merge } from "../boundary/slice/merge.js";
import { type Actor, type Authority, outranks } from "../model/authority.js";
import type { Checked, Command, Fields } from "../model/commands.js";
import { asRead, refuse, refuseRead } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import * as field from "../model/fields.js";
import type { Item } from "../model/item.js";
import { optionsOf, parse, parseCommands } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import type { Slice, SliceResult } from "../model/slice.js";
import { quote } from "../model/wording.js";
import type { Explanation } from "../reads/why.js";
import { decideAll } from "../rules/decide/decide.js";
import { noteOutcome } from "../rules/decide/failures.js";
import { guarded } from "../rules/decide/proposals.js";
import { preview } from "../rules/trial.js";
import { close } from "../work/close.js";
import { markAsOurs } from "../work/closure/values.js";
import { type CompensateOptions, compensate, type Undoing, type Unwound, unwind } from "../work/compensate.js";
import { type DeriveOptions, derive, type StepBody, type StepContext } from "../work/derive.js";
import { type Effect, effect, onGrounds } from "../work/effect.js";
import { errorText } from "../work/failure.js";
import type { Handle } from "../work/handle.js";
import { type RecheckOptions, recheck } from "../work/recheck.js";
import { type Repaired, type Repairer, repair } from "../work/repair.js";
import { complete, type Resumption, resume } from "../work/resume.js";
import { outsideSteps } from "../work/steps/nesting.js";
import { asOf, noteGet, noteListing, noteVersions, readingOf } from "../work/steps/reads.js";
import type { Schema } from "../work/steps/schema.js";
import { type SweepOptions, sweep } from "../work/steps/sweep.js";
import { useFor } from "../work/steps/use.js";
import { checkSeen, submit, submitWith } from "../work/submit.js";
import { commandOf, parseActor, type Seen } from "./arguments.js";
import { lookAtCheckouts } from "./checkouts.js";
import type { ForgetOptions, Forgetting } from "./erasure/forget.js";
import { type ItemsOptions, LedgerView } from "./ledger-view.js";
import { history, viewAt } from "./past.js";
import { propose } from "./propose.js";
import { type Recipe, type RecipeOptions, reviseBy } from "./recipe.js";
import { type RewindOptions, rewind } from "./rewind.js";
import { type Hit, search } from "./search.js";
import { exportLines } from "./transfer/export.js";
import type { Verification } from "./verify.js";

type Options<Op extends Command["op"], Apart extends string = "id"> = Fields<Op, Apart> & Seen;

const heldItems = z.array(z.object({ id: field.id, version: field.ordinal, scope: field.scope }));
const seenOption = z.strictObject({ seen: field.seq.optional() });
const recheckOptions = z.strictObject({
  ids: z.array(field.id).optional(),
  material: z.boolean().optional(),
  withoutIds: field.callable<(id: string) => boolean>().optional(),
});

/** One actor's handle on a ledger. Writes catch up with other writers first, and resolve once they are durable. */
export class Ledger extends LedgerView {
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    super(handle.writer.view);
    this.#handle = handle;
    markAsOurs(this);
  }

  /** Who this handle writes as. */
  get actor(): Actor {
    return this.#handle.actor;
  }

  /** A handle on the same open ledger, for an actor of the same or lower authority. */
  as(who: Actor | Authority): Ledger {
    const actor = parseActor(who);
    if (outranks(actor.authority, this.actor.authority)) {
      refuse(
        "authority",
        `${quote(this.actor.name)} has ${this.actor.authority} authority, and cannot act as ${actor.authority}.`,
      );
    }
    return new Ledger({ ...this.#handle, actor });
  }

  /**
   * A handle for a program that keeps its own account of what was read and tried, as an adapter does. No step relies on
   * its reads, they do not hold back the versions that bare ids pin, and its failed effects do not hold up `complete`.
   */
  untracked(): Ledger {
    return new Ledger({ ...this.#handle, isUntracked: true });
  }

  /** A handle whose steps, but for observations, also rely on these items, as do its effects that name no supports. */
  relyingOn(items: readonly Item<unknown>[]): Ledger {
    const grounds = [...(this.#handle.grounds ?? []), ...parse(heldItems, items, "relyingOn")];
    return new Ledger({ ...this.#handle, grounds });
  }

  /** The item with this id, if there is one. A step that asks relies on the answer. */
  override get<Data = Item["data"]>(id: string): Item<Data> | undefined {
    const item = super.get<Data>(id);
    noteGet(this.#handle, id, item);
    return item;
  }

  /** The items that fit, in creation order. A step that asks relies on all of that kind, prefix and scope. */
  override items(which: ItemsOptions = {}): readonly Item[] {
    const items = super.items(which);
    noteListing(this.#handle, which, items);
    return items;
  }

  override count(which: Parameters<LedgerView["count"]>[0] = {}): number {
    const count = super.count(which);
    noteListing(this.#handle, which, []);
    return count;
  }

  override why(id: string): readonly Explanation[] {
    const entries = super.why(id);
    noteVersions(this.#handle, entries);
    return entries;
  }

  /** The context for one model call. A step that takes one relies on it, as with `use.brief`. */
  override brief(options?: BriefOptions): Brief {
    const reading = readingOf(this.#handle);
    const brief = reading ? asRead(() => briefIn(this.#handle.writer.view, reading, options)) : super.brief(options);
    for (const { entries } of brief.sections) noteVersions(this.#handle, entries);
    return brief;
  }

  /** Applies commands as one transaction: all or nothing. A member may name an item recorded later in it. */
  async apply(commands: readonly Command[], options: Seen = {}): Promise<Repair> {
    return submit(this.#handle, parseCommands(commands), parse(seenOption, options, "the options").seen);
  }

  /** The `Repair` that `apply` would return, with nothing written. It runs no probe, and asks no gate. */
  whatIf(commands: readonly Command[], options: Seen = {}): Repair {
    const { writer, actor } = this.#handle;
    const checked = parseCommands(commands);
    const { seen } = parse(seenOption, options, "the options");
    return preview(writer.view, { actor, ...asOf(this.#handle, seen), nowMs: writer.clock.now() }, (context) =>
      decideAll(checkSeen(context), guarded(checked, seen)),
    );
  }

  /** Adds an item. Recording the same thing again does nothing, and keeps the corrections made since. */
  record(item: Options<"record", never>): Promise<Repair> {
    return this.#write("record", item);
  }

  /** Records an item, or revises it to exactly this content and scope, unless that is what was last put. */
  put(item: Options<"put", never>): Promise<Repair> {
    return this.#write("put", item);
  }

  /** Replaces the fields that `change` names, and reopens the work that rested on the old ones. */
  revise(id: string, change: Options<"revise">): Promise<Repair>;
  /** Edits the item as it stands. The recipe runs again if someone else wrote first. */
  // biome-ignore lint/suspicious/noExplicitAny: as in `Recipe`
  revise<Data = any>(id: string, recipe: Recipe<Data>, options?: RecipeOptions): Promise<Repair>;
  async revise(id: string, change: Options<"revise"> | Recipe, given?: RecipeOptions): Promise<Repair> {
    const options = optionsOf("revise", given);
    if (typeof change === "function") return reviseBy(this.#handle, id, change, options);
    return this.#write("revise", change, { ...options, id });
  }

  /** "Looked again, still right": pins the item to what its supports say now. */
  reaffirm(id: string, options?: Options<"reaffirm">): Promise<Repair> {
    return this.#write("reaffirm", options, { id });
  }

  /** Adds alternative support sets to an item that has some. */
  justify(id: string, options: Options<"justify">): Promise<Repair> {
    return this.#write("justify", options, { id });
  }

  /** Puts an item out. `confirm` brings it back. */
  retract(id: string, options?: Options<"retract">): Promise<Repair> {
    return this.#write("retract", options, { id });
  }

  /** Makes an item doubtful, and what rests on it uncertain. Anyone may. */
  dispute(id: string, options?: Options<"dispute">): Promise<Repair> {
    return this.#write("dispute", options, { id });
  }

  /** Clears an item's disputes, `unverified` and retraction. */
  confirm(id: string, options?: Options<"confirm">): Promise<Repair> {
    return this.#write("confirm", options, { id });
  }

  /**
   * "All the work under this is still right": clears its entries from `review`, and reaffirms what it alone reopened.
   * With no id it reaffirms nothing, and empties `review` and, for the user, `unread`.
   */
  reviewed(change?: string, options?: Options<"reviewed">): Promise<Repair> {
    return this.#write("reviewed", options, { id: change });
  }

  /** Asks for commands that this actor may not apply. The result's `id` names the proposal. */
  async propose(
    commands: readonly Command[],
    options?: Omit<Options<"propose", never>, "commands">,
  ): Promise<Repair & { readonly id: string }> {
    parseCommands(commands);
    const { command, seen } = commandOf("propose", options, { commands });
    return propose(this.#handle, command as Checked<"propose">, seen);
  }

  /** Applies a proposal, as this actor. */
  approve(id: string, options?: Options<"approve">): Promise<Repair> {
    return this.#write("approve", options, { id });
  }

  /** Closes a proposal without applying it. */
  decline(id: string, options?: Options<"decline">): Promise<Repair> {
    return this.#write("decline", options, { id });
  }

  /** Like the plain form, and a Standard Schema checks and types the result. A stored one that does not fit is made again. */
  derive<Data, Input>(
    id: string,
    compute: (use: Use, context: StepContext<unknown>) => NoInfer<Input> | Promise<NoInfer<Input>>,
    options: DeriveOptions<NoInfer<Data>> & { readonly schema: Schema<Data, Input> },
  ): Promise<Item<Data>>;
  /** The stored result of a step, unless it is missing or reopened. Then `compute` runs, and relies on what it uses. */
  // biome-ignore lint/suspicious/noExplicitAny: `previous` is typed before the result is known, unless the caller names it
  derive<Stored = any, Data extends Stored = Stored>(
    id: string,
    compute: (use: Use, context: StepContext<Stored>) => Data | Promise<Data>,
    options?: DeriveOptions<NoInfer<Data>>,
  ): Promise<Item<Data>>;
  async derive(
    id: string,
    compute: (use: Use, context: StepContext<never>) => unknown,
    options?: DeriveOptions<never>,
  ): Promise<Item<unknown>> {
    const handle = this.#handle;
    if (typeof compute !== "function") refuse("invalid", "derive takes an id, then the function to compute it with.");
    const run: StepBody["run"] = (run, context) =>
      compute(withBrief(handle.writer.view, useFor(handle, run), run, options?.scope), context);
    return derive(handle, id, { run, fn: compute }, optionsOf("derive", options));
  }

  /** Withdraws what is no longer asked for or put under a prefix. It comes back when it is. */
  sweep(options: SweepOptions): Promise<Repair> {
    return sweep(this.#handle, options);
  }

  /** Hands each reopened item to `repairer`, after its supports. The default `concurrency` is 1. */
  repair(repairer: Repairer, options?: { concurrency?: number }): Promise<Repaired> {
    return repair(this.#handle, repairer, options);
  }

  /** Does something in the outside world unless it is done already, and returns its result. */
  effect<Result, Input = undefined>(description: Effect<Input, Result>): Promise<Result> {
    return effect(this.#handle, description);
  }

  /** Begins an effect that the caller carries out itself, then `settle`s. It is refused unless they may go ahead. */
  async intend(intent: Options<"intend", never>): Promise<Repair & { readonly key: string; readonly fence: number }> {
    const { repair, fence } = await this.#lease("intend", intent, { id: intent?.id });
    return Object.freeze({ ...repair, key: this.key(intent.id), fence });
  }

  /** Says what became of an effect. */
  settle(id: string, outcome: Options<"settle">): Promise<Repair> {
    return this.#write("settle", outcome, { id });
  }

  /** Undoes a done effect. The undoing is an effect too, so it also happens at most once. */
  compensate<Result>(
    id: string,
    run: (attempt: Undoing) => Result | Promise<Result>,
    options?: CompensateOptions<Result>,
  ): Promise<Result | undefined> {
    return compensate(this.#handle, id, run, options);
  }

  /** Compensates these effects, or those whose ids begin with `prefix`, latest first. Call it again after a crash. */
  unwind(
    effects: readonly string[] | { prefix: string },
    run: (attempt: Undoing) => unknown,
    options?: CompensateOptions,
  ): Promise<Unwound> {
    return unwind(this.#handle, effects, run, options);
  }

  /** Runs the probes of these items, or of all, and applies expiry. With `material: false`, changes reopen nothing. */
  async recheck(ids?: readonly string[], options: RecheckOptions = {}): Promise<Repair> {
    const request = parse(recheckOptions, { ...optionsOf("recheck", options), ids }, "recheck");
    if (request.ids) return recheck(this.#handle, request.ids, request);
    const found = await lookAtCheckouts(this, this.#handle);
    return found.addTo(await recheck(this.#handle, undefined, request));
  }

  /** Rechecks everything, and reports what changed, what may have happened, and what is left. */
  async resume(): Promise<Resumption> {
    const found = await lookAtCheckouts(this, this.#handle);
    const resumption = await resume(this.#handle);
    return Object.freeze({ ...resumption, repair: found.addTo(resumption.repair) });
  }

  /** Like `resume`, but throws `incomplete` unless every criterion is met and nothing is left to do or to decide. */
  async complete(): Promise<Resumption> {
    const found = await lookAtCheckouts(this, this.#handle);
    const resumption = await complete(this.#handle);
    if (found.refusal) throw found.refusal;
    return Object.freeze({ ...resumption, repair: found.addTo(resumption.repair) });
  }

  /** Sets a cap. Raising it takes the authority that set it. */
  budget(name: string, limit: number, options?: Options<"budget", "name" | "limit">): Promise<Repair> {
    return this.#write("budget", options, { name, limit });
  }

  /** Charges a budget, or throws `budget`. */
  spend(name: string, amount: number, options?: Options<"spend", "name" | "amount">): Promise<Repair> {
    return this.#write("spend", options, { name, amount });
  }

  /** Takes an item for `leaseMs` (30 seconds), or throws `lease`. Pass the `fence` to write under it, or to renew it. */
  async claim(
    id: string,
    options?: Options<"claim">,
  ): Promise<Repair & { readonly fence: number; readonly expiresAt: string }> {
    const { repair, fence, untilMs } = await this.#lease("claim", options, { id });
    return Object.freeze({ ...repair, fence, expiresAt: new Date(untilMs).toISOString() });
  }

  /** Gives up a claim before it lapses. */
  release(id: string, options: Options<"release">): Promise<Repair> {
    return this.#write("release", options, { id });
  }

  /** Cuts a slice, and records a `handoff` that relies on it, so that a later correction says who must be told. */
  handoff(options: HandoffOptions): Promise<Slice> {
    return handoff(this.#handle, options);
  }

  /** @internal A handoff's failure holds up `complete` as a step's does, until this is called with none. */
  async noteOutcome(id: string, failure?: string): Promise<void> {
    const { writer, actor } = this.#handle;
    await writer.write(actor, (context) => noteOutcome(context, id, failure && errorText(failure)));
  }

  /** Takes in another ledger's slice, or updates what an older one brought. It takes `user` authority. */
  accept(slice: Slice): Promise<Repair> {
    return accept(this.#handle, slice);
  }

  /** Takes in a delegate's work, pinned to what the delegate saw. `prefix` goes before each of its ids. */
  merge(result: SliceResult, options?: { prefix?: string }): Promise<Repair> {
    return merge(this.#handle, result, options);
  }

  /** The transactions of history, oldest first. Given an id, each holds only the events that name it. */
  async history(id?: string, range: { after?: number; upTo?: number } = {}): Promise<Transaction[]> {
    return history(this.#handle.writer, { ...optionsOf("history", range), id }).catch(refuseRead);
  }

  /** The ledger as it was at a position. */
  async at(seq: number): Promise<LedgerView> {
    return new LedgerView(await viewAt(this.#handle.writer, seq).catch(refuseRead));
  }

  /**
   * Gives items the content and standing that they had at a position, and retracts the work recorded since, as one new
   * transaction. Effects, spending, redactions, fingerprints and the user's own words stay as they are.
   */
  async rewind(seq: number, options?: RewindOptions): Promise<Repair> {
    return rewind(this.#handle, seq, optionsOf("rewind", options));
  }

  /** The versions, old ones too, that have a word beginning with each of `words`, best first. The default `limit` is 20. */
  async search(words: string, options: { limit?: number } = {}): Promise<readonly Hit[]> {
    return search(this.#handle.writer, { ...optionsOf("search", options), words }).catch(refuseRead);
  }

  /** Removes what an item, a proposal or a failed step said from all of history, for good. It takes `user` authority. */
  async redact(id: string, options: { reason?: string } = {}): Promise<Repair> {
    return (await import("./erasure/redact.js")).redact(this.#handle, { ...optionsOf("redact", options), id });
  }

  /** Redacts all that a conversation, a user or a run left here, and the shared work that repeats it. It takes `user` authority. */
  async forget(options: ForgetOptions): Promise<Forgetting> {
    return (await import("./erasure/forget.js")).forget(this.#handle, options);
  }

  /** The whole history as JSON Lines, one line at a time, each with its newline. `importLedger` reads them back. */
  export(): AsyncIterable<string> {
    return exportLines(this.#handle.writer);
  }

  /** Replays all of history, and checks the snapshot, this view and the engine against it. A bad snapshot is replaced. */
  async verify(): Promise<Verification> {
    return (await import("./verify.js")).verify(this.#handle.writer);
  }

  /** Catches up with other writers. */
  async sync(): Promise<void> {
    const { writer } = this.#handle;
    await writer.catchUp();
    writer.seen = writer.view.seq;
    writer.putByOthers.clear();
  }

  /** Calls `listener` with each `Repair`, other writers' too, until the returned function is called. */
  subscribe(listener: (repair: Repair) => unknown): () => void {
    parse(field.callable(), listener, "subscribe");
    return this.#handle.writer.subscribe((repair) => outsideSteps(() => listener(repair)));
  }

  /**
   * Closes the ledger for every handle that shares it. It starts no new step or effect, waits for each that is running
   * up to the length of its lease, and finishes the writes that were asked for.
   */
  close(): Promise<void> {
    return close(this.#handle);
  }

  /** For `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #write(op: Command["op"], options: unknown, fixed?: object): Promise<Repair> {
    const { command, seen } = commandOf(op, options, fixed);
    return submit(this.#handle, [command], seen);
  }

  async #lease(
    op: "claim" | "intend",
    options: unknown,
    { id }: { id: string },
  ): Promise<{ repair: Repair; fence: number; untilMs: number }> {
    const { command, seen } = commandOf(op, options, { id });
    const { repair, value } = await submitWith(
      this.#handle,
      [command.op === "intend" ? onGrounds(this.#handle, command) : command],
      (context, admitted) => {
        decideAll(context, admitted);
        return context.view.tables.leases.get(id) as { fence: number; untilMs: number };
      },
      seen,
    );
    return { repair, ...value };
  }
}
