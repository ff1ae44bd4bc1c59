import { daysIn, keysOffered } from "./dates.js";
import { keyOfToken, NUMBER, TOKEN, tidied } from "./values.js";

/** Past this, `TOKEN` cuts a run of characters in the middle of a word. */
const LONGEST_TOKEN = 400;
const [UNSEEN, SEPARATOR, JOINER, FOREIGN] = [0, 1, 2, 3];
/** By UTF-16 code: an ASCII word's character in lower case, or else one of those four. */
const CLASSES = new Uint8Array(1 << 16);

function classOf(code: number): number {
  const character = String.fromCharCode(code);
  if (/\w/.test(character)) return character.toLowerCase().charCodeAt(0);
  return "./@-".includes(character) ? JOINER : /[\p{L}\p{N}\p{Cs}]/u.test(character) ? FOREIGN : SEPARATOR;
}

const hashed = (hash: number, code: number): number => (Math.imul(hash, 131) + code) | 0;

/** A word that each mention of a key has, and few other texts: "cart" in `src/cart.js`, and "1" in 1.25 or 1.250. */
function tellingWordOf(key: string): string {
  const words = key.match(/\w+/g) ?? [""];
  return NUMBER.test(key) ? words[0] : words.reduce((best, word) => (word.length >= best.length ? word : best));
}

/** The keys of the values that calls carry, and a search for them. */
export class SoughtKeys {
  readonly #keys: ReadonlySet<string>;
  /** A bit for the hash of each key's telling word. Its length is a power of two, and few other words fall on a bit. */
  readonly #bits: Int32Array;
  #hasDays = false;

  constructor(keys: Iterable<string>) {
    this.#keys = new Set(keys);
    this.#bits = new Int32Array(2 << (32 - Math.clz32(this.#keys.size)));
    for (const key of this.#keys) {
      if (key.includes(" ")) this.#hasDays = true;
      const hash = Buffer.from(tellingWordOf(key)).reduce(hashed, 0);
      this.#bits[(hash >>> 5) & (this.#bits.length - 1)] |= 1 << hash;
    }
  }

  has(key: string): boolean {
    return this.#keys.has(key);
  }

  /** Calls `visit` with each of the keys that a text mentions, and with the words that do. */
  eachIn(text: string, visit: (key: string, written: string) => void): void {
    if (this.#keys.size === 0) return;
    const offer = (key: string, written: string) => this.#keys.has(key) && visit(key, written);
    for (const token of likelyRuns(tidied(text), this.#bits).join(" ").match(TOKEN) ?? []) {
      const key = keyOfToken(token);
      offer(key, token);
      if (!/[/.-]/.test(key) || NUMBER.test(key)) continue;
      offer(key.slice(key.lastIndexOf("/") + 1), token);
      for (const part of key.split(/[/.-]/)) offer(part, token);
    }
    for (const day of this.#hasDays ? daysIn(text) : []) for (const key of keysOffered(day)) offer(key, day.written);
  }
}

/** Most of a log is results, and most of their words are not sought. This drops those without making strings of them. */
function likelyRuns(text: string, bits: Int32Array): string[] {
  const runs: string[] = [];
  let start = 0;
  let hash = 0;
  let isLikely = false;
  for (let at = 0; at <= text.length; at++) {
    const code = at < text.length ? text.charCodeAt(at) : 0;
    if (CLASSES[code] === UNSEEN) CLASSES[code] = classOf(code);
    const found = CLASSES[code];
    if (found > FOREIGN) hash = hashed(hash, found);
    else {
      isLikely ||= found === FOREIGN || (hash !== 0 && (bits[(hash >>> 5) & (bits.length - 1)] & (1 << hash)) !== 0);
      hash = 0;
      if (found !== SEPARATOR) continue;
      if (isLikely || at - start > LONGEST_TOKEN) runs.push(text.slice(start, at));
      start = at + 1;
      isLikely = false;
    }
  }
  return runs;
}
