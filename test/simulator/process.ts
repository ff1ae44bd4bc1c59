/** One life of one worker, and its `Clock`. Whatever it awaits is a timer here, so stopping those stops it. */
export class Process {
  isAlive = true;
  /** When it called `close`, if it has. */
  closingAt;
  /** What the world has told it, by effect. */
  receipts = new Map();
  #stalledUntil = 0;

  constructor(simulation, name, onDeath = () => {}) {
    Object.assign(this, { simulation, name, onDeath });
  }

  now() {
    return this.simulation.wallClock();
  }

  after(delayMs, task) {
    const { time } = this.simulation;
    const fire = () => {
      if (!this.isAlive) return;
      if (time.now < this.#stalledUntil) cancel = time.at(this.#stalledUntil, fire);
      else task();
    };
    let cancel = time.at(time.now + delayMs, fire);
    return () => cancel();
  }

  sleep(delayMs) {
    return new Promise((resolve) => this.after(delayMs, resolve));
  }

  /** Synchronous work, during which none of its timers fires. */
  block(delayMs) {
    this.#stalledUntil = Math.max(this.#stalledUntil, this.simulation.time.now + delayMs);
    return this.sleep(0);
  }

  /** A place where the process may be killed, or frozen for longer than its leases. Then a moment passes. */
  boundary(place) {
    const { simulation } = this;
    const fate = this.isAlive && simulation.fateAt();
    if (fate) simulation.note(`${fate} ${place}`, this.name);
    if (fate === "stall") this.#stalledUntil = simulation.time.now + simulation.random.between(50, 900);
    if (fate === "crash") {
      this.isAlive = false;
      this.onDeath();
    }
    return this.sleep(simulation.random.between(0, 3));
  }
}
