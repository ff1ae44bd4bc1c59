import { literal } from "../core/model/wording.js";

const CHUNK = 64 * 1024;

/** Writes in chunks, since the whole may be longer than a string can be. */
function writeAll(pieces: Iterable<string>): void {
  let pending = "";
  for (const piece of pieces) {
    pending += piece;
    if (pending.length < CHUNK) continue;
    process.stdout.write(pending);
    pending = "";
  }
  if (pending) process.stdout.write(pending);
}

function* ended(lines: Iterable<string>): Generator<string> {
  let begun = false;
  for (const line of lines) {
    // Sections begin with a blank line, which the first does not need.
    begun ||= line !== "";
    if (begun) yield `${line}\n`;
  }
}

function* elements(values: readonly unknown[]): Generator<string> {
  yield "[";
  for (const [at, value] of values.entries()) yield `${at > 0 ? "," : ""}${literal(value)}`;
  yield "]\n";
}

export function writeLines(lines: Iterable<string>): void {
  writeAll(ended(lines));
}

/** One line of JSON. */
export function writeJson(value: unknown): void {
  writeAll(Array.isArray(value) ? elements(value) : [literal(value ?? null), "\n"]);
}
