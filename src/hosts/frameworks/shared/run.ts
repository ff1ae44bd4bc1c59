import type { Hearing, Judge } from "../../../agent/judge/judge.js";
import { messageOf } from "../../../core/model/errors.js";
import { sameJson } from "../../../core/model/json.js";
import { type Ledger, RelianceError } from "../../../index.js";
import { Bridge, type ChatTool } from "./bridge.js";
import type { Delegation } from "./current.js";
import { type AdapterOptions, type RequestedCall, requireRun } from "./options.js";
import { PositionTaken, plain, Reported, repeatedInReply } from "./outputs.js";
import { giveBack, newPositions, type Positions } from "./positions.js";
import {
  type Asked,
  askedName,
  type HeldCall,
  heldIn,
  type Incoming,
  type Placed,
  placedName,
  positionsPast,
  type Reply,
} from "./request.js";

/** A call, with the framework's id for it, and something that tells the model's reply from its others. */
export interface IdentifiedCall extends RequestedCall {
  readonly callId?: string;
  readonly reply?: unknown;
}

interface Begun extends IdentifiedCall {
  readonly outcome: Promise<unknown>;
  readonly turn: number;
}

/** One request's part in a piece of work, for a framework that keeps no position of its own. */
export class Run {
  readonly bridge: Bridge;
  readonly #ledger: Ledger;
  readonly #named?: string;
  #run?: string;
  #positions = new Map<string, Positions>();
  /** The calls of effects that the request held, and those made since. */
  #calls: HeldCall[] = [];
  #begun: Begun[] = [];
  readonly #running = new Set<Begun>();
  /** By bookmark, the calls of the latest reply that have not begun. */
  readonly #asked = new Map<string, HeldCall>();
  #meeting?: Promise<void>;
  #hearing?: Hearing;
  /** The handoffs that last until the turn ends. */
  readonly #handoffs: string[] = [];
  #seen: number;
  #turn = 0;

  constructor(ledger: Ledger, options: AdapterOptions) {
    this.#named = requireRun(options);
    this.bridge = new Bridge(ledger, options);
    this.#ledger = this.bridge.ledger;
    this.#seen = ledger.seq;
    this.#hearing = this.bridge.hearing();
  }

  /** Makes the agent's own model the judge, unless the options say otherwise. */
  judgeBy(own: Judge): void {
    this.#hearing ??= this.bridge.hearing(own);
  }

