// The files that changes leave to be looked at, in words for the model.
import { isSeen } from "../../agent/names.js";
import { isWithdrawn } from "../../core/model/item.js";
import { firstFew, literal, quote } from "../../core/model/wording.js";
import type { Item, Overview } from "../../index.js";
import { suggested } from "../invocation.js";
import { byLikelihood } from "../project/likelihood.js";
import { contentSeen, fileSeen } from "../project/seen.js";
import { linesChanged } from "../project/tree.js";
import { isCorrectedWords, type Waiting } from "../project/written.js";
import { linesWithin } from "./answer.js";
import type { HookSession } from "./session.js";

const MOST_SUGGESTED = 4;
const LONGEST_CHANGE = 500;

/** One entry of a note: a change, the names by which it is reviewed, and its files by their labels. */
interface NoteEntry {
  readonly line: string;
  readonly names: string[];
  readonly lists: Record<string, string[]>;
}

/** What is waiting for this session. A change to a file that only another session read counts only if the user named that file. */
export function waitingFor({ name, seen, written }: HookSession, status?: Overview): Waiting[] {
  const specs = seen.specs.map(({ id }) => id);
  return written
    .waiting(status)
    .filter(({ rule }) => !isSeen(rule.id) || rule.session === name || specs.includes(rule.id));
}

function changedFiles(files: readonly Item[]): string {
  const [changed, gone] = [false, true].map((isGone) => [
    ...new Set(files.filter((file) => !contentSeen(file).digest === isGone).map(fileSeen)),
  ]);
  const parts = [
    changed.length > 0 && `${firstFew(changed, 20)} ${changed.length > 1 ? "have" : "has"} changed`,
    gone.length > 0 && `${firstFew(gone, 20)} ${gone.length > 1 ? "are" : "is"} gone`,
  ];
  return `${parts.filter(Boolean).join(", and ")} since being read`;
}

function entryOfWords({ rule, reopened, review }: Waiting): NoteEntry {
  const happened = isWithdrawn(rule.status) ? "was dropped. It said" : "has changed. It now says";
  const [what, under] = isCorrectedWords(rule.id)
    ? ["The user has corrected their words. They now say", "since the earlier words"]
    : [`The rule ${quote(rule.id)} ${happened}`, "under it"];
  const others = `${reopened.length > 0 ? "Also written" : "Written"} ${under}`;
  return {
    line: `${what}: ${quote(rule.text)}`,
    names: [rule.id],
    lists: { "Relied on it": reopened, [others]: review },
  };
}

/** A pull may change many files that were read, and the same work is under most of them. So they share one entry. */
async function entryOfFiles({ ledger, folder }: HookSession, waiting: readonly Waiting[]): Promise<NoteEntry> {
  const files = waiting.map(({ rule }) => rule);
  const [path, ...others] = new Set(files.map(fileSeen));
  const names = others.length === 0 ? [path] : [...new Set(files.map(({ id }) => id.split(":", 2).join(":")))];
  const byRank = waiting.flatMap(({ review }) => [...review.entries()]).sort(([a], [b]) => a - b);
  const work = [...new Set(byRank.map(([, name]) => name))];
  const { digest } = contentSeen(files[0]);
  const read = ledger
    .versions(files[0].id)
    .map(contentSeen)
    .findLast((each) => !each.news && each.digest !== digest);
  const [was, now] =
    (others.length === 0 && digest && read?.digest && (await linesChanged(folder, path, read.digest))) || [];
  const said = [was && ` It no longer has ${literal(was)}.`, now && ` It now has ${literal(now)}.`].join("");
  const ranked = said ? Object.values(byLikelihood(folder, work, was || now || "", now ?? "")).flat() : work;
  const line = `${changedFiles(files)}.${said.length <= LONGEST_CHANGE ? said : ""}`;
  return { line, names, lists: { "Written after it was read": ranked } };
}

/** The files that are to be looked at, likeliest first, and how to close their entries. */
export async function waitingNote(session: HookSession, waiting: readonly Waiting[], room: number): Promise<string> {
  if (waiting.length === 0) return "";
  const { host } = session;
  const ofFiles = waiting.filter(({ rule }) => isSeen(rule.id));
  const entries = waiting.filter((each) => !ofFiles.includes(each)).map(entryOfWords);
  if (ofFiles.length > 0) entries.unshift(await entryOfFiles(session, ofFiles));
  const names = entries.flatMap((entry) => entry.names);
  const commands =
    names.length > MOST_SUGGESTED ? "" : `, or run ${names.map((name) => suggested("reviewed", name)).join(" and ")}`;
  const advice = `Check each file against the change, likeliest first. Editing a file closes its entry. If the rest are right as they are, call the \`reviewed\` tool with ${firstFew(names, 10)}${commands}.`;
  const rest = `${suggested("summary")} lists them all.`;
  const left = room - host.sizeOf(advice + rest) - 40;
  // What the entries' own lines leave is shared out evenly among their files.
  const spare = left - entries.reduce((sum, { line }) => sum + host.sizeOf(line) + 80, 0);
  const forEach = spare / entries.flatMap(({ lists }) => Object.values(lists).flat()).length;
  const listed = ([label, files]: [string, string[]]): string =>
    files.length > 0
      ? `\n  ${label}: ${linesWithin(host, Math.max(80, forEach * files.length), files.map(literal), ", ")}`
      : "";
  const texts = entries.map(({ line, lists }) => `- ${line}${Object.entries(lists).map(listed).join("")}`);
  const text = linesWithin(host, left, texts);
  return [text, text.includes("… and ") ? `${advice} ${rest}` : advice].join("\n");
}

/** For files that have changed with no work under them. */
export const readAgain = (files: readonly Item[]): string =>
  files.length > 0 ? `${changedFiles(files)}. Do not go by what you read before.` : "";
