import { isDeepStrictEqual as equal } from "node:util";
import { COMMANDS, selectAgain, type Transaction } from "./commands.js";
import { evaluate } from "./levels.js";
import { pinnedIn, supportsFirst } from "./order.js";
import { difference } from "./repair.js";
import { type Marks, noteArrivals, review } from "./review.js";
import { breaches } from "./selections.js";
import { copy, find, present, rank, type State, UnknownItem } from "./state.js";

/** Does one part of a transaction, and notes the items that it changed. */
function run(tx: Transaction, change: () => void): void {
  const before = copy(tx.state);
  try {
    change();
  } catch (error) {
    if (!(error instanceof UnknownItem)) throw error;
    tx.faults.add("unknown-item");
  }
  for (const [id, entry] of tx.state) if (!equal(entry, before.get(id))) tx.touched.add(id);
}

function checkPins({ state, faults, contradicted }: Transaction): void {
  for (const id of contradicted) {
    if (!state.has(id)) faults.add("unknown-item");
    else if (find(state, id).kind === "effect") faults.add("invalid");
  }
  for (const pin of [...state.values()].flatMap((entry) => entry.supports.flatMap(({ pins }) => pins))) {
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
  past: State[] = [this.state];
  marks: Marks = { arrivals: new Map(), checks: new Map() };

  /** The `Repair`, or the codes of the faults, any of which may be reported. */
  apply({ commands, actor, seen: given }) {
    const { past, seq } = this;
    const [named, touched, selecting, successors, faults] = Array.from({ length: 5 }, () => new Set<string>());
    const sets = { marks: structuredClone(this.marks), named, touched, selecting, successors, faults };
    const tx = { state: copy(this.state), past, actor, seq: seq + 1, seen: given ?? seq, contradicted: [], ...sets };
    for (const command of commands) {
      if (command.authority && rank(command.authority) > rank(actor.authority)) faults.add("authority");
      if (this.state.get(command.id)?.seq > command.ifSeq) faults.add("conflict");
      if (command.op === "confirm" && this.state.get(command.id)?.seq > given) faults.add("conflict");
      named.add(command.id);
      run(tx, () => COMMANDS[command.op](tx, command));
    }
    if (commands.length > 1) for (const id of selecting) run(tx, () => selectAgain(tx, id));
    checkPins(tx);
    if (faults.size === 0) checkReaffirmed(tx, commands);
    if (faults.size > 0) return { faults: [...faults] };

    noteArrivals(tx);
    const lists = difference(this.state, tx);
    if (!equal([tx.state, tx.marks], [this.state, this.marks])) {
      for (const id of touched) find(tx.state, id).seq = tx.seq;
      past.push(tx.state);
      Object.assign(this, { state: tx.state, seq: tx.seq, marks: tx.marks });
    }
    return { repair: { seq: this.seq, ...lists } };
  }

  items() {
    const standings = evaluate(this.state);
    return [...this.state.values()].map((entry) => {
      const { id, kind, authority, versions } = entry;
      const pins = entry.supports.map((set) => set.pins);
      const supports = equal(pins, [[]]) ? [] : pins;
      const { text, data, force } = present(entry);
      const { status, stale } = standings.get(id);
      return { id, kind, version: versions.length, text, data, force, authority, supports, status, stale };
    });
  }

  review() {
    return review(this.past, this.marks);
  }

  agenda() {
    const reopened = this.items().flatMap(({ id, status }) => (status === "reopened" ? [id] : []));
    const { state } = this;
    // What a selection has yet to take in will be a support, and comes first like one.
    const newcomers = (entry) => entry.supports.flatMap((set) => breaches(state, entry, set).map(({ id }) => id));
    const members = (id: string) => [...pinnedIn(state)(id), ...newcomers(find(state, id))];
    return supportsFirst(state, reopened, members).map((step) => ({
      ...step,
      needs: find(this.state, step.id).authority,
    }));
  }
}
