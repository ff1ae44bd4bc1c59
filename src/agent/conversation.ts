import { levelOf, type Pin } from "../core/model/item.js";
import type { Command, Item, Ledger } from "../index.js";
import { repin } from "./corrections/commands.js";
import { valuePins } from "./corrections/pins.js";
import { isOut } from "./corrections/recorded.js";
import type { Judge } from "./judge/judge.js";
import { fieldsOf } from "./loose.js";
import { isValue, numbered, type RunNames, replyBefore } from "./names.js";
import { LONGEST, type StepRecord } from "./recorder.js";
import { type LiveCall, Session } from "./session.js";
import { excerpt } from "./text/excerpt.js";
import type { Ending } from "./transcript.js";
import { understand } from "./understand.js";

/** A message of the user's in a request, and what the agent had said just before it. */
export interface Typed {
  readonly text: string;
  readonly reply?: string;
}

const LONGEST_REPLY = 2000;
const RECENT_PROMPTS = 200;
/** A chat that is first seen halfway must not keep the user waiting for a question on each old message. */
const MOST_JUDGED = 3;

/**
 * The session of a chat in an agent framework, which lasts over many runs. All that it records is in its scope, so
 * that the chats which share a ledger do not hear each other.
 */
export class Conversation extends Session<RunNames> {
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
  async hearAll(user: Ledger, messages: readonly Typed[], run?: string): Promise<string[]> {
    const count = this.promptCount;
    const idAt = (place: number): string => this.names.prompt(place + 1);
    const promptAt = (place: number): Item => this.ledger.get(idAt(place)) as Item;
    // Reading an item costs far more than comparing a text, so each is read once, and only when it is reached.
    const texts: string[] = [];
    const ids: string[] = [];
    let next = 0;
    for (const [at, { text, reply }] of messages.entries()) {
      const stored = excerpt(text, LONGEST.live.message);
      // What was redacted must not come back with the next request.
      const isSame = (place: number): boolean => {
        texts[place] ??= this.ledger.versions(idAt(place))[0].text;
        return texts[place] === stored || (place === at && messages.length > 1 && promptAt(place).redacted === true);
      };
      // The last message may be the same words said anew. It is old only if this is the same request again.
      const isRequest = (place: number): boolean => {
        if (run !== undefined && promptAt(place).provenance.source === run) return true;
        const answered = this.ledger.get(replyBefore(idAt(place)));
        if (reply && answered && !answered.redacted && answered.text !== excerpt(reply, LONGEST_REPLY)) return false;
        return place === count - 1 || (place === at && (at > 0 || run === undefined));
      };
      let place = next;
      while (place < count && !(isSame(place) && (at < messages.length - 1 || isRequest(place)))) place++;
      if (place < count) next = place + 1;
      ids.push(place < count ? idAt(place) : await this.#hear(user, text, reply, run));
    }
    return ids;
  }

  /** Reads the messages that have been recorded and not read, as after a crash. It gives the notes on a judge's failures. */
  async understandAll(user: Ledger, judge?: Judge): Promise<string[]> {
    const name = `understood:${this.names.conversation}`;
    const count = this.promptCount;
    const unread = this.prompts(Math.max(0, count - Number(this.ledger.bookmark(name) ?? 0)));
    const notes: string[] = [];
    for (const [at, { id }] of unread.entries()) {
      const isRecent = at >= unread.length - MOST_JUDGED && notes.length === 0;
      notes.push(...(await understand(this, user, id, { judge: isRecent ? judge : undefined })).notes);
    }
    if (unread.length > 0) await this.ledger.apply([{ op: "bookmark", name, value: count }]);
    return notes;
  }

  /** A call also relies on each corrected value that it has, in the wording that it has. */
  override describe(id: string, call: LiveCall, also?: readonly Item[]): StepRecord {
    const item = super.describe(id, call, also);
    return { ...item, reliesOn: [...item.reliesOn, ...this.#valuePins(call)] };
  }

  #valuePins(call: LiveCall): Required<Pin>[] {
    return valuePins(this.ledger, this.prompts(RECENT_PROMPTS), call);
  }

  /** Records what a lookup returned, in the place of its last answer, and gives the item's id. */
  async answer(call: LiveCall, ending: Ending): Promise<string> {
    const { ledger, names } = this;
    const idOf = (number: number): string => names.answer(call.name, call.input, number);
    const answers = numbered(ledger, idOf);
    const last = answers.at(-1);
    const item = this.observation(idOf(answers.length + 1), call, ending);
    const isRepeat = last?.text === item.text && fieldsOf(last.data).digest === item.data.digest;
    // A tool can bring back an answer that the agent had dropped, and not one that a person has ruled out.
    const wasDropped = last?.retraction?.actor.authority === "agent";
    if (isRepeat && !wasDropped && !this.isOutdated(last)) return last.id;

    const isHeld = last !== undefined && levelOf(last.status) > 0;
    // A correction that has been proposed must still reach what was made of this lookup.
    const kept = isHeld ? (last.supports.flat().filter(({ id }) => isValue(id)) as Required<Pin>[]) : [];
    const reliesOn = [...item.reliesOn, ...kept, ...this.#valuePins(call)];
    const replaced = this.recent(RECENT_PROMPTS).filter(
      (each) =>
        each.status === "reopened" &&
        each.authority === "tool" &&
        this.owns(each) &&
        fieldsOf(each.data).tool === call.name,
    );
    // What the user has ruled on is not a tool's to put out.
    const supersedes = [
      ...new Set([...(isHeld && last.authority === "tool" ? [last] : []), ...replaced].map(({ id }) => id)),
    ];
    await ledger.apply([
      { ...item, reliesOn: reliesOn.filter(({ id }) => !supersedes.includes(id)), supersedes },
      ...(isHeld && supersedes.includes(last.id) ? this.#carriedOver(last, item.id) : []),
    ]);
    return item.id;
  }

  /** An answer that a correction reopened is of no more use once all that was made of it has been undone. */
  async tidyAfter(undone: Item): Promise<void> {
    const { ledger } = this;
    const spent = undone.supports
      .flat()
      .map(({ id }) => ledger.get(id) as Item)
      .filter((item) => item.status === "reopened" && item.authority === "tool" && this.owns(item))
      .filter(({ id }) => !ledger.dependents(id).some((each) => ledger.get(each)?.stale));
    const reason = "What was made of it has been undone";
    if (spent.length > 0) await ledger.apply(spent.map(({ id }) => ({ op: "retract", id, reason })));
  }

  protected override isOutdated({ status }: Item): boolean {
    return status === "superseded" || status === "reopened";
  }

  /** A call was right on the answer that it had, so a newer answer alone does not make it stale. */
  #carriedOver(old: Item, id: string): Command[] {
    const inferred = { rule: "answer", evidence: "it was made on an earlier answer to this lookup" };
    return this.ledger
      .dependents(old.id)
      .map((each) => this.ledger.get(each) as Item)
      .filter((each) => (each.kind === "effect" || each.authority === "tool") && !each.accepted && !isOut(each))
      .map((each) => repin(each, (set) => set.map((pin) => (pin.id === old.id ? { id, version: 1, inferred } : pin))));
  }

  async #hear(user: Ledger, text: string, reply?: string, run?: string): Promise<string> {
    const id = replyBefore(this.names.prompt(this.promptCount + 1));
    if (reply && !this.ledger.get(id)) {
      const said = { text: excerpt(reply, LONGEST_REPLY), data: { speaker: "agent" } };
      await this.ledger.apply([{ op: "put", id, kind: "artifact", ...said, scope: this.scope }]);
    }
    return this.hear(user, text, run);
  }
}
