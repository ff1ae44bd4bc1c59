import { readdirSync } from "node:fs";
import { posix } from "node:path";
import micromatch from "micromatch";
import { quote } from "../../model/wording.js";
import { ifPossible } from "./paths.js";
import { Unreadable } from "./surroundings.js";

// micromatch says what a pattern matches. A tree must also know which names a glob spells out, since those are watched
// even if they are ignored. So a glob is matched one segment at a time, and `app/[slug]` both as a name and as a class.

/** One segment of a glob, and so how far that glob has got on the way down to a file. */
export interface Segment {
  readonly id: number;
  readonly text: string;
  /** The names that it spells out, with and without its escapes. None, if it has a `*` or a `?`. */
  readonly names: readonly string[];
  /** Its reading in which only `*` and `?` have a meaning. */
  readonly wildcards?: RegExp;
  /** Its reading as a class or a choice, if it has one. Plain parentheses are part of a name. */
  readonly syntax?: RegExp;
  /** That reading spells its names out, as `@(a|b)` does and `[ab]` does not. */
  readonly listsNames: boolean;
  readonly isLast: boolean;
  /** After a glob's last name this is `**`, since a folder's name stands for all that is in it. */
  readonly next?: Segment;
}

export interface SegmentMatch {
  readonly isLast: boolean;
  /** The segment spells the name out, where a wildcard might have stood. */
  readonly isNamed: boolean;
  /** Where the glob goes on, if the name is a folder's. */
  readonly inside?: Segment;
}

const MOST_READINGS = 10_000;
const OPTIONS: object = { dot: true, posix: true, nobrace: true, nonegate: true, flags: "s" };
const BRACES = { expand: true, keepEscaping: true, keepQuotes: true };
let segmentsMade = 0;

/** Each choice that a glob's braces offer, and the braces themselves as part of a name. `a\b` is also a path on Windows. */
export function readingsOf(glob: string): string[] {
  const choices = glob.split("{").reduce((product, part) => product * part.split(",").length, 1);
  if (choices > MOST_READINGS) throw new Unreadable(`The braces of ${quote(glob)} offer too many choices.`);
  const spellings = /^[^\\/]+\\[^/]*$/.test(glob) ? [glob, glob.replaceAll("\\", "/")] : [glob];
  return [...new Set(spellings.flatMap((text) => [text, ...micromatch.braces(text, BRACES)]))].filter(Boolean);
}

function segmentOf(text: string, next?: Segment): Segment {
  const unescaped = text.replace(/\\./gs, "");
  const literally = text.replace(/\\.|[^\w*?\u0080-\uffff]/gs, (character) => `\\${character.slice(-1)}`);
  const wildcards = /[*?]/.test(unescaped) ? micromatch.makeRe(literally, OPTIONS) : undefined;
  const syntax = /[[|]|[@+!*?]\(/.test(unescaped) ? micromatch.makeRe(text, OPTIONS) : undefined;
  const names = wildcards ? [] : [text, text.replace(/\\(.)/gs, "$1")];
  const listsNames = !/[*?![]/.test(text);
  const contents = wildcards || next ? undefined : segmentOf("**");
  return { id: segmentsMade++, text, names, wildcards, syntax, listsNames, isLast: !next, next: next ?? contents };
}

/** The first segment of one reading of a glob. `apps/*` with a slash after it means folders. */
export function parseGlob(reading: string): Segment {
  const steps = posix.normalize(`./${reading}`.replace(/[*?][^/]*\/+$/, "$&**")).split("/");
  const link = (next: Segment | undefined, step: string): Segment => segmentOf(step, next);
  return steps.filter((step) => step !== "" && step !== ".").reduceRight(link, undefined) ?? segmentOf("**");
}

export const isPlainName = ({ wildcards, syntax }: Segment): boolean => !wildcards && !syntax;

const matchesLiterally = ({ names, wildcards }: Segment, name: string): boolean =>
  names.includes(name) || wildcards?.test(name) === true;

/** The segments to try in a folder, after those that lead into it. `**` also stands for no folder at all. */
export function segmentsInside(matches: readonly Pick<SegmentMatch, "inside">[]): Segment[] {
  const segments = new Set(matches.flatMap(({ inside }) => inside ?? []));
  for (const { text, next } of segments) if (text === "**" && next) segments.add(next);
  return [...segments];
}

/** Where `[slug]` is a name in the folder too, the reading that watches more is taken: an exclusion has only the name. */
export function asExclusionIn(folder: string, segment: Segment): Segment {
  const hasName =
    segment.syntax && ifPossible(() => readdirSync(folder))?.some((name) => matchesLiterally(segment, name));
  return segment.syntax ? { ...segment, listsNames: false, syntax: hasName ? undefined : segment.syntax } : segment;
}

export function matchesOf(segments: readonly Segment[], name: string): SegmentMatch[] {
  return segments.flatMap((segment) => {
    const { text, names, syntax, listsNames, isLast, next } = segment;
    const isSyntax = syntax?.test(name) === true;
    if (!isSyntax && !matchesLiterally(segment, name)) return [];
    const isNamed = names.includes(name) || (isSyntax && listsNames);
    return { isLast, isNamed, inside: text === "**" ? segment : isLast && !isNamed ? undefined : next };
  });
}

/** Whether a glob matches all that is in a folder. */
export const takesContents = ({ inside }: SegmentMatch): boolean => inside?.text === "**" && !inside.next;
