import type { Item } from "../index.js";
import { valuePins } from "./findings/evidence.js";
import { type LiveCall, LiveSession } from "./live.js";
import { fieldsOf } from "./loose.js";
import { type RunNames, replyBefore, shortDigest } from "./names.js";
import { isStoredAs, type StepRecord } from "./recorder.js";
import { excerpt } from "./text/excerpt.js";

/** A message of the user's in a request, and what the agent had said just before it. */
export interface Typed {
  readonly text: string;
  readonly reply?: string;
}

const RECENT_PROMPTS = 200;

const unspaced = (text: string): string => text.replace(/\s+/g, "");
const markOf = (reply: string): string => shortDigest(excerpt(reply, 2000), 12);

/**
 * The session of a chat in an agent framework, which lasts over many runs. All that it records is in its scope, so
 * that the chats which share a ledger do not hear each other.
 */
export class Conversation extends LiveSession<RunNames> {
  override owns({ scope }: Item): boolean {
    return scope.conversation?.length === 1 && scope.conversation[0] === this.names.conversation;
  }

  override recent(limit?: number): Item[] {
    return this.ledger.items({ scope: this.scope, newestFirst: true, limit }).toReversed();
  }

  /**
   * Records the messages that are new, and gives the ids of all. A request may hold the whole chat, its end, or only
   * the latest message. `run` is given where the caller names each piece of work.
   */
  async hearAll(messages: readonly Typed[], run?: string): Promise<string[]> {
    const count = this.promptCount;
    const idAt = (place: number): string => this.names.prompt(place + 1);
    const promptAt = (place: number): Item => this.ledger.get(idAt(place)) as Item;
    // Reading an item costs far more than comparing a text, so each is read once, and only when it is reached.
    const texts: string[] = [];
    const ids: string[] = [];
    let next = 0;
    for (const [at, { text, reply }] of messages.entries()) {
      // What was redacted must not come back with the next request.
      const isSame = (place: number): boolean => {
        texts[place] ??= this.ledger.versions(idAt(place))[0].text;
        return (
          isStoredAs(texts[place], text) || (place === at && messages.length > 1 && promptAt(place).redacted === true)
        );
      };
      // The last message may be the same words said anew. It is old only if this is the same request again.
      const isRequest = (place: number): boolean => {
        if (run !== undefined && promptAt(place).provenance.source === run) return true;
        if (reply && (this.#answered(promptAt(place)) ?? markOf(reply)) !== markOf(reply)) return false;
        return place === count - 1 || (place === at && (at > 0 || run === undefined));
      };
      let place = next;
      while (place < count && !(isSame(place) && (at < messages.length - 1 || isRequest(place)))) place++;
      if (place < count) next = place + 1;
      ids.push(place < count ? idAt(place) : await this.#hear(text, reply, run));
    }
    return ids;
  }

  /** A call also relies on each corrected value that it has, in the wording that it has. */
  override describe(id: string, call: LiveCall, also?: readonly Item[]): StepRecord {
    const item = super.describe(id, call, also);
    return { ...item, reliesOn: [...item.reliesOn, ...valuePins(this.ledger, this.promptIds(RECENT_PROMPTS), call)] };
  }

  /** What tells the reply that a message answered from others. */
  #answered({ id, data }: Item): unknown {
    const reply = this.ledger.get(replyBefore(id));
    return fieldsOf(data).answers ?? (reply?.text ? markOf(reply.text) : undefined);
  }

  async #hear(text: string, reply?: string, run?: string): Promise<string> {
    const count = this.promptCount;
    const after = count > 0 ? this.names.prompt(count) : undefined;
    // A chat may be first seen halfway, and a reply may have come from elsewhere.
    const recorded = this.ledger.items({ session: this.name, kind: "artifact", after });
    const isRecorded = recorded.some((item) => item.redacted || unspaced(reply ?? "").includes(unspaced(item.text)));
    if (reply && !isRecorded) await this.reply(replyBefore(this.names.prompt(count + 1)), reply);
    return this.hear(text, run, reply ? { answers: markOf(reply) } : undefined);
  }
}
