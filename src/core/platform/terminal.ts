import { speltOut } from "../model/characters.js";

const UNSAFE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const NAMED: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A user's text on one line, with whatever could drive a terminal spelt out. */
export function safe(text: string): string {
  return text.replace(UNSAFE, (c) => NAMED[c] ?? speltOut(c));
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
