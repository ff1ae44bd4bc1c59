import { hasCode } from "../core/model/errors.js";
import { isWithdrawn } from "../core/model/item.js";
import { canonical } from "../core/model/json.js";
import { meets, type Scope, type ScopeInput } from "../core/model/scope.js";
import type { Item, Ledger, Member } from "../index.js";
import type { Action } from "./calls/action.js";
import { isHeardProposal } from "./corrections/commands.js";
import { versionAt } from "./cursor.js";
import type { Suggestion } from "./inference/infer.js";
import { keysSoughtBy } from "./inference/recall.js";
import { fieldsOf } from "./loose.js";
import { isHosted, isValue, lastNumber, type Names } from "./names.js";
import { Recorder, type StepRecord } from "./recorder.js";
import type { Ending } from "./transcript.js";

/** A call that is happening now. */
export interface LiveCall extends Action {
  readonly callId?: string;
  /** The position that the model had been shown when it asked. By default the present. */
  readonly seen?: number;
  /** Where the host logs the call. */
  readonly source?: string;
  /** The handoffs that the tool made. Its result is the receivers' answer. */
  readonly handoffs?: readonly Suggestion[];
}

export interface SessionOptions {
  readonly scope?: Scope;
  /** Items from before this position are not suggested as supports. By default it is that of the first prompt. */
  readonly since?: number;
}

// A call costs the same in any ledger, because it looks only this far back.
const RECENT_PROMPTS = 16;
const RECENT_ITEMS = 200;

/**
 * One agent's dealings with a ledger, as they happen. All that it knows is in the ledger, so a hook's process or a web
 * request can make one afresh. A live call and its result are one item.
 */
export class Session<SessionNames extends Names = Names> {
  /** Acts as `agent`. */
  readonly ledger: Ledger;
  readonly names: SessionNames;
  readonly #options: SessionOptions;

  constructor(ledger: Ledger, names: SessionNames, options: SessionOptions = {}) {
    this.ledger = ledger;
    this.names = names;
    this.#options = options;
  }

  /** The position at which the session began, or the present one if nothing has been said in it. */
  get start(): number {
    return this.#options.since ?? this.ledger.get(this.names.prompt(1))?.provenance.seq ?? this.ledger.seq;
  }

  get scope(): Scope | undefined {
    return this.#options.scope;
  }

  /** The items that have been recorded or revised in the session's time, or the latest so many of them. */
  recent(limit?: number): Item[] {
    return this.ledger
      .changesSince(this.start, { limit })
      .filter(({ what }) => what.includes("recorded") || what.includes("revised"))
      .map(({ id }) => this.ledger.get(id) as Item);
  }

  /** Whether an item is this session's own work. */
  owns({ id }: Item): boolean {
    return this.names.isOwn(id);
  }

  /** The rules that bind it. */
  rules(scope: ScopeInput | undefined = this.scope): Item[] {
    return this.ledger.items({ kind: "instruction", scope }).filter(({ status }) => !isWithdrawn(status));
  }

  get promptCount(): number {
    return lastNumber(this.ledger, (number) => this.names.prompt(number));
  }

  /** The user's messages, or the latest so many of them. */
  prompts(limit = Number.POSITIVE_INFINITY): Item[] {
    const count = this.promptCount;
    const skipped = Math.max(0, count - limit);
    return Array.from(
      { length: count - skipped },
      (_, at) => this.ledger.get(this.names.prompt(skipped + at + 1)) as Item,
    );
  }

  /** The work that may rest on some words of the user's, though no call on record shows it. */
  mayRestOn(_words: string): Item[] {
    return [];
  }

