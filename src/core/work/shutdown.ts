import { closed } from "../history/faults.js";

/** Lets `close` wait for the steps and effects that are under way, and start no others. */
export class Shutdown {
  #calls = 0;
  /** Calls whose functions have had their time, and are no longer waited for. */
  #overdue = 0;
  #drained?: Promise<void>;
  #onDrained?: () => void;
  readonly #listeners = new Set<() => void>();

  get isIdle(): boolean {
    return this.#calls <= this.#overdue;
  }

  /** Call this in the plan that would begin something, so that what was only queued is neither begun nor charged. */
  checkMayStart(): void {
    if (this.#drained) throw closed();
  }

  /** Counts a call as under way until it ends. */
  async track<T>(call: () => Promise<T>): Promise<T> {
    this.#calls++;
    try {
      return await call();
    } finally {
      this.#calls--;
      if (this.isIdle) this.#onDrained?.();
    }
  }

  /** Stops waiting for one call, until the returned function is called. */
  giveUpOne(): () => void {
    this.#overdue++;
    if (this.isIdle) this.#onDrained?.();
    return () => {
      this.#overdue--;
    };
  }

  /** Calls `listener` when closing begins, or now if it has, unless the returned function is called first. */
  onBegin(listener: () => void): () => void {
    if (this.#drained) listener();
    else this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves once there is nothing left to wait for. */
  begin(): Promise<void> {
    if (this.#drained) return this.#drained;
    this.#drained = new Promise((resolve) => {
      this.#onDrained = resolve;
      if (this.isIdle) resolve();
    });
    for (const listener of this.#listeners) listener();
    return this.#drained;
  }
}
