import { isAbsolute, posix } from "node:path";
import { quote } from "../../model/wording.js";
import { matchSegment, parseSegment, type Segment } from "./segments.js";
import { Unreadable } from "./surroundings.js";

const MOST_READINGS = 10_000;
// An escape, or the innermost braces that hold a comma. Braces that hold none, as in a range, may stand inside.
const CHOICE = /\\.|\{((?:\\.|[^\\{},]|\{[^{},]*\})*,(?:\\.|[^\\{}]|\{[^{},]*\})*)\}/gs;
/** Stands after a glob that ends in a name: if that is a folder, the glob means all that is in it. */
const CONTENTS = parseSegment("**");

/** How far one reading of a glob has got, on the way down to a file. */
export interface Cursor {
  readonly id: number;
  /** The glob's place in the probe's list. An exclusion applies to the globs before it. */
  readonly glob: number;
  readonly isExclusion: boolean;
  readonly segment: Segment;
  readonly next?: Cursor;
}

/** A glob that matches an entry, or one that goes on inside it. */
interface Hit {
  readonly cursor: Cursor;
  /** Whether the glob spells the entry's name out, where a wildcard might have stood. */
  readonly isNamed: boolean;
}

/** What the globs make of one entry of a folder. */
export interface Selection {
  readonly asFile: readonly Hit[];
  readonly asFolder: readonly Hit[];
  /** The exclusions that go on inside it. */
  readonly exclusions: readonly Cursor[];
}

const isGlobstar = ({ segment }: Cursor): boolean => segment.text === "**";
const isEverything = (cursor: Cursor): boolean => isGlobstar(cursor) && !cursor.next;

/** Each choice that the braces offer, and the braces themselves as part of a name. */
function expandBraces(glob: string): string[] {
  const readings = new Set([glob]);
  const expanded: string[] = [];
  for (const reading of readings) {
    if (readings.size > MOST_READINGS) throw new Unreadable(`The braces of ${quote(glob)} offer too many choices.`);
    const choice = [...reading.matchAll(CHOICE)].find((match) => match[1] !== undefined);
    if (!choice) expanded.push(reading);
    else {
      const options = choice[1].split(/(?<!\\),/);
      const [before, after] = [reading.slice(0, choice.index), reading.slice(choice.index + choice[0].length)];
      for (const option of [...options, `\\{${options.join("\\,")}\\}`]) readings.add(before + option + after);
    }
  }
  return expanded;
}

function segmentsOf(reading: string): Segment[] {
  const steps = posix.normalize(reading).split("/");
  const segments = steps.filter((step) => step !== "" && step !== ".").map(parseSegment);
  const meansFolders = segments.length === 0 || (reading.endsWith("/") && segments.at(-1)?.wildcards);
  return meansFolders ? [...segments, parseSegment("**")] : segments;
}

/** The cursors at the top of a tree. `toRelative` turns an absolute glob into one that starts there. */
export function parseGlobs(globs: readonly string[], toRelative: (glob: string) => string): Cursor[] {
  let id = 0;
  function parse(text: string, glob: number, isExclusion: boolean): Cursor[] {
    return expandBraces(text).flatMap((reading) => {
      if (reading === "") return [];
      const segments = segmentsOf(isAbsolute(reading) ? toRelative(reading) : reading);
      const link = (next: Cursor | undefined, segment: Segment): Cursor => ({
        id: id++,
        glob,
        isExclusion,
        segment,
        next,
      });
      const inside = segments.at(-1)?.wildcards ? undefined : link(undefined, CONTENTS);
      return segments.reduceRight(link, inside) ?? [];
    });
  }
  return globs.flatMap((text, glob) => {
    if (text.startsWith("!")) {
      // A file's own name may begin with "!".
      const asName = /^[^/]*[*?]/.test(text)
        ? []
        : parse(text, glob, false).filter((cursor) => !cursor.segment.isAmbiguous);
      return [...parse(text.slice(1), glob, true), ...asName];
    }
    const isWindowsPath = /^[^\\/]+\\[^/]*$/.test(text);
    return [text, ...(isWindowsPath ? [text.replaceAll("\\", "/")] : [])].flatMap((each) => parse(each, glob, false));
  });
}

/** The only names that the cursors can match, or `undefined` if one of them is a pattern. */
export function namesOf(cursors: readonly Cursor[]): string[] | undefined {
  if (cursors.some(({ segment }) => segment.wildcards || segment.isAmbiguous)) return undefined;
  return cursors.flatMap(({ segment }) => [segment.text, segment.name]);
}

/** Moves the cursors over the entries of one folder. */
export function select(cursors: readonly Cursor[], names: ReadonlySet<string>): Map<string, Selection> {
  const live = new Set(cursors);
  // "**" also stands for no folder at all.
  for (const cursor of live) if (isGlobstar(cursor) && cursor.next) live.add(cursor.next);
  const hits = new Map<string, Hit[]>();
  for (const cursor of live) {
    for (const [name, isNamed] of matchSegment(cursor.segment, names, cursor.isExclusion)) {
      if (!hits.has(name)) hits.set(name, []);
      hits.get(name)?.push({ cursor, isNamed });
    }
  }
  return new Map([...hits].map(([name, list]) => [name, weigh(list)]));
}

function weigh(hits: readonly Hit[]): Selection {
  const [asFile, asFolder, exclusions]: [Hit[], Hit[], Cursor[]] = [[], [], []];
  // The place in the list of the last exclusion that takes the entry out.
  let [fileExcludedAt, folderExcludedAt] = [-1, -1];
  for (const { cursor, isNamed } of hits) {
    const { glob, next } = cursor;
    const isLast = !next || next.segment === CONTENTS;
    const following = isLast && !isNamed ? undefined : next;
    const inside = isGlobstar(cursor) ? cursor : following;
    if (!cursor.isExclusion) {
      if (isLast) asFile.push({ cursor, isNamed });
      if (inside) asFolder.push({ cursor: inside, isNamed });
      continue;
    }
    const takesContents = inside !== undefined && isEverything(inside);
    if (isLast || (takesContents && isNamed)) fileExcludedAt = Math.max(fileExcludedAt, glob);
    if (takesContents) folderExcludedAt = Math.max(folderExcludedAt, glob);
    else if (inside) exclusions.push(inside);
  }
  return {
    asFile: asFile.filter(({ cursor }) => cursor.glob >= fileExcludedAt),
    asFolder: asFolder.filter(({ cursor }) => cursor.glob >= folderExcludedAt),
    exclusions,
  };
}
