import { messageOf } from "../model/errors.js";
import type { Repair } from "../model/repair.js";

export type Listener = (repair: Repair) => unknown;

/** Holds repairs back until the store's lock is free, and watches the store only while someone listens. */
export class Listeners {
  readonly #listeners = new Set<{ readonly listener: Listener }>();
  readonly #watch: () => () => void;
  #unwatch?: () => void;
  #held: Repair[] = [];

  constructor(watch: () => () => void) {
    this.#watch = watch;
  }

  get isEmpty(): boolean {
    return this.#listeners.size === 0;
  }

  add(listener: Listener): () => void {
    const entry = { listener };
    this.#listeners.add(entry);
    this.#unwatch ??= this.#watch();
    return () => {
      this.#listeners.delete(entry);
      if (this.isEmpty) this.clear();
    };
  }

  clear(): void {
    this.#listeners.clear();
    this.#unwatch?.();
    this.#unwatch = undefined;
  }

  hold(repair: Repair): void {
    if (!this.isEmpty) this.#held.push(repair);
  }

  deliver(): void {
    if (this.#held.length === 0) return;
    for (const repair of this.#held.splice(0)) for (const { listener } of this.#listeners) void tell(listener, repair);
  }
}

/** The write is durable whatever a listener makes of it. */
async function tell(listener: Listener, repair: Repair): Promise<void> {
  try {
    await listener(repair);
  } catch (error) {
    process.emitWarning(`A ledger's listener threw: ${messageOf(error)}`);
  }
}
