import { runsOn } from "../../model/word-edges.js";
import { unbroken } from "./entry.js";

/** Where a wording starts and ends in the summary, as that was given. */
export type SummarySpan = readonly [start: number, end: number];

/** The filter holds a hash of each run of this many characters. */
const PIECE = 6;
/** A long wording is first tried by its opening, so that most are turned away without being squeezed whole. */
const OPENING = 64;
const RUN = /[^\s\u0085]+/g;

export function squeeze(text: string): string {
  return unbroken(text).replace(/\s+/g, "");
}

/** Finds wording in a text, whatever the white space in either. */
export class WordFinder {
  readonly #text: string;
  readonly #squeezed: string;
  /** For each character of the squeezed text, its place in the given one. */
  readonly #places: number[] = [];
  /** A Bloom filter of the text. Most wordings are absent, and the filter says so without a search from end to end. */
  readonly #pieces: Uint8Array;

  constructor(text: string) {
    this.#text = text;
    const runs = Array.from(text.matchAll(RUN), ({ 0: run, index }) => {
      const safe = unbroken(run);
      for (let at = 0; at < safe.length; at++) this.#places.push(index + Math.min(at, run.length - 1));
      return safe;
    });
    this.#squeezed = runs.join("");
    this.#pieces = new Uint8Array(this.#squeezed.length * 8 + 1);
    for (let at = 0; at + PIECE <= this.#squeezed.length; at++) this.#pieces[this.#slot(this.#squeezed, at)] = 1;
  }

  find(wording: string): SummarySpan[] {
    if (wording.length > OPENING && !this.#mayHave(squeeze(wording.slice(0, OPENING)))) return [];
    const needle = squeeze(wording);
    if (needle === "" || !this.#mayHave(needle)) return [];
    const spans: SummarySpan[] = [];
    for (let at = this.#squeezed.indexOf(needle); at >= 0; ) {
      const [start, end] = [this.#places[at], this.#places[at + needle.length - 1] + 1];
      const isWhole = !runsOn(this.#text, start) && !runsOn(this.#text, end);
      if (isWhole) spans.push([start, end]);
      at = this.#squeezed.indexOf(needle, at + (isWhole ? needle.length : 1));
    }
    return spans;
  }

  #mayHave(needle: string): boolean {
    for (let at = 0; at + PIECE <= needle.length; at++) if (!this.#pieces[this.#slot(needle, at)]) return false;
    return true;
  }

  #slot(text: string, start: number): number {
    let hash = 0;
    for (let at = start; at < start + PIECE; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
    return (hash >>> 0) % this.#pieces.length;
  }
}
