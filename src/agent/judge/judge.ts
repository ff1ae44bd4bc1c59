import { messageOf } from "../../core/model/errors.js";
import type { Json, Ledger } from "../../index.js";
import { shortDigest } from "../names.js";
import { oneLine } from "../text/excerpt.js";
import type { Question } from "./question.js";
import { SCHEMA, type Stored, toStored, type Verdict, verdictOf } from "./verdict.js";

/** Puts a question to a model, and gives its answer: JSON that fits `schema`, which is JSON Schema. */
export type Judge = (question: {
  readonly prompt: string;
  readonly schema: Readonly<Record<string, Json>>;
  /** Aborts when the answer is no longer waited for. */
  readonly signal: AbortSignal;
}) => unknown;

const TIMEOUT_MS = 20_000;

const nameOf = ({ prompt }: Question): string => `judge:${shortDigest(prompt, 24)}`;

/** Asks a judge, unless the ledger has the answer. Where it gets none, the rules' result stands and `notes` says so. */
export class Hearing {
  readonly notes: string[] = [];
  readonly #answers = new Map<string, Stored>();
  readonly #ledger?: Ledger;
  readonly #timeoutMs: number;
  #judge?: Judge;

  constructor(judge: Judge | undefined, ledger?: Ledger, timeoutMs = TIMEOUT_MS) {
    this.#judge = judge;
    this.#ledger = ledger;
    this.#timeoutMs = timeoutMs;
  }

  /** `source` names the message in a note. */
  async verdict(question: Question, source: string): Promise<Verdict | undefined> {
    const name = nameOf(question);
    const known = this.#answers.get(name) ?? (this.#ledger?.bookmark(name) as Stored | undefined);
    const stored = known ?? (await this.#ask(question, source));
    if (!stored) return undefined;
    if (!known) await this.#ledger?.apply([{ op: "bookmark", name, value: stored }]);
    this.#answers.set(name, stored);
    const verdict = verdictOf(stored, question);
    for (const reason of known ? [] : verdict.rejected) {
      this.notes.push(`A correction that the judge saw in ${source} was passed over. ${reason}`);
    }
    return verdict;
  }

  async #ask(question: Question, source: string): Promise<Stored | undefined> {
    const judge = this.#judge;
    if (!judge) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => controller.abort(), this.#timeoutMs);
    const silence = new Promise((resolve) => signal.addEventListener("abort", resolve));
    try {
      const answer = await Promise.race([
        silence,
        judge({ prompt: question.prompt, schema: structuredClone(SCHEMA), signal }),
      ]);
      signal.throwIfAborted();
      return toStored(answer, question);
    } catch (error) {
      // Waiting that long for each message of a transcript would never end.
      if (signal.aborted) this.#judge = undefined;
      const cause = signal.aborted
        ? `it gave no answer in ${this.#timeoutMs / 1000} seconds`
        : oneLine(messageOf(error));
      this.notes.push(`The judge failed on ${source} (${cause}), so only the built-in rules were used.`);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
