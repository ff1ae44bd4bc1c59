import { hasCode } from "../../core/model/errors.js";
import type { Command, Item } from "../../index.js";
import { valuePins } from "../findings/evidence.js";
import type { Finding } from "../findings/finding.js";
import { type LiveCall, LiveSession } from "../live.js";
import { RunNames } from "../names.js";
import type { StepRecord } from "../recorder.js";
import type { Facts } from "../session.js";
import { askersOf } from "./askers.js";
import { withdrawing } from "./branch.js";
import { endName, isFinal, isShownIn, Messages, numberOf, type Typed } from "./messages.js";
import { type Naming, placeOf } from "./place.js";

/** Where a request stands in a chat. */
export interface Turn {
  /** The id of its last message. */
  readonly message: string;
  /** The ids of the messages that came with it. */
  readonly fresh: readonly string[];
  /** The number of the message before its last, or 0. */
  readonly previous: number;
  /** The number from which on it shows no message as answered. */
  readonly unanswered: number;
  /** The messages before those are over. Under one `run`, they are only if the request shows that. */
  readonly leavesPast: boolean;
}

const RECENT_PROMPTS = 200;
const RECENT_EFFECTS = 64;

/** An application may put its own words, such as "Something went wrong", where a turn never came to its end. */
function isAnswered(chat: Messages, number: number, next: Typed): boolean {
  const { reply, lastCall } = next;
  // The same words after a turn that broke off are a resend, whatever results it left behind.
  if (lastCall !== undefined) return !chat.hasWords(number, next) || chat.hasEnded(number);
  if (reply === undefined) return false;
  const shown = chat.repliesTo(number).filter((each) => isShownIn(reply, each));
  return shown.length > 0 ? shown.some(isFinal) : chat.hasEnded(number);
}

/**
 * The session of a chat in an agent framework, which lasts over many runs. All that it records is in its scope, so
 * that the chats which share a ledger do not hear each other.
 */
