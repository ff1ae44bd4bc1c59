import assert from "node:assert/strict";

/** The leases, as a reader of the log who knows nothing of the library would keep them. */
export class Leases {
  #held = new Map();
  #failed = new Set();

  /** A lease changes hands only once it has lapsed, and only the worker that has a step's lease ends it. */
  follow({ actor, time, events }) {
    for (const { type, name, id, fence, untilMs, error, phase } of events) {
      const held = this.#held.get(name);
      const isOthers = held !== undefined && held.holder !== actor.name;
      if (type === "finished") {
        // Whoever finds that a failed step's stored result will do clears the failure, and takes no lease for that.
        const isClearing = this.#failed.has(name) && error === undefined && !(held?.untilMs > Date.parse(time));
        const isUnfunded = !held && error?.startsWith("The budget");
        assert.ok(isClearing || isUnfunded || (held && !isOthers), `an overtaken worker finished ${name}`);
        this.#failed[error === undefined ? "delete" : "add"](name);
      }
      if (type === "leased") {
        assert.ok(!isOthers || held.untilMs <= Date.parse(time), `two workers held ${name} at once`);
        this.#held.set(name, { holder: actor.name, fence, untilMs });
      }
      if (type === "settled" && phase === "failed") this.#failed.add(id);
      if (type === "shortened") held.untilMs = untilMs;
      if (type === "finished" || type === "released" || type === "settled") this.#held.delete(name ?? id);
    }
  }

  get(name) {
    return this.#held.get(name);
  }
}
