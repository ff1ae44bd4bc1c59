import { canonical } from "../core/model/json.js";
import { meets, type Scope } from "../core/model/scope.js";
import type { Item, Member } from "../index.js";
import type { Action, CallReader } from "./action.js";
import { versionAt } from "./cursor.js";
import { isHeardProposal } from "./findings/rules.js";
import type { Suggestion } from "./inference/infer.js";
import { keysSoughtBy } from "./inference/recall.js";
import { fieldsOf } from "./loose.js";
import { isValue, lastNumber, type Names, type RunNames } from "./names.js";
import { Recorder, type StepRecord } from "./recorder.js";
import { type Handles, Session } from "./session.js";
import type { SoughtKeys } from "./text/mentions.js";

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

export interface LiveOptions {
  readonly calls: CallReader;
  readonly scope?: Scope;
  /** Items from before this position are not suggested as supports. By default it is that of the first prompt. */
  readonly since?: number;
  /** A judge is to read what is said and returned, which is unread until then. */
  readonly isJudged?: boolean;
  readonly userId?: string;
}

/** `seen` is the position that the model had been shown. Words that come with a call are an aside. */
export interface ReplyOptions {
  readonly seen?: number;
  readonly isAside?: boolean;
}

/** The session of a run or a chat in an agent framework. */
export type RunSession = LiveSession<RunNames>;

// A call costs the same in any ledger, because it looks only this far back.
const RECENT_PROMPTS = 16;
export const ITEMS_IN_VIEW = 200;

export const isAnswer = ({ kind, data }: Item): boolean => kind === "observation" && fieldsOf(data).tool !== undefined;

/** What an answer is the answer to. */
export const lookupOf = ({ data }: { readonly data?: unknown }): string =>
  canonical([fieldsOf(data).tool, fieldsOf(data).inputDigest ?? fieldsOf(data).input]);

/** A session whose steps are recorded as they happen. Each goes through a recorder that has been told of the ones before. */
export class LiveSession<SessionNames extends Names = Names> extends Session {
  #promptCount = 0;

  constructor(
    handles: Handles,
    readonly names: SessionNames,
    readonly options: LiveOptions,
  ) {
    super(handles, names.session, options.scope, options.userId);
  }

  /** The position at which the session began, or the present one if nothing has been said in it. */
  get start(): number {
    return this.options.since ?? this.ledger.get(this.names.prompt(1))?.provenance.seq ?? this.ledger.seq;
  }

  /** The items that have been recorded or revised in the session's time, or the latest so many of them. */
  recent(limit?: number): Item[] {
    return this.ledger
      .changesSince(this.start, { limit })
      .filter(({ what }) => what.includes("recorded") || what.includes("revised"))
      .map(({ id }) => this.ledger.get(id) as Item);
  }

  /** Whether an item is this session's own work. */
  owns({ id, session }: Item): boolean {
    return session === this.name || this.names.isOwn(id);
  }

  get promptCount(): number {
    this.#promptCount = lastNumber(this.ledger, (number) => this.names.prompt(number), this.#promptCount);
    return this.#promptCount;
  }

  /** The ids of the user's messages, or of the latest so many of them. */
  promptIds(limit = Number.POSITIVE_INFINITY): string[] {
    const count = this.promptCount;
    const skipped = Math.max(0, count - limit);
    return Array.from({ length: count - skipped }, (_, at) => this.names.prompt(skipped + at + 1));
  }

  prompts(limit?: number): Item[] {
    return this.promptIds(limit).map((id) => this.ledger.get(id) as Item);
  }

  /** Marks as this session's what it recorded before format 3. */
  async adoptEarlier(): Promise<void> {
    const first = this.ledger.get(this.names.prompt(1));
    if (!first || first.session !== undefined) return;
    await (await import("../upgrade/sessions.js")).adoptLive(this, first, (item) => this.isStep(item));
  }

  /** Records what the user typed, and gives its id. A process running beside this one may take a number first. */
  hear(text: string, source?: string, details?: object): Promise<string> {
    return this.retrying("exists", async () => {
      const item = this.recorder().message(this.names.prompt(this.promptCount + 1), { speaker: "user", text, source });
      await this.user.apply([{ ...item, data: { ...item.data, ...details }, scope: this.scope }]);
      return item.id;
    });
  }

