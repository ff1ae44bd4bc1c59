import { randomUUID } from "node:crypto";
import { closed, Interrupted, Replaced } from "../history/faults.js";
import { type Position, positionOf } from "../history/position.js";
import type { History, Pending, Scrub, Store, WriteTurn } from "../history/store.js";
import type { Actor } from "../model/authority.js";
import { getOrMake } from "../model/collections.js";
import { NOTHING_WRITTEN, RelianceError } from "../model/errors.js";
import { FORMAT, subjectOf, type Transaction } from "../model/events.js";
import type { Repair } from "../model/repair.js";
import type { Clock } from "../platform/clock.js";
import type { Tracing } from "../platform/tracing.js";
import { follow, redo } from "../rules/evolve/evolve.js";
import { type AsOf, type Plan, preview, tryPlan } from "../rules/trial.js";
import type { Draft } from "../state/draft.js";
import type { View } from "../state/view.js";
import { type Listener, Listeners } from "./listeners.js";
import { asDamage, type Loaded } from "./load.js";
import { Outage } from "./outage.js";
import { Queue } from "./queue.js";
import { Saver } from "./saver.js";
import { traceChange } from "./trace.js";

export interface Written<Value> {
  readonly repair: Repair;
  readonly value: Value;
}

interface CommitOptions {
  readonly seen?: number;
  readonly read?: ReadonlyMap<string, number>;
  /** Nobody is waiting for this write, so nobody has seen what it caught up with. */
  readonly background?: boolean;
  readonly scrub?: Scrub;
}

const IDLE_MS = 1000;

