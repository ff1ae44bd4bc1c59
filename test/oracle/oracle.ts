import { isDeepStrictEqual as equal } from "node:util";
import { COMMANDS, type Transaction } from "./commands.js";
import { evaluate } from "./levels.js";
import { supportsFirst } from "./order.js";
import { difference } from "./repair.js";
import { copy, find, present, rank, type State, UnknownItem } from "./state.js";

/** Runs one command, and returns the items that it changed. */
function run(tx: Transaction, command) {
  const before = copy(tx.state);
  tx.named.add(command.id);
  try {
    COMMANDS[command.op](tx, command);
  } catch (error) {
    if (!(error instanceof UnknownItem)) throw error;
    tx.faults.add("unknown-item");
  }
  return [...tx.state.values()].filter((entry) => !equal(entry, before.get(entry.id)));
}

function checkPins({ state, faults }: Transaction): void {
  for (const pin of [...state.values()].flatMap((entry) => entry.supports.flat())) {
    if (!state.has(pin.id)) faults.add("unknown-item");
    else if (pin.version > find(state, pin.id).versions.length) faults.add("invalid");
  }
}

function checkReaffirmed({ state, faults }: Transaction, commands): void {
  const standings = evaluate(state);
  for (const { id } of commands.filter(({ op }) => op === "reaffirm")) {
    if (standings.get(id).status === "reopened" || standings.get(id).stale) faults.add("unsupported");
  }
}

/** A ledger that copies its whole state for each transaction, and works everything out again for each answer. */
export class Oracle {
  state: State = new Map();
  seq = 0;

  /** The `Repair`, or the codes of the faults, any of which may be reported. */
  apply({ commands, actor, seen = this.seq }) {
    const [named, successors, faults] = [new Set<string>(), new Set<string>(), new Set<string>()];
    const tx = { state: copy(this.state), actor, seq: this.seq + 1, seen, named, successors, faults };
    const touched = commands.flatMap((command) => {
      if (command.authority && rank(command.authority) > rank(actor.authority)) faults.add("authority");
      if (this.state.get(command.id)?.seq > command.ifSeq) faults.add("conflict");
      return run(tx, command);
    });
    checkPins(tx);
    if (faults.size === 0) checkReaffirmed(tx, commands);
    if (faults.size > 0) return { faults: [...faults] };

    const lists = difference(this.state, tx);
    if (!equal(tx.state, this.state)) {
      for (const entry of touched) entry.seq = tx.seq;
      Object.assign(this, { state: tx.state, seq: tx.seq });
    }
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
