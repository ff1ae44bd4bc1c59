// The record in a prompt. Its text is quoted, so that none can pose as a line, and it has labels in the place of ids.
import { literal } from "../../core/model/wording.js";
import type { Line } from "../findings/dialogue.js";
import { excerpt } from "../text/excerpt.js";

const LONGEST_ARGUMENTS = 160;
/** Making one takes 10 ms, which a hook that asks no judge would pay too. */
let segmenter: Intl.Segmenter | undefined;
const MOST_WORDS = 200;

export const said = (text: string, length: number): string => literal(excerpt(text, length));

/** A line without its label. Each of its parts is cut to `length`. */
export function shown(line: Omit<Line, "id" | "order">, length: number, argumentsLength = LONGEST_ARGUMENTS): string {
  const { role, text, call } = line;
  if (!call) return `${role === "user" ? "user" : "assistant"}: ${said(text, length)}`;
  const made = `tool ${said(call.name, 80)} ${excerpt(literal(call.input), argumentsLength)}`;
  return text ? `${made} returned ${said(text, length)}` : made;
}

/** Hands out labels such as `R1`, and says what each stands for. */
export class Labels<Thing> {
  readonly #letter: string;
  readonly #things: Thing[] = [];

  constructor(letter: string) {
    this.#letter = letter;
  }

  add(thing: Thing): string {
    return this.#letter + this.#things.push(thing);
  }

  find(label: string): Thing | undefined {
    return label.startsWith(this.#letter) ? this.#things[Number(label.slice(1)) - 1] : undefined;
  }

  get(label: string): Thing {
    const thing = this.find(label);
    if (thing === undefined) throw new Error("its answer names something that is not in the question");
    return thing;
  }
}

/** As many of the first things as fit in some room. The first always does. */
export function fitting<Thing>(things: readonly Thing[], room: number, textOf: (thing: Thing) => string): Thing[] {
  let left = room;
  const end = things.findIndex((thing, at) => {
    left -= textOf(thing).length + 6;
    return left < 0 && at > 0;
  });
  return things.slice(0, end < 0 ? undefined : end);
}

export const sizeOf = (lines: readonly string[]): number => lines.reduce((sum, { length }) => sum + length + 6, 0);

/** The words of a text, also in a script that has no spaces. */
export function segmentedWords(text: string): string[] {
  segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
  return Array.from(segmenter.segment(text)).flatMap(({ segment, isWordLike }) => (isWordLike ? segment : []));
}

/** Those things that share rare words with a text, likeliest first. This only chooses what a model is shown first. */
export function related<Thing>(text: string, things: readonly Thing[], textOf: (thing: Thing) => string): Thing[] {
  const segments = segmentedWords(text.slice(0, 4000).toLowerCase());
  const words = [...new Set(segments)].filter(({ length }) => length > 1).slice(0, MOST_WORDS);
  const texts = things.map((thing) => textOf(thing).slice(0, 4000).toLowerCase());
  const scores = texts.map(() => 0);
  for (const word of words) {
    const whole = new RegExp(`(?<![a-z])${word.replace(/[^\p{L}\p{N}]/gu, ".")}(?![a-z])`);
    const holding = texts.flatMap((each, at) => (each.includes(word) && whole.test(each) ? at : []));
    for (const at of holding) scores[at] += 1 / holding.length ** 2;
  }
  const order = [...things.keys()].filter((at) => scores[at] > 0).sort((a, b) => scores[b] - scores[a] || b - a);
  return order.map((at) => things[at]);
}
