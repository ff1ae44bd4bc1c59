import { quote } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import { leavesOf } from "../text/values.js";
import { edgeTo, fileName, type InferredEdge, type PastResult, type RecentPast } from "./memory.js";

const isEmpty = ({ text }: PastResult): boolean =>
  /^(?:\[\]|\{\}|null|no \w+(?: \w+)? found\.?)$/i.test(text.slice(0, 60).trim());
const isEdit = ({ nature, files, isShell }: Action): boolean => nature === "effect" && files.length > 0 && !isShell;
const isSameFile = (a: string, b: string): boolean => a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);

/** An error that sent the agent elsewhere, or that this call tries again after. */
export function redirect(action: Action, memory: RecentPast): InferredEdge[] {
  const last = memory.outcomes.at(-1);
  const isDeadEnd = (each: PastResult): boolean =>
    each.failed || (isEmpty(each) && (each.action.name !== action.name || action.files.length > 0));
  const attempt = memory.outcomes.findLast((outcome) => outcome.action.name === action.name);
  const answered = (each: PastResult): string => `${quote(each.action.name)} had answered ${quote(each.text)}`;
  return [
    ...edgeTo(last && last.order > memory.turnOrder && isDeadEnd(last) && last, "error", answered),
    ...edgeTo(attempt?.failed && !action.isShell && attempt, "error", answered),
  ];
}

const SHORTEST_TELLING_LINE = 12;
const MOST_LINES = 400;
const LONGEST_READ = 100_000;
const namedLines = new WeakMap<Action, ReadonlySet<string>>();

/** The lines that an edit names, without the marks of a patch. */
function linesNamedBy(action: Action): ReadonlySet<string> {
  const known = namedLines.get(action);
  if (known) return known;
  const texts = leavesOf(action.input).filter(([field]) => !/path|file/i.test(field));
  const all = texts.flatMap(([, text]) => text.split("\n", MOST_LINES)).map((line) => line.replace(/^[+-]/, "").trim());
  const telling = all.filter((line) => line.length >= SHORTEST_TELLING_LINE && !line.startsWith("***"));
  const lines = new Set(telling.slice(0, MOST_LINES));
  namedLines.set(action, lines);
  return lines;
}

/** An edit rests on the agent's last sight of the file, and on the edit since then whose lines it touches. */
export function sameFile(action: Action, memory: RecentPast): InferredEdge[] {
  return action.files.flatMap((path): InferredEdge[] => {
    const touches = (memory.files.get(fileName(path)) ?? []).filter((touch) =>
      touch.action.files.some((other) => isSameFile(path, other)),
    );
    const edge = (source: PastResult | undefined, how: string) =>
      edgeTo(source, "file", () => `it ${how} ${quote(path)}`);
    const edits = touches.filter((touch) => touch.action.nature === "effect");
    const reads = touches.filter((touch) => touch.action.nature === "lookup");
    if (action.nature !== "effect") {
      // The first look at a file in this turn is what tells the agent where else in it to look.
      const first = reads.find((touch) => touch.order > memory.turnOrder);
      return [...edge(edits.at(-1), "wrote"), ...edge(first, "read")];
    }
    const lines = [...linesNamedBy(action)];
    const read = reads.findLast((touch) => touch.text.slice(0, LONGEST_READ).includes(lines[0])) ?? reads.at(-1);
    const overlaps = (theirs: ReadonlySet<string>): boolean => lines.some((line) => theirs.has(line));
    const overlapped = edits.findLast((edit) => overlaps(linesNamedBy(edit.action)));
    return [...edge(read, "read"), ...edge(overlapped ?? (read ? undefined : edits.at(-1)), "wrote")];
  });
}

/** A test, a build or a commit takes in the edits before it, and one shell effect builds on the last. */
export function workingTree(action: Action, memory: RecentPast): InferredEdge[] {
  if (action.nature !== "check" && !action.isShell) return [];
  const done = memory.outcomes.filter((outcome) => outcome.action.nature === "effect" && !outcome.failed);
  const previous = done.findLast((outcome) => outcome.action.isShell);
  const since = action.nature === "check" ? 0 : action.nature === "effect" ? (previous?.order ?? 0) : Infinity;
  const edits = done.filter((outcome) => isEdit(outcome.action) && outcome.order > since);
  const edited = (edit: PastResult): string => quote(edit.action.files[0]);
  const isBuiltOn = previous && (action.nature === "effect" || previous.order > memory.turnOrder);
  return [
    ...edits.map((source) => ({ source, rule: "tree", evidence: `it ran after this edit of ${edited(source)}` })),
    ...edgeTo(isBuiltOn && previous, "tree", () => "it ran after this command had changed things"),
  ];
}
