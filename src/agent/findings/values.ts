// Old words get an item of their own when they are first corrected. Its source dates it, so work since is under it.
import type { Command } from "../../core/model/commands.js";
import { defined } from "../../core/model/json.js";
import { quote } from "../../core/model/wording.js";
import { suggestion } from "../inference/infer.js";
import { valueId } from "../names.js";
import { excerpt } from "../text/excerpt.js";
import { asWritten } from "../text/wording.js";
import type { Dialogue, Line, Statement } from "./dialogue.js";
import { madeOn, pinTo } from "./evidence.js";
import { type ChangeFinding, type Finder, type Ruling, reject } from "./finding.js";
import { bare, isSame, latestTyped, typedAt } from "./quotation.js";
import { proposing, reasonFor } from "./rules.js";

const LONGEST_QUOTATION = 600;
const UNSAID = "What was taken for granted until then";

/** Words, and where they stand. Only what the user typed has their authority. */
interface PlacedWords {
  readonly text: string;
  readonly line: Line;
  readonly isTyped: boolean;
}

export const wholeOf = ({ call, text }: Line): string =>
  call ? `${call.name} ${JSON.stringify(call.input)} ${text}` : text;
const overlaps = (a: string, b: string): boolean => Boolean(asWritten(bare(a), b) ?? asWritten(bare(b), a));

/** A reader that names the line has made its point even if it misquotes, so then the whole line stands for the words. */
function locateWords(line: Line, words: string, finder: Finder): PlacedWords {
  const text = asWritten(bare(words), wholeOf(line)) ?? excerpt(wholeOf(line), LONGEST_QUOTATION);
  const isTyped = typedAt(text, line, finder) ?? typedAt(text.split("\n")[0], line, finder);
  return { text, line, isTyped: isTyped !== undefined };
}

/** The item that the old words have already, unless the user has said them anew since. */
export function valueMeant({ was, wasIn }: ChangeFinding, { values, lines }: Dialogue): Statement | undefined {
  const isCurrent = ({ id, text, order }: Statement): boolean =>
    id === was || (wasIn ? order === wasIn.order && overlaps(was, text) : isSame(text, was));
  const current =
    values.findLast((value) => isCurrent(value) && value.version > 1) ?? values.findLast(({ id }) => id === was);
  const former = wasIn ? undefined : values.findLast(({ earlier }) => earlier.some((text) => overlaps(text, was)));
  const isSaidAgain = lines.some(
    ({ role, order, text }) => role === "user" && order > (former?.order ?? 0) && asWritten(was, text),
  );
  return current ?? (isSaidAgain ? undefined : former);
}

/** The lines that the old words may be those of. */
function sourcesOf({ was, wasIn }: ChangeFinding, lines: readonly Line[]): Line[] {
  const named = wasIn ?? lines.find(({ id }) => id === was);
  if (named) return [named];
  const holding = lines.filter((line) => asWritten(was, wholeOf(line)));
  const said = holding.filter(({ role }) => role === "user");
  return said.length > 0 ? said : holding;
}

export const wordsOfMessage = (id: string) => [suggestion(id, "words", "they are words of this message")];

function revision(id: string, { text, line, isTyped }: PlacedWords): Extract<Command, { op: "revise" }> {
  const change = { op: "revise", id, text, authority: isTyped ? "user" : "tool" } as const;
  if (line.role === "user")
    return { ...change, reliesOn: wordsOfMessage(line.id), reason: reasonFor(text), source: line.id };
  // It names no source, since work that had the result before it may still have overlooked this part.
  return { ...change, authority: "tool", reliesOn: [], reason: `${line.call?.name} later returned ${quote(text)}` };
}

const pinning = (work: readonly Line[], value: Pick<Statement, "id" | "version" | "text">): Command[] =>
  work.map(({ id }) => ({ op: "infer", id, add: [pinTo(value)] }));

function reviseKnown(value: Statement, finding: ChangeFinding, { lines }: Dialogue, finder: Finder): Ruling {
  const { id, order, earlier } = value;
  const { nowIn } = finding;
  const unchanged: Ruling = { does: "revises", id, now: value.text, commands: [] };
  const later = lines.filter((line) => line.order > order);
  const isRepeated =
    !nowIn &&
    overlaps(finding.now, value.text) &&
    !later.some(({ text, role }) => role === "user" && asWritten(bare(finding.now), text));
  if (isSame(finding.now, value.text) || isRepeated) return unchanged;
  // "The original day was right" names no day. Only a judge may take it for the user's earlier words.
  const recalled = earlier.findLast((text) => isSame(text, finding.now));
  const { words, line } = nowIn ? { words: finding.now, line: nowIn } : latestTyped(finding.now, later, finder);
  const now = recalled ? { text: recalled, line, isTyped: true } : locateWords(line, words, finder);
  const between = later.filter((each) => each.order < line.order);
  const work = madeOn(value.text, now.text, between);
  return { ...unchanged, now: now.text, commands: [...pinning(work, value), revision(id, now)] };
}

export function checkValueChange(finding: ChangeFinding, dialogue: Dialogue, finder: Finder): Ruling {
  const { session, scope, lines } = dialogue;
  const { was, nowIn } = finding;
  const known = finder === "plain" ? undefined : valueMeant(finding, dialogue);
  // A tool's words can cast doubt on the user's, and never change them.
  if (known && (!nowIn || locateWords(nowIn, finding.now, finder).isTyped))
    return reviseKnown(known, finding, dialogue, finder);

  const typed = nowIn ? undefined : latestTyped(finding.now, lines, finder);
  const now = typed
    ? { text: typed.words, line: typed.line, isTyped: true }
    : locateWords(nowIn as Line, finding.now, finder);
  const before = lines.filter(({ order }) => order < now.line.order);
  const sources = sourcesOf(finding, before);
  // "Not the blue one" may be the first that anyone says of blue.
  if (sources.length === 0 && !nowIn && !asWritten(was, now.line.text)) {
    reject(
      `${quote(was)} was not said here before ${quote(now.text)}. Give \`was\` in the user's own words, or the id of a rule or a call.`,
    );
  }
  const [source = lines[0]] = sources;
  const old =
    sources.length > 0 ? locateWords(source, was, finder) : { text: was || UNSAID, line: source, isTyped: false };
  if (isSame(old.text, now.text)) reject("`was` and `now` are the same.");

  const id = valueId(source.id, old.text, now.line.id);
  // Where the words stand in several messages, nobody knows whose work is meant, so all of it is only listed.
  const isClear = sources.length === 1 || (sources.length > 1 && source.role !== "user");
  const since = isClear ? before.filter(({ order }) => order >= source.order) : [];
  const work = finding.work ?? (was === source.id && source.call ? [source] : madeOn(old.text, now.text, since));
  const reliesOn = old.isTyped ? wordsOfMessage(source.id) : [];
  const authority = old.isTyped && now.isTyped ? "user" : "tool";
  const item = { id, kind: "observation", text: old.text, authority, session, scope, source: source.id } as const;
  const singling = [defined({ op: "record", ...item, reliesOn } as const), ...pinning(work, { ...item, version: 1 })];
  if (finder !== "plain") return { does: "revises", id, now: now.text, commands: [...singling, revision(id, now)] };
  const guess = proposing(id, now.text, now.line.id, [revision(id, now)]);
  return { ...guess, commands: [...singling, ...guess.commands] };
}
