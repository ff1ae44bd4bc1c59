import type { Clock } from "../platform/clock.js";

const SLICE_MS = 10;

/** Runs tasks one at a time, in the order given. */
export class Queue {
  #tail: Promise<unknown> = Promise.resolve();
  #waiting = 0;
  #restedAt: number;
  readonly #clock: Clock;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#restedAt = clock.now();
  }

  get isIdle(): boolean {
    return this.#waiting === 0;
  }

  run<T>(task: () => T | Promise<T>): Promise<T> {
    this.#waiting++;
    const result = this.#tail.then(task);
    const next = (): Promise<void> | undefined => {
      this.#waiting--;
      return Math.abs(this.#clock.now() - this.#restedAt) > SLICE_MS ? this.#rest() : undefined;
    };
    this.#tail = result.then(next, next);
    return result;
  }

  /** SQLite never awaits, so a loop of writes would otherwise starve timers, and with them the leases. */
  async #rest(): Promise<void> {
    await new Promise<void>((resolve) => this.#clock.after(0, resolve));
    this.#restedAt = this.#clock.now();
  }
}
