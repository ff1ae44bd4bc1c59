import { NotPerformed } from "../../src/core/model/errors.js";

/**
 * The outside world, which counts what it does. A request is on its way once sent, and may arrive long after
 * its sender has died or been overtaken. There are four services, one for each of the design's conditions:
 *
 * - `keyed` honours the key, so its effects are `idempotent`.
 * - `fenced` can be asked. Being asked shuts out every lower fence, which lets it say "not done" for good.
 * - `askable` can say "done", but never "not done".
 * - `plain` does whatever arrives.
 */
export class World {
  /** By effect id: the receipts of each time that it was really done. */
  performed = new Map();
  #byKey = new Map();
  #fences = new Map();
  #count = 0;

  constructor(simulation) {
    this.simulation = simulation;
  }

  /** The functions of an effect on one of the services, as `process` would call them. */
  client(process, service) {
    const run = async (attempt) => {
      this.simulation.checkIntent(attempt.id, attempt.fence);
      const reply = await this.#call(process, "a request", () => this.#receive(service, attempt));
      if (reply === "refused") throw new NotPerformed("Refused.");
      process.receipts.set(attempt.id, reply);
      return reply;
    };
    const reconcile = (attempt) => this.#call(process, "a question", () => this.#answer(service, attempt));
    const isAskable = service === "fenced" || service === "askable";
    return { run, idempotent: service === "keyed", ...(isAskable && { reconcile }) };
  }

  async #call(process, what, handle) {
    const { time, random, faults } = this.simulation;
    const delayOf = (leg) => {
      if (!random.chance(faults.late)) return random.between(1, 10);
      this.simulation.note(`late ${leg} ${what}`, process.name);
      return random.between(100, 1200);
    };
    await process.boundary(`before ${what}`);
    const handled = time.sleep(delayOf("arrival of")).then(handle);
    const isCut = random.chance(faults.late);
    // The caller may give up while its request is still on the way.
    if (!isCut) await handled.then(() => time.sleep(delayOf("reply to")));
    await process.boundary(`after ${what}`);
    if (isCut) throw new Error("Timed out.");
    return handled;
  }

  #receive(service, { id, key, fence, input }) {
    const { random, faults } = this.simulation;
    if (random.chance(faults.refusal)) return "refused";
    if (service === "keyed" && this.#byKey.has(key)) {
      this.simulation.note("repeat turned away by its key", id);
      return this.#byKey.get(key);
    }
    if (service === "fenced" && fence < this.#fences.get(key)) {
      this.simulation.note("request turned away by its fence", id);
      return "refused";
    }
    const receipt = { number: ++this.#count, input };
    this.#byKey.set(key, receipt);
    this.performed.set(id, [...(this.performed.get(id) ?? []), receipt]);
    this.simulation.note("performed", id);
    return receipt;
  }

  #answer(service, { key, fence }) {
    if (this.#byKey.has(key)) return { done: true, result: this.#byKey.get(key) };
    if (service !== "fenced") return undefined;
    this.#fences.set(key, Math.max(fence, this.#fences.get(key) ?? 0));
    return { done: false };
  }
}
