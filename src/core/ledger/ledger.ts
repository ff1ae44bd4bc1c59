import * as z from "zod";
import { type Brief, type BriefOptions, briefIn, type Use, withBrief } from "../boundary/prompt/brief.js";
import { accept } from "../boundary/slice/accept.js";
import { type HandoffOptions, handoff } from "../boundary/slice/handoff.js";
import { merge } from "../boundary/slice/merge.js";
import { type Actor, type Authority, outranks } from "../model/authority.js";
import { asRead, refuse, refuseRead } from "../model/errors.js";
import type { Transaction } from "../model/events.js";
import * as field from "../model/fields.js";
import type { Item } from "../model/item.js";
import { optionsOf, parse } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import type { Slice, SliceResult } from "../model/slice.js";
import { quote } from "../model/wording.js";
import type { ItemsOptions } from "../reads/items.js";
import type { Explanation } from "../reads/why.js";
import { noteOutcome } from "../rules/decide/failures.js";
import { close } from "../work/close.js";
import { markAsOurs } from "../work/closure/values.js";
import { type CompensateOptions, compensate, type Undoing, type Unwound, unwind } from "../work/compensate.js";
import { type DeriveOptions, derive, type StepBody, type StepContext } from "../work/derive.js";
import { type Effect, effect } from "../work/effect.js";
import { errorText } from "../work/failure.js";
import type { Handle } from "../work/handle.js";
import { type RecheckOptions, recheck } from "../work/recheck.js";
import { type Repaired, type Repairer, repair } from "../work/repair.js";
import { checkNothingLeft, type Resumption, resume } from "../work/resume.js";
import { outsideSteps } from "../work/steps/nesting.js";
import { noteGet, noteListing, noteVersions, readingOf } from "../work/steps/reads.js";
import type { Schema } from "../work/steps/schema.js";
import { type SweepOptions, sweep } from "../work/steps/sweep.js";
import { useFor } from "../work/steps/use.js";
import { lookAtCheckouts } from "./checkouts.js";
import type { ForgetOptions, Forgetting } from "./erasure/forget.js";
import { LedgerCommands } from "./ledger-commands.js";
import { LedgerView } from "./ledger-view.js";
import { parseActor } from "./open.js";
import { history, viewAt } from "./past.js";
import { type RewindOptions, rewindLedger } from "./rewind.js";
import { type Hit, searchLedger } from "./search.js";
import { exportLines } from "./transfer/export.js";
import type { Verification } from "./verify.js";

const heldItems = z.array(z.object({ id: field.id, version: field.ordinal, scope: field.scope }));
const recheckOptions = z.strictObject({
  ids: z.array(field.id).optional(),
  material: z.boolean().optional(),
  withoutIds: field.callable<(id: string) => boolean>().optional(),
});

/** One actor's handle on a ledger. Writes catch up with other writers first, and resolve once they are durable. */
export class Ledger extends LedgerCommands {
  readonly #handle: Handle;

  /** @internal */
  constructor(handle: Handle) {
    super(handle);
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
      const { name, authority } = this.actor;
      refuse("authority", `${quote(name)} has ${authority} authority, and cannot act as ${actor.authority}.`);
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
    const { addTo, holdups } = await lookAtCheckouts(this, this.#handle);
    const resumption = await resume(this.#handle);
    return Object.freeze({ ...resumption, repair: addTo(resumption.repair), ...(holdups.length > 0 && { holdups }) });
  }

  /** Like `resume`, but throws `incomplete` unless every criterion is met and nothing is left to do or to decide. */
  async complete(): Promise<Resumption> {
    const resumption = await this.resume();
    checkNothingLeft(this.#handle, resumption);
    return resumption;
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
    return rewindLedger(this.#handle, seq, optionsOf("rewind", options));
  }

  /** The versions, old ones too, that have a word beginning with each of `words`, best first. The default `limit` is 20. */
  async search(words: string, options: { limit?: number } = {}): Promise<readonly Hit[]> {
    return searchLedger(this.#handle.writer, { ...optionsOf("search", options), words }).catch(refuseRead);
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
}
