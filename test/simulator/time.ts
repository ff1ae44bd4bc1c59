/** Asked for in a promise's turn, the next tick comes when no other promise is waiting for one. */
const promisesSettled = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Virtual time. Nothing in a schedule waits for anything else, so its order comes from the seed alone. */
export class Time {
  now = 0;
  /** Latest first. Of timers that are due together, the one set first fires first. */
  #timers = [];

  at(dueMs, task) {
    const timer = { dueMs, task };
    this.#timers.splice(this.#timers.findLastIndex((other) => other.dueMs > dueMs) + 1, 0, timer);
    return () => {
      timer.task = undefined;
    };
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.at(this.now + delayMs, resolve));
  }

  /** Fires timers until none is left. */
  async run(limitMs) {
    await promisesSettled();
    for (let timer = this.#timers.pop(); timer; timer = this.#timers.pop()) {
      if (!timer.task) continue;
      if (timer.dueMs > limitMs) throw new Error("The schedule never ends.");
      this.now = timer.dueMs;
      timer.task();
      await promisesSettled();
    }
  }
}
