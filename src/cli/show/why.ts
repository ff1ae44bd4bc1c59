import type { Explanation, LedgerView } from "../../index.js";
import { troubles } from "./item.js";
import { argument, count, paint, section, showId, table, whichApply } from "./text.js";
import {
  byWhom,
  itemRow,
  itemSection,
  label,
  showDifferences,
  showInference,
  showSelection,
  standing,
} from "./wording.js";

/** One member, or several that are needed together. `lead` joins it to the alternative before it. */
interface TreeBranch {
  readonly lead: string;
  readonly causes: Explanation["because"][number];
}

/** A deeper branch starts again at the margin, which keeps the output of a long chain linear. */
const WIDEST_MARGIN = 3 * 12;

const eachAlone = (causes: TreeBranch["causes"]): TreeBranch[] =>
  causes.map((cause) => ({ lead: "", causes: [cause] }));

/** The differences, and who made the change that broke the pin. */
function showChange(old: Explanation["was"][number], now: Explanation): string[] {
  const lines = showDifferences(old, now);
  const how = old.fingerprint !== now.fingerprint && lines.length === 2 ? "changed outside, and noticed" : "changed";
  const { brokenBy = { ...now.provenance, version: now.version } } = old;
  const authors = whichApply(
    `${how} ${byWhom(brokenBy)}`,
    brokenBy.version < now.version && `last revised ${byWhom(now.provenance)}`,
  );
  return [...lines, ...authors.map((line) => paint("dim", line))];
}

/** Draws each item in full once. Wherever else it comes up, it takes one line. */
function* treeOf(entries: readonly Explanation[]): Generator<string> {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const [drawn, changesShown, tops] = [new Set<string>(), new Set<string>(), new Set([entries[0]])];
  /** `path` has the items that lead to a branch from the margin. */
  const stack: (TreeBranch & { margin: string; isLast: boolean; path: readonly string[] })[] = [];

  function push(branches: readonly TreeBranch[], margin: string, path: readonly string[]): void {
    for (const [back, branch] of branches.toReversed().entries())
      stack.push({ ...branch, margin, path, isLast: back === 0 });
  }

  function open(entry: Explanation, margin: string, path: readonly string[], notes: readonly string[]): string[] {
    const { id, because, status, selections = [] } = entry;
    drawn.add(id);
    const alternatives = because.map((causes, at) => ({ lead: at === 0 ? "either " : "or ", causes }));
    push(because.length === 1 ? eachAlone(because[0]) : alternatives, margin, [...path, id]);
    const rail = paint("dim", margin + (because.length > 0 ? "│ " : "  "));
    const needs = status === "valid" ? selections.map((one) => paint("dim", `relies on ${showSelection(one)}`)) : [];
    return [...notes, ...troubles(entry), ...needs].map((note) => rail + note);
  }

  function draw({ lead, causes, margin, isLast, path }: (typeof stack)[number]): string[] {
    const start = paint("dim", `${margin}${isLast ? "└─" : "├─"} ${lead}`);
    const inner = margin + (isLast ? "   " : "│  ");
    if (causes.length !== 1) {
      push(eachAlone(causes), inner, path);
      return [start + paint("dim", "all of")];
    }
    const [{ id, version, state, inferred }] = causes;
    const entry = byId.get(id) as Explanation;
    const isChanged = state === "changed";
    const old =
      isChanged && !changesShown.has(`${version} ${id}`) && entry.was.find((each) => each.version === version);
    if (isChanged) changesShown.add(`${version} ${id}`);
    const news =
      state === "added"
        ? "added"
        : isChanged && version !== entry.version && `changed (v${version} → v${entry.version})`;
    const notes = whichApply(
      inferred && showInference(inferred),
      ...(old ? showChange(old, entry) : []),
      state === "added" && paint("dim", `it was not there for this work; written ${byWhom(entry.provenance)}`),
      isChanged && !news && entry.status === "valid" && paint("dim", "it is no longer pinned to briefs"),
    );
    const states = whichApply(news && paint("red", news), (!news || entry.status !== "valid") && standing(entry));
    const line = `${start}${showId(id)}  ${states.join(", ")}  `;

    if (inner.length > WIDEST_MARGIN && entry.because.length > 0 && !drawn.has(id)) tops.add(entry);
    if (!drawn.has(id) && !tops.has(entry)) {
      return [
        (line + (old && old.text !== entry.text ? "" : label(entry, 160))).trimEnd(),
        ...open(entry, inner, path, notes),
      ];
    }
    const where = path.includes(id) ? "(a cycle: see above)" : drawn.has(id) ? "(see above)" : "(see below)";
    return [line + paint("dim", where), ...notes.map((note) => `${paint("dim", inner)}  ${note}`)];
  }

  for (const top of tops) {
    yield* [
      "",
      [paint("bold", showId(top.id)), standing(top), label(top, 160)].join("  ").trimEnd(),
      ...open(top, "", [], []),
    ];
    for (let branch = stack.pop(); branch; branch = stack.pop()) yield* draw(branch);
  }
}

/** An explanation as a tree, in time and size that are linear in its items and edges. */
export function* showWhy(view: LedgerView, entries: readonly Explanation[]): Generator<string> {
  const [{ id, because, review = [] }] = entries;
  const sets = view.get(id)?.supports ?? [];
  yield* treeOf(entries);
  // No edge leads to these, so the tree does not show them.
  yield* itemSection(view, "To review, since it was done before these changed", review, standing, Infinity);
  // A proof shows one set, which would otherwise pass for the item's only reason.
  const others = sets.length - because.length;
  if (others > 0)
    yield* ["", paint("dim", `It has ${count(others, "other support set")}: reliance get ${argument(id)}`)];
  // An explanation leaves out the members that are not at fault, but a guess at an edge should always be open to view.
  const shown = new Set(because.flat().map((cause) => cause.id));
  const guesses = sets
    .flat()
    .flatMap(({ id, inferred }) =>
      inferred && !shown.has(id)
        ? { lines: [...table([itemRow(view, id, standing)]), `  ${showInference(inferred)}`] }
        : [],
    );
  yield* section("Its other inferred edges", guesses, (guess) => guess, Infinity);
}