/** Keeps one view in step with one store. Every handle of an open ledger shares it. */
export class Writer {
  readonly view: View;
  /** The history that the view follows. Reading it throws once the store has another. */
  readonly store: History;
  /** Whatever history the store has now, even if the view follows another. */
  readonly storeAsItIs: History;
  readonly clock: Clock;
  readonly tracing: Tracing;
  /** The position that the opening, the last finished write or `sync` reached. */
  seen: number;
  /** The ids of the steps that other writers have run, and the items that they have put, since a sweep last covered them. */
  readonly madeByOthers = new Set<string>();
  /** By id, the position of each put that other writers have made since the opening or the last `sync`, until it holds one back. */
  readonly putByOthers = new Map<string, number>();
  readonly #versionsRead = new Map<string, Map<string, number>>();
  readonly #store: Store;
  #position: Position;
  readonly #queue: Queue;
  readonly #outage: Outage;
  readonly #listeners = new Listeners(() =>
    this.#store.watch({ position: () => this.#position, wake: () => this.#wake() }),
  );
  #closing?: Promise<void>;
  #isWaking = false;
  #hasWarned = false;
  #caughtUpAt: number;
  /** The store's clock less ours, as of the last write. */
  #skewMs = 0;
  readonly #saver: Saver;
  #isTrusted = true;

  constructor(store: Store, clock: Clock, tracing: Tracing, { view, position, replayed }: Loaded) {
    this.#store = this.storeAsItIs = store;
    this.#position = position;
    this.store = { ...store, read: (range) => store.read({ ...range, known: this.#position }) };
    this.clock = clock;
    this.tracing = tracing;
    this.view = view;
    view.now = () => clock.now() + this.#skewMs;
    this.seen = view.seq;
    this.#saver = new Saver(view, this.store, replayed);
    this.#outage = new Outage(clock);
    this.#queue = new Queue(clock);
    this.#caughtUpAt = clock.now();
  }

  /** The last transaction that the view has taken in. */
  get position(): Position {
    return this.#position;
  }

  /** The version of each item that an actor last read here. One that it has written since needs no entry. */
  versionsReadBy({ name, authority }: Actor): Map<string, number> {
    return getOrMake(this.#versionsRead, `${authority} ${name}`, () => new Map());
  }

  write<Value>(actor: Actor, plan: Plan<Value>, options: CommitOptions = {}): Promise<Written<Value>> {
    const { seen = this.seen } = options;
    const turn = this.#inTurn((calledAtMs) => this.#commit(actor, plan, seen, options, calledAtMs));
    if (!this.tracing.isOn) return turn;
    // Out here the active span is the caller's, whoever's turn came before.
    return turn.then((written) => {
      traceChange(this.tracing, this.view, written.repair);
      return written;
    });
  }

  /** What `write` would return on the view as it is, by the store's clock, with nothing kept. */
  preview(actor: Actor, plan: Plan, asOf: AsOf = { seen: this.seen }): Repair {
    return preview(this.view, { actor, ...asOf, nowMs: this.view.now() }, plan);
  }

  /** Takes in what others wrote. */
  catchUp(): Promise<void> {
    return this.#inTurn((calledAtMs) => this.#read(calledAtMs));
  }

  /** Catches up, and keeps the view as it is until `task` ends. */
  atRest<T>(task: () => Promise<T>): Promise<T> {
    return this.#inTurn((calledAtMs) => this.#read(calledAtMs).then(task));
  }

  /** Keeps a view that was found to be wrong out of every later snapshot. */
  distrustView(): void {
    this.#isTrusted = false;
  }

  /** Whether the view may stand in for history. */
  get isTrusted(): boolean {
    return this.#isTrusted && !this.view.records.damage;
  }

  subscribe(listener: Listener): () => void {
    this.checkOpen();
    return this.#listeners.add(listener);
  }

  checkOpen(): void {
    if (this.#closing) throw closed();
  }

  /** Writes that are already queued still happen. */
  close(): Promise<void> {
    this.#closing ??= this.#queue.run(async () => {
      this.#listeners.clear();
      await this.#saver.finish(this.#outage.isOn || !this.#isTrusted ? undefined : this.#position);
      await this.#store.close();
    });
    return this.#closing;
  }

  async #inTurn<T>(task: (calledAtMs: number) => Promise<T>): Promise<T> {
    this.checkOpen();
    const calledAtMs = this.clock.now();
    try {
      return await this.#queue.run(() => task(calledAtMs));
    } finally {
      this.#listeners.deliver();
    }
  }

  async #commit<Value>(
    actor: Actor,
    plan: Plan<Value>,
    seen: number,
    { read, scrub, background }: CommitOptions,
    calledAtMs: number,
  ): Promise<Written<Value>> {
    const { view } = this;
    /** Every try, by its id: a commit whose reply was lost comes back among the news. */
    const tries = new Map<string, Written<Value>>();
    let landed: Written<Value> | undefined;
    let last: { written: Written<Value>; draft: Draft; transaction?: Transaction } | undefined;

    const take = (news: Iterable<Transaction>): void => {
      for (const transaction of news) {
        this.#follow(transaction);
        landed ??= tries.get(transaction.id);
      }
    };
    const decide = (nowMs: number): Pending | undefined => {
      this.#checkSound();
      this.#skewMs = nowMs - this.clock.now();
      if (landed) return undefined;
      const { putByOthers } = this;
      const { draft, events, repair, value } = tryPlan(view, { actor, seen, read, putByOthers, nowMs }, plan);
      last = { written: { repair, value }, draft };
      if (events.length === 0) return undefined;
      const { time, seq } = draft.stamp;
      const transaction = { format: FORMAT, id: randomUUID(), actor, time, seq, events };
      last.transaction = transaction;
      tries.set(transaction.id, last.written);
      return { transaction, scrub, withdraw: () => draft.undo() };
    };
    const turn: WriteTurn = { position: () => this.#position, take, decide };
    try {
      // After a pause there may be much to read, and others should not wait for that.
      if (this.clock.now() - this.#caughtUpAt > IDLE_MS) await this.#read(calledAtMs);
      await this.#outage.outlast(() => this.#store.write(turn), calledAtMs);
    } catch (error) {
      if (!(error instanceof Interrupted)) throw error;
      const outcome = tries.size > 0 ? "The write may have happened: `sync` will show." : NOTHING_WRITTEN;
      if (!landed) throw new RelianceError("storage", error.problem, { outcome, cause: error });
    }
    this.#caughtUpAt = this.clock.now();

    const { written, draft, transaction } = last as NonNullable<typeof last>;
    if (transaction && !landed) {
      if (view.seq < transaction.seq) redo(view, transaction);
      else draft.keep(transaction);
      this.#note(transaction, written.repair);
      // Whoever puts that again has had time to read their input anew.
      for (const event of transaction.events)
        if (event.type === "proposed" && event.held) this.putByOthers.delete(Object(event.commands[0]).id);
    }
    if (!background) this.#noteSeen(actor, (landed ?? written).repair);
    if (this.#isTrusted && this.#saver.isDue()) void this.#queue.run(() => this.#saver.advance(this.#position));
    return landed ?? written;
  }

  #read(calledAtMs?: number): Promise<void> {
    return this.#outage.outlast(async () => {
      this.#checkSound();
      for await (const transaction of this.store.read({ after: this.view.seq })) this.#follow(transaction);
      this.#caughtUpAt = this.clock.now();
    }, calledAtMs);
  }

  #checkSound(): void {
    if (this.view.records.damage) throw this.view.records.damage;
  }

  #follow(transaction: Transaction): void {
    this.#checkSound();
    try {
      // A `Repair` is worked out only for a listener.
      const repair = this.#listeners.isEmpty ? void redo(this.view, transaction) : follow(this.view, transaction);
      this.#note(transaction, repair);
    } catch (error) {
      throw asDamage(this.view, error);
    }
    for (const event of transaction.events) {
      const isPut = (event.type === "recorded" || event.type === "revised") && event.put;
      if (isPut) this.putByOthers.set(event.id, transaction.seq);
      if (isPut || (event.type === "leased" && event.step)) this.madeByOthers.add(subjectOf(event));
    }
  }

  #noteSeen(actor: Actor, { changed, seq }: Repair): void {
    const { view } = this;
    this.seen = view.seq;
    const read = this.#versionsRead.size > 0 ? this.versionsReadBy(actor) : undefined;
    for (const { id } of read?.size ? changed : []) {
      if (read?.has(id) && view.records.get(view.node(id)).stamp.seq === seq) read.delete(id);
    }
  }

  #note(transaction: Transaction, repair?: Repair): void {
    this.#position = positionOf(transaction);
    this.#saver.note(transaction.events.length);
    if (repair) this.#listeners.hold(repair);
  }

  #wake(): void {
    if (this.#isWaking) return;
    this.#isWaking = true;
    // Trouble shows at the next write or `sync`, where someone can catch it. A store that comes back wakes us again.
    this.#inTurn(() => {
      this.#isWaking = false;
      return this.#read();
    }).catch((error) => {
      // One that only listens would otherwise take the quiet for good news.
      if (!(error instanceof Replaced) || this.#hasWarned) return;
      this.#hasWarned = true;
      process.emitWarning(`A ledger's listeners will hear no more. ${error.message}`);
    });
  }
}
