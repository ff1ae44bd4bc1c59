import { type Ledger, RelianceError } from "../../../index.js";
import { sameJson } from "../../../model/json.js";
import { Bridge, PositionTaken } from "./bridge.js";
import type { Delegation } from "./current.js";
import { type AdapterOptions, type RequestedCall, requireRun } from "./options.js";
import { giveBack, newPositions, type Positions } from "./positions.js";

/** One try at a piece of work, for a framework that keeps no position of its own and starts again from the top. */
export class Run {
  readonly bridge: Bridge;
  readonly #run: string;
  readonly #positions = new Map<string, Positions>();
  readonly #running = new Set<RequestedCall & { readonly outcome: Promise<unknown>; readonly turn: number }>();
  #seen: number;
  #turn = 0;

  constructor(ledger: Ledger, options: AdapterOptions) {
    this.#run = requireRun(options);
    this.bridge = new Bridge(ledger, options);
    this.#seen = ledger.seq;
  }

  /** The text for the next model call. The calls that come of it are judged against what it shows. */
  async brief(): Promise<string> {
    const { text, seq } = await this.bridge.brief();
    this.#seen = seq;
    this.#turn++;
    return text;
  }

  async call({ name, input }: RequestedCall, execute: (input: unknown) => unknown): Promise<unknown> {
    const call = { name, input, run: this.#run, seen: this.#seen };
    if (!this.bridge.isEffect(name)) return this.bridge.observe(call, () => execute(input));
    // The framework stopped waiting for a call, as on a timeout, and the model is trying it again.
    const earlier = [...this.#running].filter((each) => each.turn < this.#turn && each.name === name);
    const same = earlier.find((each) => sameJson(each.input, input));
    if (same) return same.outcome;
    if (earlier.length > 0)
      throw new RelianceError("in-doubt", `${name} was not run: an earlier call is still running.`);
    const positions = this.#positions.get(name) ?? newPositions();
    this.#positions.set(name, positions);
    const position = this.bridge.place(call, positions);
    const running = { name, input, turn: this.#turn, outcome: this.bridge.perform(call, position, execute) };
    this.#running.add(running);
    try {
      const output = await running.outcome;
      // The model may not have had this outcome, and may yet ask for it again.
      if (running.turn < this.#turn) positions.told.push(position);
      return output;
    } catch (error) {
      if (!(error instanceof PositionTaken)) giveBack(positions, position);
      throw error;
    } finally {
      this.#running.delete(running);
    }
  }

  delegate(name: string, delegation: Delegation): Promise<string> {
    return this.bridge.delegate({ name, run: this.#run, seen: this.#seen }, delegation);
  }
}
