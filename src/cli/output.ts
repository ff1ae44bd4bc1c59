import { safe } from "./show/text.js";

const CHUNK = 64 * 1024;

/** Writes lines in pieces, since all of them together may be longer than a string can be. */
export function writeLines(lines: Iterable<string>): void {
  let pending = "";
  let begun = false;
  for (const line of lines) {
    // Sections begin with a blank line, which the first does not need.
    begun ||= line !== "";
    if (begun) pending += `${line}\n`;
    if (pending.length < CHUNK) continue;
    process.stdout.write(pending);
    pending = "";
  }
  if (pending) process.stdout.write(pending);
}

/** A line for the person at the terminal, which stays out of a pipe. */
export function warn(message: string): void {
  process.stderr.write(`${safe(message)}\n`);
}

/** Shows what a long job is doing on one line of a terminal. With no message, it clears that line. */
export function progress(message = ""): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${safe(message)}`);
}

/** A reader that has had enough (`| head`) is no error. The verb still finishes, so that no write is cut off. */
export function watchOutput(): void {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE" || process.exitCode === 1) return;
    warn(`storage: The output could not be written: ${error.message}.`);
    process.exitCode = 1;
  });
}
