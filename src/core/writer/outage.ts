import { Interrupted } from "../history/faults.js";
import { backOff, type Clock } from "../platform/clock.js";

const RECONNECT_MS = 60_000;

/** Outlasts a store that has been cut off, for a while. Calls that queue behind each other share that wait. */
export class Outage {
  readonly #clock: Clock;
  #current?: { readonly sinceMs: number; readonly error: Interrupted };

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Whether the last word from the store was an interruption. */
  get isOn(): boolean {
    return this.#current !== undefined;
  }

  /** Tries until the store answers, or has been away for a minute of the caller's wait. With no caller, it tries once. */
  async outlast(task: () => Promise<void>, calledAtMs?: number): Promise<void> {
    for (let tries = 0; ; tries++) {
      const outage = this.#current;
      const waitedMs = outage ? this.#clock.now() - Math.max(outage.sinceMs, calledAtMs ?? Infinity) : 0;
      if (waitedMs >= RECONNECT_MS) throw outage?.error;
      try {
        await task();
        this.#current = undefined;
        return;
      } catch (error) {
        this.#current = undefined;
        if (!(error instanceof Interrupted)) throw error;
        this.#current = { sinceMs: outage?.sinceMs ?? this.#clock.now() - error.silentMs, error };
        if (calledAtMs === undefined) throw error;
      }
      await backOff(this.#clock, tries, 500);
    }
  }
}
