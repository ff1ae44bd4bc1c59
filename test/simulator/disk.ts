/** Longer than the library keeps trying. */
const LONG_MS = 20_000;

/** The store's disk. It fills up for a moment, or for long enough that only what is small can be written. */
export class Disk {
  hasBeenLongFull = false;
  #fullUntil = 0;
  #tightUntil = 0;

  constructor(simulation) {
    this.simulation = simulation;
  }

  refuses({ events }) {
    const { time, random, faults } = this.simulation;
    const hasResult = events.some(({ result }) => result !== undefined);
    if (time.now >= this.#fullUntil && random.chance(faults.fullDisk)) {
      this.#fullUntil = time.now + random.between(1, 400);
    }
    if (hasResult && !this.hasBeenLongFull && random.chance(faults.fullDisk / 4)) {
      this.hasBeenLongFull = true;
      this.#tightUntil = time.now + LONG_MS;
    }
    const isRefused = time.now < this.#fullUntil || (hasResult && time.now < this.#tightUntil);
    if (isRefused) this.simulation.note(hasResult ? "no room for a receipt" : "no room for a write");
    return isRefused;
  }

  clear() {
    this.#fullUntil = 0;
    this.#tightUntil = 0;
  }
}
