import { isDeepStrictEqual as equal } from "node:util";
import { COMMANDS, type Transaction } from "./commands.js";
import { evaluate } from "./levels.js";
import { supportsFirst } from "./order.js";
import { difference } from "./repair.js";
import { find, present, Refusal, rank, type State } from "./state.js";

/** A ledger that copies its whole state for each transaction, and works everything out again for each answer. */
export class Oracle {
  state: State = new Map();
  seq = 0;

  /** The `Repair`, or the codes of the faults, any of which may be reported. */
  apply(commands, actor, seen = this.seq) {
    const tx: Transaction = { state: structuredClone(this.state), actor, seq: this.seq + 1, seen, named: new Set() };
    const faults = new Set<string>();
    for (const command of commands) {
      if (command.authority && rank(command.authority) > rank(actor.authority)) faults.add("authority");
      if (this.state.get(command.id)?.seq > command.ifSeq) faults.add("conflict");
      tx.named.add(command.id);
      try {
        COMMANDS[command.op](tx, command);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        faults.add(error.code);
      }
    }
    for (const pin of [...tx.state.values()].flatMap((entry) => entry.supports.flat())) {
      if (!tx.state.has(pin.id)) faults.add("unknown-item");
      else if (pin.version > find(tx.state, pin.id).versions.length) faults.add("invalid");
    }
    if (faults.size > 0) return { faults };

    const standings = evaluate(tx.state);
    const reaffirmed = commands.filter(({ op }) => op === "reaffirm");
    if (reaffirmed.some(({ id }) => standings.get(id).status === "reopened"))
      return { faults: new Set(["unsupported"]) };

    const lists = difference(this.state, tx.state, tx.named);
    const altered = [...tx.state.values()].filter((entry) => !equal(entry, this.state.get(entry.id)));
    for (const entry of altered) entry.seq = tx.seq;
    if (altered.length > 0) this.seq = tx.seq;
    this.state = tx.state;
    return { repair: { seq: this.seq, ...lists } };
  }

  items() {
    const standings = evaluate(this.state);
    return [...this.state.values()].map((entry) => {
      const { id, kind, authority, supports, versions } = entry;
      const { text, data, force } = present(entry);
      const { status, stale } = standings.get(id);
      return { id, kind, version: versions.length, text, data, force, authority, supports, status, stale };
    });
  }

  agenda() {
    const reopened = this.items().flatMap(({ id, status }) => (status === "reopened" ? [id] : []));
    return supportsFirst(this.state, reopened).map((step) => ({ ...step, needs: find(this.state, step.id).authority }));
  }
}