  /** Whether the model has been called. Until then a tool runs only because an earlier request asked for it. */
  get #hasBegun(): boolean {
    return this.#turn > 0;
  }

  /** Hears a request's messages, and goes on past the calls that they hold. Any other call is a retry. */
  async meet(messages: readonly Incoming[]): Promise<void> {
    const turn = await this.bridge.hear(messages, this.#named, this.#hearing);
    this.#enter(this.#named ?? turn, heldIn(messages));
  }

  /** The text for the next model call. The calls that come of it are judged against what it shows. */
  async brief(): Promise<string> {
    const { text, seq } = await this.bridge.brief(this.#named);
    this.#seen = seq;
    this.#turn++;
    this.#begun = [];
    this.#asked.clear();
    this.#run ??= this.#named;
    return text;
  }

  /** Records what the model said to the latest brief. */
  async replied(reply: Reply): Promise<void> {
    await this.bridge.replied({ run: this.#name(), seen: this.#seen, hearing: this.#hearing }, reply);
    if (!reply.hasCalls) await this.bridge.noteReturned(this.#handoffs.splice(0));
  }

  /** Keeps what the model had been shown when it asked for a call, since an approval may delay that until a later request. */
  async ask(call: IdentifiedCall): Promise<void> {
    if (!this.#hasBegun || !this.bridge.isEffect(call.name)) return;
    this.#asked.set(this.#askedName(call), { name: call.name, callId: call.callId ?? "" });
    const value: Asked = { run: this.#name(), seen: this.#seen };
    await this.#ledger.apply([{ op: "bookmark", name: this.#askedName(call), value }]);
  }

  /** For a framework that shows no messages when it resumes: keeps, with each call that waits, all the calls so far. */
  async pause(): Promise<void> {
    if (this.#asked.size === 0) return;
    const calls = [...this.#calls, ...this.#asked.values()];
    const value: Asked = {
      run: this.#name(),
      seen: this.#seen,
      calls: calls.map(({ name, callId }) => ({ name, callId })),
    };
    await this.#ledger.apply([...this.#asked.keys()].map((name) => ({ op: "bookmark", name, value })));
  }

  /** `messages` are those of the request, where the framework gives them to a tool. */
  async call(
    requested: IdentifiedCall,
    execute: (input: unknown) => unknown,
    messages?: () => Incoming[],
  ): Promise<unknown> {
    const { name, input, callId = "", reply } = requested;
    if (!this.#hasBegun && messages) this.#meeting ??= this.meet(messages());
    await this.#meeting;
    if (!this.bridge.isEffect(name)) {
      return this.bridge.observe({ name, input, run: this.#name(), seen: this.#seen }, () => execute(input));
    }
    const asked = this.#asked.delete(this.#askedName(requested)) ? undefined : await this.#resume(requested);
    const call = { name, input, run: this.#name(), seen: asked?.seen ?? this.#seen, hearing: this.#hearing };
    const isSame = (each: Begun): boolean => each.name === name && sameJson(plain(each.input), plain(input));
    const twin = this.#begun.find((each) => isSame(each) && each.reply === reply && reply !== undefined);
    if (twin) throw repeatedInReply(name, await twin.outcome.then(plain, messageOf));
    // The framework stopped waiting for a call, as on a timeout, and the model is trying it again.
    const earlier = [...this.#running].filter((each) => each.turn < this.#turn && each.name === name);
    const same = earlier.find(isSame);
    if (same) return same.outcome;
    if (earlier.length > 0)
      throw new RelianceError("in-doubt", `${name} was not run: an earlier call is still running.`);

    const positions = this.#positions.get(name) ?? newPositions();
    this.#positions.set(name, positions);
    const mark = placedName(call.run, { name, callId }, this.#calls);
    this.#calls.push({ name, callId });
    const position = this.bridge.place(call, positions);
    const running = {
      ...requested,
      turn: this.#turn,
      outcome: this.bridge.perform({ ...call, mark }, position, execute),
    };
    this.#running.add(running);
    this.#begun.push(running);
    try {
      const output = await running.outcome;
      // The model may not have had this outcome, and may yet ask for it again.
      if (running.turn < this.#turn) positions.told.push(position);
      return output;
    } catch (error) {
      if (!(error instanceof PositionTaken)) giveBack(positions, position);
      if (error instanceof Reported) return error.output;
      throw error;
    } finally {
      this.#running.delete(running);
    }
  }

  use(tool: ChatTool, input: unknown): Promise<string> {
    return this.bridge.use(tool, { input, run: this.#name(), seen: this.#seen, hearing: this.#hearing });
  }

  async delegate(name: string, delegation: Delegation): Promise<string> {
    const { id, prompt } = await this.bridge.delegate({ name, run: this.#name(), seen: this.#seen }, delegation);
    this.#handoffs.push(id);
    return prompt;
  }

  #name(): string {
    return this.#run ?? this.#named ?? this.bridge.latestTurn();
  }

  #askedName({ name, callId, input }: IdentifiedCall): string {
    return askedName([this.bridge.conversation ?? null, name, callId ?? "", plain(input)]);
  }

  #enter(run: string, held: readonly HeldCall[]): void {
    if (run === this.#run) return;
    this.#run = run;
    this.#calls = held.filter(({ name }) => this.bridge.isEffect(name));
    this.#positions = positionsPast(this.#ledger, run, this.#calls);
  }

  /** What is known of a call that an earlier reply asked for. */
  async #resume(call: IdentifiedCall): Promise<Asked | undefined> {
    await this.#ledger.sync();
    const asked = call.callId ? (this.#ledger.bookmark(this.#askedName(call)) as Asked | undefined) : undefined;
    if (!asked?.calls || asked.run !== (this.#named ?? asked.run)) return asked;
    // The request may be a retry, so the call itself is never among those that are past.
    const own = asked.calls.findLastIndex(({ name, callId }) => name === call.name && callId === call.callId);
    this.#enter(asked.run, asked.calls);
    const earlier = asked.calls.slice(0, own);
    const placed = this.#ledger.bookmark(placedName(asked.run, asked.calls[own], earlier)) as Placed | undefined;
    if (placed) giveBack(this.#positions.get(call.name) as Positions, placed.position);
    const at = this.#calls.findLastIndex(({ name, callId }) => name === call.name && callId === call.callId);
    if (at >= 0) this.#calls.splice(at, 1);
    return asked;
  }
}
