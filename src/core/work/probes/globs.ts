import { posix } from "node:path";
import micromatch from "micromatch";
import { quote } from "../../model/wording.js";
import { Unreadable } from "./surroundings.js";

// micromatch says what a pattern matches. A tree must also know which names a glob spells out, since those are watched
// even if they are ignored. So a glob is matched one segment at a time, and `app/[slug]` both as a name and as a class.

/** One segment of a glob, and so how far that glob has got on the way down to a file. */
export interface Segment {
  readonly id: number;
  /** The glob's place in the probe's list. An exclusion applies to the globs before it. */
  readonly glob: number;
  readonly isExclusion: boolean;
  readonly text: string;
  /** The names that it spells out, with and without its escapes. None, if it has a `*` or a `?`. */
  readonly names: readonly string[];
  /** Its reading in which only `*` and `?` have a meaning. */
  readonly wildcards?: RegExp;
  /** Its reading as a class or a choice, if it has one. Plain parentheses are part of a name. */
  readonly syntax?: RegExp;
  readonly isLast: boolean;
  /** After a glob's last name this is `**`, since a folder's name stands for all that is in it. */
  readonly next?: Segment;
}

/** A glob that matches an entry, or that goes on inside it at `segment`. */
export interface GlobMatch {
  readonly segment: Segment;
  /** The glob spells the entry's name out, where a wildcard might have stood. */
  readonly isNamed: boolean;
}

/** What the globs make of one entry of a folder. */
export interface EntryMatches {
  readonly asFile: readonly GlobMatch[];
  readonly asFolder: readonly GlobMatch[];
  /** The exclusions that go on inside it. */
  readonly exclusions: readonly Segment[];
}

const MOST_READINGS = 10_000;
const OPTIONS: object = { dot: true, posix: true, nobrace: true, nonegate: true, flags: "s" };
const BRACES = { expand: true, keepEscaping: true, keepQuotes: true };
let segmentsMade = 0;

export const isExclusion = (glob: string): boolean => glob.startsWith("!");

/** Each choice that a glob's braces offer, and the braces themselves as part of a name. `a\b` is also a path on Windows. */
export function readingsOf(glob: string): string[] {
  const choices = glob.split("{").reduce((product, part) => product * part.split(",").length, 1);
  if (choices > MOST_READINGS) throw new Unreadable(`The braces of ${quote(glob)} offer too many choices.`);
  const spellings = /^[^\\/]+\\[^/]*$/.test(glob) ? [glob, glob.replaceAll("\\", "/")] : [glob];
  return [...new Set(spellings.flatMap((text) => [text, ...micromatch.braces(text, BRACES)]))].filter(Boolean);
}

function segmentOf(of: Pick<Segment, "glob" | "isExclusion">, text: string, next?: Segment): Segment {
  const unescaped = text.replace(/\\./gs, "");
  const literally = text.replace(/\\.|[^\w*?\u0080-\uffff]/gs, (character) => `\\${character.slice(-1)}`);
  const wildcards = /[*?]/.test(unescaped) ? micromatch.makeRe(literally, OPTIONS) : undefined;
  const syntax = /[[|]|[@+!*?]\(/.test(unescaped) ? micromatch.makeRe(text, OPTIONS) : undefined;
  const names = wildcards ? [] : [text, text.replace(/\\(.)/gs, "$1")];
  const contents = wildcards || next ? undefined : segmentOf(of, "**");
  return { ...of, id: segmentsMade++, text, names, wildcards, syntax, isLast: !next, next: next ?? contents };
}

/** The first segment of each reading of each glob. `apps/*` with a slash after it means folders. */
export function parseGlobs(globs: readonly string[], toRelative: (reading: string) => string): Segment[] {
  const parse = (text: string, of: Pick<Segment, "glob" | "isExclusion">): Segment[] =>
    readingsOf(text).map((reading) => {
      const path = posix.normalize(`./${toRelative(reading)}`.replace(/[*?][^/]*\/+$/, "$&**"));
      const steps = path.split("/").filter((step) => step !== "" && step !== ".");
      const link = (next: Segment | undefined, step: string): Segment => segmentOf(of, step, next);
      return steps.reduceRight(link, undefined) ?? segmentOf(of, "**");
    });
  return globs.flatMap((text, glob) => {
    const included = parse(text, { glob, isExclusion: false });
    // A file's own name may begin with "!".
    const asName = included.filter(({ wildcards, syntax }) => !wildcards && !syntax);
    return isExclusion(text) ? [...parse(text.slice(1), { glob, isExclusion: true }), ...asName] : included;
  });
}

const matchesLiterally = ({ names, wildcards }: Segment, name: string): boolean =>
  names.includes(name) || wildcards?.test(name) === true;

/** `**` also stands for no folder at all. */
export function withSkipped(segments: readonly Segment[]): Segment[] {
  const all = new Set(segments);
  for (const { text, next } of all) if (text === "**" && next) all.add(next);
  return [...all];
}

/** Where `[slug]` is a name in the folder too, the reading that watches more is taken: an exclusion has only the name. */
export function amongNames(segment: Segment, names: readonly string[]): Segment {
  const isName = segment.isExclusion && segment.syntax && names.some((name) => matchesLiterally(segment, name));
  return isName ? { ...segment, syntax: undefined } : segment;
}

export function matchEntry(segments: readonly Segment[], name: string): EntryMatches {
  const [asFile, asFolder, exclusions]: [GlobMatch[], GlobMatch[], Segment[]] = [[], [], []];
  // The place in the list of the last exclusion that takes the entry out.
  let [fileExcludedAt, folderExcludedAt] = [-1, -1];
  for (const segment of segments) {
    const { glob, text, isLast } = segment;
    const isSyntax = name !== ".." && segment.syntax?.test(name) === true;
    if (!isSyntax && !matchesLiterally(segment, name)) continue;
    // `@(a|b)` spells its names out, and `[ab]` does not.
    const isNamed = segment.names.includes(name) || (isSyntax && !segment.isExclusion && !/[*?![]/.test(text));
    const inside = text === "**" ? segment : isLast && !isNamed ? undefined : segment.next;
    if (segment.isExclusion) {
      const takesAll = inside?.text === "**" && !inside.next;
      if (isLast || (takesAll && isNamed)) fileExcludedAt = Math.max(fileExcludedAt, glob);
      if (takesAll) folderExcludedAt = Math.max(folderExcludedAt, glob);
      else if (inside) exclusions.push(inside);
    } else {
      if (isLast) asFile.push({ segment, isNamed });
      if (inside) asFolder.push({ segment: inside, isNamed });
    }
  }
  return {
    asFile: asFile.filter(({ segment }) => segment.glob >= fileExcludedAt),
    asFolder: asFolder.filter(({ segment }) => segment.glob >= folderExcludedAt),
    exclusions,
  };
}
