import { daysIn, keysOffered } from "./dates.js";
import { keyOf, NUMBER, TOKEN, tidied } from "./values.js";

/** The first word of a key: "src" in `src/cart.js`. Whatever mentions the key has that word. */
const FIRST_WORD = /\w+/;
/** Past this, `TOKEN` cuts a run of characters in the middle of a word. */
const LONGEST_TOKEN = 400;
const [SEPARATOR, JOINER] = [0, 1];
/** By ASCII code: a word's character in lower case, or else one of those two. */
const CLASSES = Uint8Array.from({ length: 128 }, (_, code) => {
  const character = String.fromCharCode(code);
  return /\w/.test(character) ? character.toLowerCase().charCodeAt(0) : "./@-".includes(character) ? JOINER : SEPARATOR;
});

const hashed = (hash: number, code: number): number => (Math.imul(hash, 131) + code) | 0;

/** The keys of the values that calls carry, and a search for them. */
export class SoughtKeys {
  readonly #keys: ReadonlySet<string>;
  /** A 1 at the hash of each key's first word. Its length is a power of two, and few others fall on a 1. */
  readonly #firstWords: Uint8Array;
  #hasDays = false;

  constructor(keys: Iterable<string>) {
    this.#keys = new Set(keys);
    this.#firstWords = new Uint8Array(32 << (32 - Math.clz32(this.#keys.size)));
    for (const key of this.#keys) {
      const word = FIRST_WORD.exec(key)?.[0] ?? "";
      if (key.includes(" ")) this.#hasDays = true;
      const hash = [...word].reduce((sum, letter) => hashed(sum, letter.charCodeAt(0)), 0);
      this.#firstWords[hash & (this.#firstWords.length - 1)] = 1;
    }
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  /** Calls `visit` with each of the keys that a text mentions, and with the words that do. */
  eachIn(text: string, visit: (key: string, written: string) => void): void {
    const offer = (key: string, written: string) => this.#keys.has(key) && visit(key, written);
    for (const token of this.#likelyRuns(tidied(text)).join(" ").match(TOKEN) ?? []) {
      const key = keyOf(token);
      offer(key, token);
      if (!/[/.-]/.test(key) || NUMBER.test(key)) continue;
      offer(key.slice(key.lastIndexOf("/") + 1), token);
      for (const part of key.split(/[/.-]/)) offer(part, token);
    }
    for (const day of this.#hasDays ? daysIn(text) : []) for (const key of keysOffered(day)) offer(key, day.written);
  }

  /** Most of a log is results, and most of their words are not sought. This drops those without making strings of them. */
  #likelyRuns(text: string): string[] {
    const runs: string[] = [];
    const firstWords = this.#firstWords;
    let start = 0;
    let hash = 0;
    let isLikely = false;
    for (let at = 0; at <= text.length; at++) {
      const code = at < text.length ? text.charCodeAt(at) : 0;
      if (code >= CLASSES.length) isLikely = true;
      else if (CLASSES[code] > JOINER) hash = hashed(hash, CLASSES[code]);
      else {
        isLikely ||= hash !== 0 && firstWords[hash & (firstWords.length - 1)] === 1;
        hash = 0;
        if (CLASSES[code] === JOINER) continue;
        if (isLikely || at - start > LONGEST_TOKEN) runs.push(text.slice(start, at));
        start = at + 1;
        isLikely = false;
      }
    }
    return runs;
  }
}
