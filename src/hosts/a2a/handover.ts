import { Part } from "@a2a-js/sdk";
import * as z from "zod";
import { lower } from "../../core/model/authority.js";
import { BookmarkFamily } from "../../core/model/bookmarks.js";
import { refuse } from "../../core/model/errors.js";
import { isWithdrawn } from "../../core/model/item.js";
import { defined, digest, type Json } from "../../core/model/json.js";
import { LIMITS } from "../../core/model/limits.js";
import { quote } from "../../core/model/wording.js";
import { type Item, type Ledger, type Repair, renderSlice, type Slice } from "../../index.js";
import { ANSWER, textOfParts } from "./extension.js";
import { answering } from "./grounds.js";

export type HandoffTerms = Parameters<Ledger["handoff"]>[0] & { readonly to: string };

const progress = z.object({
  to: z.string(),
  /** How many tasks have been begun. */
  round: z.number(),
  taskId: z.string().optional(),
  /** The revision that the task began with, and once it has ended, the one that it answered. */
  revision: z.string().optional(),
  /** The handoff and its pins when the task began, and the position from which its slice was cut. */
  grounds: z.object({ pins: z.array(z.object({ id: z.string(), version: z.number() })), seen: z.number() }).optional(),
  ended: z.string().optional(),
});
type TaskProgress = z.output<typeof progress>;
/** By the handoff's id: what a sender that restarts needs to know of its latest task. */
const PROGRESS = new BookmarkFamily("a2a:", () => progress);

const ROOM_FOR_NAMES = 100_000;
const SET_ASIDE = "It is out of date, and the task that was to replace it gave no answer.";

/** The values of an answer's data parts, then its files as the protocol writes them. Too large a file leaves its name. */
function dataIn(parts: readonly Part[], taskId = ""): Json | undefined {
  const values: Json[] = parts.flatMap(({ content }) => (content?.$case === "data" ? [content.value] : []));
  let room = LIMITS.contentLength - ROOM_FOR_NAMES - JSON.stringify(values).length;
  for (const part of parts) {
    const { content, filename, mediaType } = part;
    if (!content || content.$case === "data" || (content.$case === "text" && !filename)) continue;
    const whole = Part.toJSON(part) as Json;
    const file = JSON.stringify(whole).length < room ? whole : { filename, mediaType, tooLarge: true, taskId };
    room -= JSON.stringify(file).length + 1;
    values.push(file);
  }
  return values.length > 1 ? values : values[0];
}

/** The sender's ledger, as far as one handoff goes. */
export class Handover {
  readonly ledger: Ledger;
  readonly id: string;
  readonly #terms: HandoffTerms;
  #latest: { seq: number; revision: string } | undefined;

  constructor(ledger: Ledger, terms: HandoffTerms) {
    this.ledger = ledger;
    this.id = terms.id;
    // Left out, these would stay as they were in the handoff, and not in the slice that it is compared with.
    this.#terms = { task: "", for: [], scope: {}, ...defined(terms) };
    const { to } = this.progress;
    if (to !== terms.to) refuse("exists", `${quote(this.id)} went to ${quote(to)}.`, "Use a new id for another peer.");
  }

  get progress(): TaskProgress {
    return PROGRESS.get(this.ledger, this.id) ?? { to: this.#terms.to, round: 0 };
  }

  get answer(): Item | undefined {
    return this.ledger.get(`${this.id}/${ANSWER}`);
  }

  get isWithdrawn(): boolean {
    const handoff = this.ledger.get(this.id);
    return handoff !== undefined && isWithdrawn(handoff.status);
  }

  /** Whether the latest task went out with the extension. */
  get wasOffered(): boolean {
    const { round } = this.progress;
    return round > 0 && !this.ledger.get(this.sendingId(round));
  }

  /** The id of the effect that sends a task to a peer without the extension. */
  sendingId(round: number): string {
    return `${this.id}/a2a:send:${round}`;
  }

  /** The handle by which the peer's word is written. */
  get #asPeer(): Ledger {
    return this.ledger.as({ name: this.#terms.to, authority: lower(this.ledger.actor.authority, "agent") });
  }

  /**
   * Notes why a call ended with no answer. That holds up `complete()` in place of an earlier answer that is out of date,
   * so that retracting the handoff gives up both.
   */
  async noteFailure(error: string): Promise<void> {
    await this.ledger.noteOutcome(this.id, error);
    const { answer } = this;
    if (answer?.status === "reopened" && answer.authority === "agent" && !answer.disputes)
      await this.#asPeer.retract(answer.id, { reason: SET_ASIDE });
  }

  /** Takes up an answer that was set aside, and a handoff that a rewind gave up, as a script does that runs again. */
  async revive(hasExtension: boolean): Promise<void> {
    // Left retracted, it would stay so if the peer gave the same answer again.
    if (this.answer?.retraction?.reason === SET_ASIDE && !this.answer.disputes)
      await this.#asPeer.confirm(this.answer.id);
    if (!this.ledger.get(this.id)?.rewound) return;
    const { revision } = await this.renew();
    const { answer, progress } = this;
    // A peer without the extension would do the same task, and its effects, a second time.
    const isSame = progress.ended === "completed" && progress.revision === revision;
    if (!hasExtension && isSame && answer?.rewound) await this.ledger.confirm(answer.id);
  }

  /** Changes when the delegate would be told anything else. A handoff's status would miss a new rule, or a dispute. */
  get revision(): string {
    const { seq } = this.ledger;
    if (this.#latest?.seq !== seq) {
      const { id: _id, to: _to, budget, ...request } = this.#terms;
      this.#latest = { seq, revision: digest([renderSlice(this.ledger.slice(request)), budget ?? {}]) };
    }
    return this.#latest.revision;
  }

  /** A transaction's id is random, and no slice holds it. */
  async key(): Promise<string> {
    const [first] = await this.ledger.history(this.id);
    return digest([first.id, this.id]);
  }

  /** The revision is taken first: a change in between is then sent twice, and not missed. */
  async renew(): Promise<Pick<TaskProgress, "grounds"> & { slice: Slice; revision: string }> {
    const [revision, seen] = [this.revision, this.ledger.seq];
    const slice = await this.ledger.handoff(this.#terms);
    const { id, version, supports } = this.ledger.get(this.id) as Item;
    // Renewing makes the handoff hold again, so an answer that rested on it alone would come to hold too.
    return { slice, revision, grounds: { pins: [{ id, version }, ...supports.flat()], seen } };
  }

  async note(progress: Omit<TaskProgress, "to">): Promise<void> {
    await this.ledger.apply([PROGRESS.set(defined({ ...progress, to: this.#terms.to }), this.id)]);
  }

  /**
   * A bare answer does not say which slice it heeded, so it rests on the first. `said` is the status message, which may
   * be the answer itself, or only a remark such as "Done." beside an artifact's text.
   */
  recordAnswer(output: readonly Part[], said: readonly Part[]): Promise<Repair> {
    const id = `${this.id}/${ANSWER}`;
    const hasText = textOfParts(output.filter(({ filename }) => !filename)).trim() !== "";
    const parts = [...output, ...said.filter(({ content }) => !hasText || content?.$case !== "text")];
    const reason = (hasText && textOfParts(said)) || undefined;
    const data = dataIn(parts, this.progress.taskId);
    const { pins, seen } = this.progress.grounds as NonNullable<TaskProgress["grounds"]>;
    // The answer is for whomever the handoff was for.
    const { scope, session } = this.ledger.get(this.id) as Item;
    return this.#asPeer.apply(answering(id, { text: textOfParts(parts), data, session, reason }, pins, scope), {
      seen,
    });
  }
}
