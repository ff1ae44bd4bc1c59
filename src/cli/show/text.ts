import { styleText } from "node:util";
import width from "fast-string-width";
import { levelOf, type Status } from "../../core/model/item.js";
import { literal } from "../../core/model/wording.js";
import { singleQuoted } from "../../core/platform/shell.js";
import { safe } from "../../core/platform/terminal.js";
import { clip, count, figure } from "../../inspector/present/text.js";

export { clip, count, figure };

// Node decides, from the terminal, NO_COLOR and FORCE_COLOR. Asking once keeps long output quick.
const HAS_COLOUR = styleText("bold", "x") !== "x";

type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** Colour, on a terminal only. */
export function paint(style: Style, text: string): string {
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

export function showStatus(status: Status, label: string = status): string {
  return paint((["red", "yellow", "green"] as const)[levelOf(status)], label);
}

/** How many entries a list shows before it is cut short. */
export const SHORT = 20;

/** The lines of the first `most` entries, and a count of the rest. */
export function shortList<T>(
  entries: readonly T[],
  show: (shown: readonly T[]) => readonly string[],
  most = SHORT,
): readonly string[] {
  // A line that says "and 1 more" might as well be that one.
  if (entries.length <= most + 1) return show(entries);
  const rest = `… and ${figure(entries.length - most)} more (--all lists them)`;
  return [...show(entries.slice(0, most)), paint("dim", rest)];
}

/** A heading with a count, and a short list indented under it. Nothing if there are no entries. */
export function section<T>(
  heading: string,
  entries: readonly T[],
  show: (shown: readonly T[]) => readonly string[],
  most = SHORT,
): string[] {
  if (entries.length === 0) return [];
  return ["", `${paint("bold", heading)} (${figure(entries.length)})`, ...indent(shortList(entries, show, most))];
}

export function indent(lines: readonly string[], by = "  "): string[] {
  return lines.map((line) => line && by + line);
}

/** One very long cell does not push every other row across the screen. */
const WIDEST = 36;

/** Rows in aligned columns. Cells must be safe already, and may be painted. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    row.forEach((cell, at) => {
      widths[at] = Math.max(widths[at] ?? 0, width(cell) > WIDEST ? 0 : width(cell));
    });
  }
  const pad = (cell: string, at: number): string =>
    cell || widths[at] ? cell + " ".repeat(2 + Math.max(0, widths[at] - width(cell))) : "";
  return rows.map((row) => row.map(pad).join("").trimEnd());
}