  /** Records what the model said, unless that is on record. */
  async reply(id: string, text: string, options: ReplyOptions = {}): Promise<void> {
    await this.retrying("exists", async () => {
      if (!this.ledger.get(id)) await this.ledger.apply([this.replying(id, text, options)], { seen: options.seen });
    });
  }

  replying(id: string, text: string, options: ReplyOptions = {}): StepRecord {
    const step = { speaker: "agent", text } as const;
    if (options.isAside) return this.#placed(this.recorder().aside(id, step), options);
    // A reply rests on the latest message and the results since. The reply before shows what that message answered.
    const [before, ...latest] = this.prompts(2);
    const since = latest.length > 0 && this.find({ after: before.id });
    const inView = this.#inView(options, since || [...this.prompts(1), ...this.recent(ITEMS_IN_VIEW)]);
    return this.#placed(this.recorder(inView).message(id, step), options);
  }

  /** The item for a call, with what it seems to rely on. `also` adds items that are in view but may not be recent. */
  describe(id: string, call: LiveCall, also: readonly Item[] = []): StepRecord {
    const inView = this.#inView(call, [...this.prompts(RECENT_PROMPTS), ...this.recent(ITEMS_IN_VIEW), ...also]);
    const recorder = this.recorder(inView, keysSoughtBy([call]));
    return this.#placed(recorder.call(id, { callId: id, source: call.source }, call), call);
  }

  /** A member at the version that the model had, unless it names one. */
  pin(member: Member, { seen = this.ledger.seq }: Pick<LiveCall, "seen">): Exclude<Member, string> {
    const given = typeof member === "string" ? { id: member } : member;
    return { version: versionAt(this.ledger, given.id, seen) ?? 1, ...given };
  }

  /** Whether an item records a message or a call, of any session. */
  protected isStep({ kind, data }: Item): boolean {
    return kind === "effect" || fieldsOf(data).tool !== undefined || fieldsOf(data).speaker !== undefined;
  }

  #placed(item: StepRecord, call: Pick<LiveCall, "seen">): StepRecord {
    const reliesOn = item.reliesOn.map((member) => ({ ...member, ...this.pin(member.id, call) }));
    return { ...item, reliesOn, scope: this.scope };
  }

  recorder(earlier: readonly Item[] = [], sought?: SoughtKeys): Recorder {
    const { calls, isJudged } = this.options;
    const recorder = new Recorder({ calls, session: this.name, isUnread: isJudged, sought, earlier });
    // An answer that has been overtaken is kept in view only to stop what could have come from nowhere else.
    recorder.outdate(earlier.flatMap((item) => (isAnswer(item) && isOvertaken(item) ? item.id : [])));
    return recorder;
  }

  /** What the model had before it, oldest first. Of the answers to one lookup, that is the latest and those overtaken. */
  #inView({ seen = this.ledger.seq }: Pick<LiveCall, "seen">, among: readonly Item[]): Item[] {
    const items = [...this.rules(), ...among]
      .filter((item) => this.#isInView(item) && (item.provenance.seq <= seen || versionAt(this.ledger, item.id, seen)))
      .sort((a, b) => a.provenance.seq - b.provenance.seq);
    const keyOf = (item: Item): string => (isAnswer(item) && !isOvertaken(item) ? lookupOf(item) : item.id);
    const latest = new Map(items.map((item) => [keyOf(item), item]));
    return items.filter((item) => latest.get(keyOf(item)) === item);
  }

  #isInView(item: Item): boolean {
    const { id, kind, status, scope } = item;
    if (kind === "handoff" || isValue(id) || !meets(scope, this.scope)) return false;
    // Work that follows the user's later words on a rule does not go by its old ones.
    if (kind === "instruction" && item.proposals?.some(isHeardProposal)) return false;
    const isSessions = kind !== "instruction" && (this.isStep(item) || scope.conversation);
    if (isSessions ? !this.owns(item) : !this.sees(item)) return false;
    // A result stays in the conversation when someone doubts it, so a call can still rest on it, and must be stopped.
    return status === "valid" || isAnswer(item);
  }
}

const isOvertaken = ({ status }: Item): boolean => status === "superseded" || status === "reopened";
