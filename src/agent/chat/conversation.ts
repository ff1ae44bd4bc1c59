import { refuse } from "../../core/model/errors.js";
import { quote } from "../../core/model/wording.js";
import type { Command, Item } from "../../index.js";
import { valuePins } from "../findings/evidence.js";
import { type LiveCall, LiveSession, type ReplyOptions } from "../live.js";
import { membershipOf, type RunNames } from "../names.js";
import type { StepRecord } from "../recorder.js";
import { withdrawing } from "./branch.js";
import { ChatMessages, numberOf, type UserMessage } from "./messages.js";
import { placeRequest, type RequestHints } from "./place.js";
import { type Turn, turnShown } from "./turn.js";

const RECENT_PROMPTS = 200;

/**
 * The session of a chat in an agent framework, which lasts over many runs. All that it records is in its scope, so
 * that the chats which share a ledger do not hear each other.
 */
export class Conversation extends LiveSession<RunNames> {
  override owns({ scope }: Item): boolean {
    return scope.conversation?.length === 1 && scope.conversation[0] === this.names.conversation;
  }

  override recent(limit?: number): Item[] {
    const items = this.ledger.items({ scope: this.scope, newestFirst: true, limit });
    return items.filter(({ session = this.name }) => session === this.name).reverse();
  }

  /** Ids that are unique only for each user would otherwise give one of them the other's chat. */
  checkUser(): void {
    const { conversation = "" } = this.names;
    const [owner] = this.ledger.get(membershipOf(conversation))?.scope.user ?? [];
    if (owner === undefined || this.userId === undefined || owner === this.userId) return;
    const advice = "Give each chat an id that no other has. For a chat of several people, leave `user` out.";
    refuse("conflict", `The conversation ${quote(conversation)} is another user's.`, advice);
  }

  /** Matches a request's messages with the chat's, and records those that are new, in one transaction. */
  hearAll(request: readonly UserMessage[], hints: RequestHints): Promise<Turn> {
    // A request running beside this one may take the number, even for the same message.
    return this.retrying("conflict", async () => {
      this.checkUser();
      const chat = new ChatMessages(this);
      const { known, number, isEdit } = placeRequest(chat, request, hints);
      const fresh = request.slice(known).map((_, at) => this.names.prompt(chat.count + at + 1));
      const replaced: Item[] = [];
      for (let old = chat.beside(number, 1); isEdit && old > 0; old = chat.beside(old, 1)) replaced.push(chat.at(old));
      if (fresh.length > 0)
        await this.user.apply([
          ...this.#joining(),
          ...chat.recording(request, known, hints.run),
          ...(isEdit ? withdrawing(this, replaced, fresh[0]) : []),
        ]);
      return turnShown(this, request, hints, number, fresh);
    });
  }

  /** The turn of a request that records nothing. If it has a message that is not on record, that is the turn `otherwise`. */
  turnResumed(request: readonly UserMessage[], run?: string, otherwise?: number): Turn {
    const [chat, hints] = [new ChatMessages(this), { run, isUnderway: true }];
    const place = request.length > 0 ? placeRequest(chat, request, hints) : undefined;
    if (place?.known === request.length) return turnShown(this, request, hints, place.number);
    return { ...turnShown(this, [], hints, otherwise ?? chat.last), leavesPast: false };
  }

  /** A turn may end with no words, as at a tool's result. */
  async noteEnd({ message }: Turn): Promise<void> {
    const commands = this.ledger.get(message) ? new ChatMessages(this).ending(numberOf(message)) : [];
    if (commands.length > 0) await this.ledger.apply(commands);
  }

  /** Takes a message out of the chat, as if it had been edited away. */
  async withdraw({ message }: Turn): Promise<void> {
    const item = this.ledger.get(message);
    if (item && !item.retraction) await this.user.apply(withdrawing(this, [item], message));
  }

  /** The reply that ends a turn is marked, since a later request is judged by whether it shows that one. */
  override replying(id: string, text: string, options: ReplyOptions = {}): StepRecord {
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
    const id = membershipOf(this.names.conversation as string);
    if (this.userId === undefined || this.ledger.get(id)) return [];
    const [text, session] = ["One of this user's conversations.", `user:${this.userId}`];
    return [{ op: "record", id, kind: "observation", text, session, scope: this.scope }];
  }
}
