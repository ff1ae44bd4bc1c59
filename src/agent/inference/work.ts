import { quote } from "../../core/model/wording.js";
import type { Action } from "../action.js";
import { leavesOf } from "../text/values.js";
import { type Edge, fileName, type Memory, type Outcome } from "./memory.js";

const isEmpty = ({ text }: Outcome): boolean =>
  /^(?:\[\]|\{\}|null|no \w+(?: \w+)? found\.?)$/i.test(text.slice(0, 60).trim());
const isEdit = ({ nature, files, isShell }: Action): boolean => nature === "effect" && files.length > 0 && !isShell;
const isSameFile = (a: string, b: string): boolean => a === b || a.endsWith(`/${b}`) || b.endsWith(`/${a}`);

/** An error that sent the agent elsewhere, or that this call tries again after. */
export function redirect(action: Action, memory: Memory): Edge[] {
  const last = memory.outcomes.at(-1);
  const isFresh = last && last.order > (memory.turns.at(-1)?.order ?? 0);
  const attempt = memory.outcomes.findLast((outcome) => outcome.action.name === action.name);
  const sources = [
    isFresh && (last.failed || (isEmpty(last) && (last.action.name !== action.name || action.files.length > 0)))
      ? last
      : undefined,
    attempt?.failed && !action.isShell ? attempt : undefined,
  ];
  return sources.flatMap((source) =>
    source
      ? [{ source, rule: "error", evidence: `${quote(source.action.name)} had answered ${quote(source.text)}` }]
      : [],
  );
}

const SHORTEST_TELLING_LINE = 12;
const MOST_LINES = 400;
const LONGEST_READ = 100_000;
const written = new WeakMap<Action, ReadonlySet<string>>();

/** The lines that an edit names, without the marks of a patch. */
function linesOf(action: Action): ReadonlySet<string> {
  let lines = written.get(action);
  if (!lines) {
    const all = leavesOf(action.input).flatMap(([field, leaf]) =>
      /path|file/i.test(field) ? [] : leaf.split("\n", MOST_LINES),
    );
    const bare = all.map((line) => line.replace(/^[+-]/, "").trim());
    lines = new Set(
      bare.filter((line) => line.length >= SHORTEST_TELLING_LINE && !line.startsWith("***")).slice(0, MOST_LINES),
    );
    written.set(action, lines);
  }
  return lines;
}

/** An edit rests on the agent's last sight of the file, and on the edit since then whose lines it touches. */
export function sameFile(action: Action, memory: Memory): Edge[] {
  return action.files.flatMap((path): Edge[] => {
    const touches = (memory.files.get(fileName(path)) ?? []).filter((touch) =>
      touch.action.files.some((other) => isSameFile(path, other)),
    );
    const edge = (source: Outcome | undefined, how: string): Edge[] =>
      source ? [{ source, rule: "file", evidence: `it ${how} ${quote(path)}` }] : [];
    const edits = touches.filter((touch) => touch.action.nature === "effect");
    const reads = touches.filter((touch) => touch.action.nature === "lookup");
    if (action.nature !== "effect") {
      // The first look at a file in this turn is what tells the agent where else in it to look.
      const first = reads.find((touch) => touch.order > (memory.turns.at(-1)?.order ?? 0));
      return [...edge(edits.at(-1), "wrote"), ...edge(first, "read")];
    }
    const lines = [...linesOf(action)];
    const read = reads.findLast((touch) => touch.text.slice(0, LONGEST_READ).includes(lines[0])) ?? reads.at(-1);
    const overlapped = edits.findLast((edit) => lines.some((line) => linesOf(edit.action).has(line)));
    return [...edge(read, "read"), ...edge(overlapped ?? (read ? undefined : edits.at(-1)), "wrote")];
  });
}

/** A test, a build or a commit takes in the edits before it, and one shell effect builds on the last. */
export function workingTree(action: Action, memory: Memory): Edge[] {
  if (action.nature !== "check" && !action.isShell) return [];
  const done = memory.outcomes.filter((outcome) => outcome.action.nature === "effect" && !outcome.failed);
  const previous = done.findLast((outcome) => outcome.action.isShell);
  const since = action.nature === "check" ? 0 : action.nature === "effect" ? (previous?.order ?? 0) : Infinity;
  const edits = done.filter((outcome) => isEdit(outcome.action) && outcome.order > since);
  const edges = edits.map(
    (source): Edge => ({
      source,
      rule: "tree",
      evidence: `it ran after this edit of ${quote(source.action.files[0])}`,
    }),
  );
  if (previous && (action.nature === "effect" || previous.order > (memory.turns.at(-1)?.order ?? 0))) {
    edges.push({ source: previous, rule: "tree", evidence: "it ran after this command had changed things" });
  }
  return edges;
}
