import { styleText } from "node:util";
import width from "fast-string-width";
import { literal } from "../../core/model/wording.js";
import { singleQuoted } from "../../core/platform/shell.js";
import { safe } from "../../core/platform/terminal.js";
import { clip, count, figure } from "../../inspector/present/text.js";

export { clip, count, figure, safe };

// Node decides, from the terminal, NO_COLOR and FORCE_COLOR. Asking once keeps long output quick.
const HAS_COLOUR = styleText("bold", "x") !== "x";

/** Colour, on a terminal only. */
export function paint(style: "bold" | "dim" | "red" | "green" | "yellow" | "cyan", text: string): string {
  return HAS_COLOUR && text ? styleText(style, text) : text;
}

/** An id, quoted only if it would otherwise run into the words around it. */
export function showId(id: string): string {
  return /[\s"]/.test(id) || safe(id) !== id ? literal(id) : id;
}

/** An id as an argument in a command that we suggest, safe to paste into a shell. */
export function argument(id: string): string {
  return /^[\w.:/@+,%-][\w.:/@+,%=#-]*$/.test(id) ? id : singleQuoted(safe(id));
}

export const indent = (lines: readonly string[]): string[] => lines.map((line) => line && `  ${line}`);

/** The lines whose conditions held. */
export const whichApply = (...lines: unknown[]): string[] =>
  lines.filter((line) => typeof line === "string" && line) as string[];

/** One very long cell does not push every other row across the screen. */
const WIDEST = 36;

/** Rows in aligned columns. Cells must be safe already, and may be painted. */
export function table(rows: readonly (readonly string[])[]): string[] {
  // Nothing follows a row's last cell, which is its longest, so that is not measured.
  const sizes = rows.map((row) => row.slice(0, -1).map((cell) => (/^[ -~]*$/.test(cell) ? cell.length : width(cell))));
  const widths: number[] = [];
  for (const row of sizes)
    for (const [at, size] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, size > WIDEST ? 0 : size);
  const pad = (cell: string, room: number, size = room) =>
    cell || room ? cell + " ".repeat(2 + Math.max(0, room - size)) : "";
  return rows.map((row, line) =>
    row
      .map((cell, at) => pad(cell, widths[at] ?? 0, sizes[line][at]))
      .join("")
      .trimEnd(),
  );
}

/** How many entries a list shows before it is cut short. */
let usualLength = 20;

/** What `--all` does. */
export function listWhole(): void {
  usualLength = Infinity;
}

/** An entry's one line, its cells in a table, or its `lines`. */
type ShowEntry<T> = (entry: T) => string | readonly string[] | { readonly lines: readonly string[] };

/** The first `most` entries, and a count of the rest. */
export function shortList<T>(entries: readonly T[], show: ShowEntry<T>, most = usualLength): string[] {
  // A line that says "and 1 more" might as well be that one.
  const shown = (entries.length > most + 1 ? entries.slice(0, most) : entries).map((entry) => show(entry));
  const rows = shown.flatMap((each) =>
    typeof each === "string" ? [[each]] : "lines" in each ? each.lines.map((line) => [line]) : [each],
  );
  const rest = entries.length - shown.length;
  return [...table(rows), ...whichApply(rest > 0 && paint("dim", `… and ${figure(rest)} more (--all lists them)`))];
}

/** A heading with a count, and a short list indented under it. Nothing if there are no entries. */
export function section<T>(heading: string, entries: readonly T[], show: ShowEntry<T>, most?: number): string[] {
  if (entries.length === 0) return [];
  return ["", `${paint("bold", heading)} (${figure(entries.length)})`, ...indent(shortList(entries, show, most))];
}

/** A list that is a verb's whole answer is cut short for a terminal only, so that `| grep` misses nothing. */
export const screenful = (): number => (process.stdout.isTTY ? 2 * usualLength : Infinity);

export function wholeAnswer<T>(entries: readonly T[], show: ShowEntry<T>, ifNone: string): string[] {
  return entries.length > 0 ? shortList(entries, show, screenful()) : [ifNone];
}

/** The last entries of a list whose latest matter most. */
export const latestFew = <T>(entries: readonly T[]): T[] => entries.slice(-usualLength);