export class Conversation extends LiveSession<RunNames> {
  get #user(): string | undefined {
    return this.options.user;
  }

  override get hasUser(): boolean {
    return this.#user !== undefined;
  }

  override owns({ scope }: Item): boolean {
    return scope.conversation?.length === 1 && scope.conversation[0] === this.names.conversation;
  }

  override isUsers({ scope, session }: Facts): boolean {
    return (
      this.#user !== undefined && session !== undefined && scope.user?.length === 1 && scope.user[0] === this.#user
    );
  }

  override otherChats(): Conversation[] {
    const entries = this.#user === undefined ? [] : this.ledger.items({ session: `user:${this.#user}` });
    const handles = { agent: this.ledger, user: this.user };
    return entries
      .filter((entry) => !this.owns(entry))
      .map(
        ({ scope }) => new Conversation(handles, new RunNames("", scope.conversation[0]), { ...this.options, scope }),
      );
  }

  override recent(limit?: number): Item[] {
    const items = this.ledger.items({ scope: this.scope, newestFirst: true, limit });
    return items.filter(({ session = this.name }) => session === this.name).reverse();
  }

  /** A rule that is meant to last applies in all of its user's chats. */
  override placed(command: Command, finding: Finding, id: string): Command[] {
    if (this.#user === undefined || finding.type !== "rule" || finding.lasts !== "always") return [command];
    const { conversation: _, ...scope } = this.scope ?? {};
    if (command.op === "record") return [{ ...command, scope }];
    const rule = this.ledger.get(id);
    const isNarrow = command.op === "bookmark" && rule?.heard && this.owns(rule);
    return isNarrow ? [command, { op: "revise", id, scope, heard: true, source: rule.provenance.source }] : [command];
  }

  /** Matches a request's messages with the chat's, and records those that are new, in one transaction. */
  async hearAll(request: readonly Typed[], naming: Naming): Promise<Turn> {
    for (;;) {
      const [chat, { seq }] = [new Messages(this), this.ledger];
      const { known, number, isEdit } = placeOf(chat, request, naming);
      const fresh = request.slice(known).map((_, at) => this.names.prompt(chat.count + at + 1));
      const replaced: Item[] = [];
      for (let old = chat.beside(number, 1); isEdit && old > 0; old = chat.beside(old, 1)) replaced.push(chat.at(old));
      try {
        if (fresh.length > 0)
          await this.user.apply([
            ...this.#joining(),
            ...chat.recording(request, known, naming.run),
            ...(isEdit ? withdrawing(this, replaced, fresh[0]) : []),
          ]);
        const turn = this.#turnOf(request, fresh, number);
        return { ...turn, leavesPast: turn.leavesPast || naming.run === undefined };
      } catch (error) {
        // A request running beside this one took the number. It may have been for the same message.
        if (!hasCode(error, "conflict") || this.ledger.seq === seq) throw error;
      }
    }
  }

  /** The turn of a request whose messages are all on record. */
  knownTurn(request: readonly Typed[], run?: string): Turn | undefined {
    const { known, number } = placeOf(new Messages(this), request, { run, isUnderway: true });
    const turn = known === request.length ? this.#turnOf(request, [], number) : undefined;
    return turn && { ...turn, leavesPast: turn.leavesPast || run === undefined };
  }

  /** For a request that shows none of the user's messages, such as one that only brings a tool's result. */
  turnAt(number = new Messages(this).last): Turn {
    return this.#turnOf([], [], number);
  }

  /** A turn may end with no words, as at a tool's result. */
  async noteEnd({ message }: Turn): Promise<void> {
    if (this.ledger.get(message) && !new Messages(this).hasEnded(numberOf(message)))
      await this.ledger.apply([{ op: "bookmark", name: endName(message), value: true }]);
  }

  /** Takes a message out of the chat, as if it had been edited away. */
  async withdraw({ message }: Turn): Promise<void> {
    const item = this.ledger.get(message);
    if (item && !item.retraction) await this.user.apply(withdrawing(this, [item], message));
  }

  /** The effects that a call in this turn would repeat: the user has not had their outcome. */
  outstanding({ previous, unanswered }: Turn): Item[] {
    const [{ ledger, name: session }, chat] = [this, new Messages(this)];
    const isEdit = unanswered > 1 && chat.isReplaced(unanswered - 1);
    const isAwaited = (effect: Item): boolean => {
      const { messages = [], isOwed } = askersOf(this, effect);
      const numbers = messages.map(numberOf);
      const latest = Math.max(...numbers);
      const isReplaced =
        isEdit && effect.stale === true && numbers.length > 0 && numbers.every((number) => chat.isReplaced(number));
      return latest >= unanswered || (isOwed === true && latest === previous) || isReplaced;
    };
    const recent = ledger.items({ session, kind: "effect", newestFirst: true, limit: RECENT_EFFECTS });
    const unsettled = ledger.items({ session, kind: "effect", status: "uncertain" });
    return [...unsettled, ...recent.filter((effect) => effect.phase === "done" && isAwaited(effect))];
  }

  /** The reply that ends a turn is marked, since a later request is judged by whether it shows that one. */
  override replying(id: string, text: string, options: { seen?: number; isAside?: boolean } = {}): StepRecord {
    const item = super.replying(id, text, options);
    return options.isAside ? item : { ...item, data: { ...item.data, final: true } };
  }

  /** A call also relies on each corrected value that it has, in the wording that it has. */
  override describe(id: string, call: LiveCall, also?: readonly Item[]): StepRecord {
    const item = super.describe(id, call, also);
    return { ...item, reliesOn: [...item.reliesOn, ...valuePins(this.ledger, this.promptIds(RECENT_PROMPTS), call)] };
  }

  /** Enters this chat among its user's, so that they can be found without reading the whole ledger. */
  #joining(): Command[] {
    const id = `${this.names.conversation}/user`;
    if (this.#user === undefined || this.ledger.get(id)) return [];
    const [text, session] = ["One of this user's conversations.", `user:${this.#user}`];
    return [{ op: "record", id, kind: "observation", text, session, scope: this.scope }];
  }

  /** `known` is the number of the message before the fresh ones. */
  #turnOf(request: readonly Typed[], fresh: readonly string[], known: number): Turn {
    const chat = new Messages(this);
    const message = fresh.at(-1) ?? this.names.prompt(known);
    let [unanswered, showsPast] = [numberOf(message), false];
    for (let at = request.length - 1; at > 0 && !showsPast; at--) {
      const before = fresh.length > 0 && unanswered === numberOf(fresh[0]) ? known : chat.beside(unanswered, -1);
      if (before === 0) break;
      showsPast = isAnswered(chat, before, request[at]);
      if (!showsPast) unanswered = before;
    }
    return { message, fresh, previous: chat.beside(numberOf(message), -1), unanswered, leavesPast: showsPast };
  }
}