  /** Records what the user typed, through a handle with their authority, and gives its id. */
  async hear(user: Ledger, text: string, source?: string): Promise<string> {
    for (let number = this.promptCount + 1; ; number++) {
      const id = this.names.prompt(number);
      const item = new Recorder({ isLive: true }).message(id, { speaker: "user", text, source });
      try {
        await user.apply([{ ...item, scope: this.#options.scope }]);
        return id;
      } catch (error) {
        // A process running beside this one took the number.
        if (!hasCode(error, "exists")) throw error;
      }
    }
  }

  /** The item for a call, with what it seems to rely on. `also` adds items that are in view but may not be recent. */
  describe(id: string, call: LiveCall, also: readonly Item[] = []): StepRecord {
    const item = this.#recorderFor(call, also).call(id, { callId: id, source: call.source }, call);
    return this.#placed(item, call);
  }

  /** Records what a call that changes nothing returned. */
  async observe(id: string, call: LiveCall, ending: Ending): Promise<void> {
    const { ledger } = this;
    const known = ledger.get(id);
    // The tool has just said it again, whatever became of the reasons for asking the first time.
    if (known?.status === "reopened" && known.authority === "tool") {
      await ledger.revise(id, { reliesOn: call.handoffs ?? [], authority: "tool" });
    }
    if (!known) await ledger.apply([this.observation(id, call, ending)]);
  }

  protected observation(id: string, call: LiveCall, ending: Ending): StepRecord {
    const recorder = this.#recorderFor(call);
    const asked = recorder.call(id, { callId: id }, call);
    const { item } = recorder.result(id, { ...ending, callId: id, source: call.source });
    const data = { ...item.data, input: asked.input ?? asked.data.input };
    const placed = this.#placed({ ...item, data, reliesOn: asked.reliesOn }, call);
    return { ...placed, reliesOn: [...placed.reliesOn, ...(call.handoffs ?? [])] };
  }

  /** Whether an answer is kept in view only to stop what could have come from nowhere else. */
  protected isOutdated(_answer: Item): boolean {
    return false;
  }

  /** A member at the version that the model had, unless it names one. */
  pin(member: Member, { seen = this.ledger.seq }: Pick<LiveCall, "seen">): Exclude<Member, string> {
    const given = typeof member === "string" ? { id: member } : member;
    return { version: versionAt(this.ledger, given.id, seen) ?? 1, ...given };
  }

  #placed(item: StepRecord, call: LiveCall): StepRecord {
    const reliesOn = item.reliesOn.map((member) => ({ ...member, ...this.pin(member.id, call) }));
    return { ...item, reliesOn, scope: this.#options.scope };
  }

  #recorderFor(call: LiveCall, also: readonly Item[] = []): Recorder {
    const { ledger } = this;
    const { seen = ledger.seq } = call;
    const inView = [...this.rules(), ...this.prompts(RECENT_PROMPTS), ...this.recent(RECENT_ITEMS), ...also]
      .filter((item) => this.#isInView(item) && versionAt(ledger, item.id, seen) !== undefined)
      .sort((a, b) => a.provenance.seq - b.provenance.seq);
    const outdated = inView.filter((item) => isAnswer(item) && this.isOutdated(item));
    const current = new Set([...latestAnswers(inView), ...outdated]);
    const earlier = inView.filter((item) => current.has(item));
    return new Recorder({
      sought: keysSoughtBy([call]),
      earlier,
      outdated: outdated.map(({ id }) => id),
      isLive: true,
    });
  }

  #isInView(item: Item): boolean {
    const { id, kind, status, scope, data } = item;
    if (kind === "handoff" || isValue(id) || !meets(scope, this.#options.scope)) return false;
    // Work that follows the user's later words on a rule does not go by its old ones.
    if (kind === "instruction" && item.proposals?.some(isHeardProposal)) return false;
    const isSessions = isHosted(id) || kind === "effect" || fieldsOf(data).tool !== undefined;
    if (isSessions && !this.owns(item)) return false;
    // A result stays in the conversation when someone doubts it, so a call can still rest on it, and must be stopped.
    return status === "valid" || isAnswer(item);
  }
}

const isAnswer = ({ kind, data }: Item): boolean => kind === "observation" && fieldsOf(data).tool !== undefined;

/** Of the answers to one lookup, only the latest. */
function latestAnswers(items: readonly Item[]): Item[] {
  const keyOf = (item: Item): string =>
    isAnswer(item) ? canonical([fieldsOf(item.data).tool, fieldsOf(item.data).input]) : item.id;
  const latest = new Map(items.map((item) => [keyOf(item), item]));
  return items.filter((item) => latest.get(keyOf(item)) === item);
}
