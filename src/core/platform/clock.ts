import * as timers from "node:timers";

// Taken once, so that a host's fake timers do not stop the queue of writes.
const { setImmediate, clearImmediate } = timers;

/** Time, as the library uses it, so that a simulator can stand in. */
export interface Clock {
  now(): number;
  /** Calls `task` once, unless the returned function is called first. */
  after(delayMs: number, task: () => void): () => void;
}

export const SYSTEM_CLOCK: Clock = {
  now: () => Date.now(),
  after(delayMs, task) {
    if (delayMs === 0) {
      const turn = setImmediate(task);
      return () => clearImmediate(turn);
    }
    const timer = setTimeout(task, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Waits longer with each try, up to `mostMs`. */
export function backOff(clock: Clock, tries: number, mostMs: number): Promise<void> {
  return new Promise((resolve) => clock.after(Math.min(2 ** tries, mostMs), resolve));
}
