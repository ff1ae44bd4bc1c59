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
import type { Host } from "./hosts/host.js";
import type { HookSession } from "./session.js";

const MOST_COMMANDS = 4;
const MOST_COMPARED = 3;
const LONGEST_CHANGE = 500;

/** `lines` are those that a changed file has lost and gained, where they are known. */
export type WaitingWithLines = Waiting & { readonly lines?: readonly [was: string, now: string] };

/** What is waiting for this session. What other sessions had read is their own business, unless the user set them to it. */
export async function waitingFor(session: HookSession, status?: Overview): Promise<WaitingWithLines[]> {
  const { ledger, seen, written, folder } = session;
  const specs = seen.specs.map(({ id }) => id);
  const waiting: WaitingWithLines[] = written
    .waiting(status)
    .filter(({ rule }) => !isSeen(rule.id) || rule.session === session.name || specs.includes(rule.id));
  for (const entry of waiting
    .filter(({ rule }) => isSeen(rule.id) && contentSeen(rule).digest)
    .slice(0, MOST_COMPARED)) {
    const { rule, review } = entry;
    const had = ledger
      .versions(rule.id)
      .map(contentSeen)
      .findLast(({ digest, news }) => !news && digest !== contentSeen(rule).digest);
    const lines = had?.digest ? await linesChanged(folder, fileSeen(rule), had.digest) : undefined;
    if (!lines) continue;
    const ranked = byLikelihood(folder, review, lines[0] || lines[1], lines[1]);
    waiting[waiting.indexOf(entry)] = { rule, lines, reopened: [], review: [...ranked.reopened, ...ranked.review] };
  }
  return waiting;
}

function changedFiles(files: readonly Item[]): string {
  const names = (isGone: boolean): string[] => [
    ...new Set(files.filter((file) => !contentSeen(file).digest === isGone).map(fileSeen)),
  ];
  const [changed, gone] = [names(false), names(true)];
  const parts = [
    changed.length > 0 && `${firstFew(changed, 20)} ${changed.length > 1 ? "have" : "has"} changed`,
    gone.length > 0 && `${firstFew(gone, 20)} ${gone.length > 1 ? "are" : "is"} gone`,
  ];
  return `${parts.filter(Boolean).join(", and ")} since being read`;
}

/** One entry of a note: a change, the name by which it is reviewed, and its files under their labels. */
type NoteEntry = {
  readonly line: string;
  readonly names: string[];
  readonly lists: [label: string, files: string[]][];
};

function entryOf({ rule, reopened, review }: Waiting): NoteEntry {
  const happened = isWithdrawn(rule.status) ? "was dropped. It said" : "has changed. It now says";
  const [what, under] = isCorrectedWords(rule.id)
    ? ["The user has corrected their words. They now say", "since the earlier words"]
    : [`The rule ${quote(rule.id)} ${happened}`, "under it"];
  const others = `${reopened.length > 0 ? "Also written" : "Written"} ${under}`;
  return {
    line: `${what}: ${quote(rule.text)}`,
    names: [rule.id],
    lists: [
      ["Relied on it", reopened],
      [others, review],
    ],
  };
}

/** A pull may change many files that were read, and the same work is under most of them. */
function entryOfFiles(waiting: readonly WaitingWithLines[]): NoteEntry {
  const files = waiting.map(({ rule }) => rule);
  const paths = [...new Set(files.map(fileSeen))];
  const names = paths.length === 1 ? paths : [...new Set(files.map(({ id }) => id.split(":", 2).join(":")))];
  const [was = "", now = ""] = (paths.length === 1 && waiting[0].lines) || [];
  const said = [was && ` It no longer has ${literal(was)}.`, now && ` It now has ${literal(now)}.`].join("");
  const change = said.length <= LONGEST_CHANGE ? said : "";
  const ranked = waiting.flatMap(({ review }) => review.map((name, at) => ({ name, at }))).sort((a, b) => a.at - b.at);
  return {
    line: `${changedFiles(files)}.${change}`,
    names,
    lists: [["Written after it was read", [...new Set(ranked.map(({ name }) => name))]]],
  };
}

/** The files that changes leave to be looked at, likeliest first, and how their entries are closed. */
export function waitingNote(host: Host, waiting: readonly WaitingWithLines[], room: number): string {
  if (waiting.length === 0) return "";
  const [ofFiles, ofWords] = [true, false].map((side) => waiting.filter(({ rule }) => isSeen(rule.id) === side));
  const entries = [...(ofFiles.length > 0 ? [entryOfFiles(ofFiles)] : []), ...ofWords.map(entryOf)];
  const names = entries.flatMap((entry) => entry.names);
  const commands =
    names.length > MOST_COMMANDS ? "" : `, or run ${names.map((name) => suggested("reviewed", name)).join(" and ")}`;
  const advice = `Check each file against the change, likeliest first. Editing a file closes its entry. If the rest are right as they are, call the \`reviewed\` tool with ${firstFew(names, 10)}${commands}.`;
  const rest = `${suggested("summary")} lists them all.`;
  const left = room - host.sizeOf(advice + rest) - 40;
  const total = entries.flatMap(({ lists }) => lists).reduce((sum, [, files]) => sum + files.length, 0);
  const spare = left - entries.reduce((sum, { line }) => sum + host.sizeOf(line) + 80, 0);
  const texts = entries.map(({ line, lists }) => {
    const shown = lists
      .filter(([, files]) => files.length > 0)
      .map(
        ([label, files]) =>
          `  ${label}: ${linesWithin(host, Math.max(80, (spare * files.length) / total), files.map(literal), ", ")}`,
      );
    return [`- ${line}`, ...shown].join("\n");
  });
  const text = linesWithin(host, left, texts);
  return [text, text.includes("… and ") ? `${advice} ${rest}` : advice].join("\n");
}

/** For files that have changed with no work under them. */
export const readAgain = (files: readonly Item[]): string =>
  files.length > 0 ? `${changedFiles(files)}. Do not go by what you read before.` : "";
