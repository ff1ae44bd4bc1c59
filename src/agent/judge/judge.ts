import * as z from "zod";
import { getOrMake } from "../../core/model/collections.js";
import { messageOf } from "../../core/model/errors.js";
import type { Json } from "../../core/model/json.js";
import { maskCredentials } from "../../core/platform/credentials.js";
import { tryJson } from "../loose.js";
import { oneLine } from "../text/excerpt.js";

/** Puts a question to a model, and gives its answer: JSON that fits `schema`, which is JSON Schema. */
export type Judge = (question: {
  readonly prompt: string;
  readonly schema: Readonly<Record<string, Json>>;
  /** Aborts when the answer is no longer waited for. */
  readonly signal: AbortSignal;
}) => unknown;

/** An answer is lists alone, all empty if nothing was found. Every field is required, as providers' strict modes demand. */
type Lists = Record<string, z.ZodArray>;

export interface JudgeQuestion<Found, Shape extends Lists = Lists> {
  /** The part that never changes. It comes first, so that a provider can cache it. */
  readonly task: string;
  readonly lists: Shape;
  readonly record: readonly string[];
  /** What the answer's labels stand for. It throws for one that is not in the record. */
  read(answer: z.output<z.ZodObject<Shape>>): Found;
}

/** No prompt is longer, however long the history. */
export const LONGEST_PROMPT = 29_000;
const TIMEOUT_MS = 30_000;
/** One question may fail by itself. Two in a row show that the judge is down. */
const MOST_FAILURES = 2;

/** There are only a few kinds of question, and each kind's schema is built once. */
const forms = new Map<Lists, { shape: z.ZodObject; schema: Record<string, Json> }>();

function formOf(lists: Lists) {
  const shape = z.object(lists);
  return { shape, schema: z.toJSONSchema(shape, { target: "draft-7" }) as Record<string, Json> };
}

/** A model that is not held to the schema puts a fence around its JSON, and leaves out empty lists. */
function answerIn(given: unknown, shape: z.ZodObject): unknown {
  const value = Object(
    typeof given === "string" ? tryJson(given.slice(given.indexOf("{"), given.lastIndexOf("}") + 1)) : given,
  );
  const names = Object.keys(shape.shape);
  const { data } = shape.safeParse(Object.fromEntries(names.map((name) => [name, value[name] ?? []])));
  if (!data || !names.some((name) => name in value)) throw new Error("its answer does not fit the schema");
  return data;
}

/** The questions of one request. Where there is no answer, `notes` says why. */
export class Hearing {
  readonly notes: string[] = [];
  /** The ids of the listed work that the judge has looked at. */
  readonly triaged = { affected: [] as string[], cleared: [] as string[] };
  readonly #judge: Judge;
  readonly #deadline: number;
  #failures = 0;

  /** `patienceMs` is for all the questions together. */
  constructor(judge: Judge, patienceMs = Number.POSITIVE_INFINITY) {
    this.#judge = judge;
    this.#deadline = Date.now() + patienceMs;
  }

  get isDown(): boolean {
    return this.#failures >= MOST_FAILURES;
  }

  get hasJustFailed(): boolean {
    return this.#failures > 0;
  }

  /** `subject` says in a note what the question was about. */
  async ask<Found>(question: JudgeQuestion<Found>, subject: string): Promise<Found | undefined> {
    if (this.isDown) return undefined;
    const prompt = `${question.task}\n\nThe record:\n${maskCredentials(question.record.join("\n"))}\n`;
    const { shape, schema } = getOrMake(forms, question.lists, () => formOf(question.lists));
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => controller.abort(), Math.min(TIMEOUT_MS, this.#deadline - Date.now()));
    const silence = new Promise((resolve) => signal.addEventListener("abort", resolve));
    try {
      const answer = await Promise.race([silence, this.#judge({ prompt, schema: structuredClone(schema), signal })]);
      signal.throwIfAborted();
      const found = question.read(answerIn(answer, shape) as never);
      this.#failures = 0;
      return found;
    } catch (error) {
      this.#failures += signal.aborted ? MOST_FAILURES : 1;
      const cause = signal.aborted ? "it gave no answer in time" : oneLine(messageOf(error));
      this.notes.push(`The judge failed on ${subject} (${cause}).`);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
}
