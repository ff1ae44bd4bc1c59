import type { Command } from "../core/model/commands.js";
import { messageOf, RelianceError, refuse } from "../core/model/errors.js";
import { LIMITS } from "../core/model/limits.js";
import { inputName, jsonLinesIn, readText } from "../core/platform/input.js";
import { progress, warn } from "../core/platform/terminal.js";
import { count, figure } from "./show/text.js";

/** Commands that nobody has checked yet, and where each came from. */
export interface Batch {
  readonly commands: readonly Command[];
  readonly placeOf?: (position: number) => string;
}

const PROGRESS_EVERY = 20_000;

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

function closingQuoteOf(text: string, opening: number): number {
  let at = opening + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}

/** Where an element of a well-formed JSON array begins. */
function elementAt(text: string, position: number): number {
  let at = text.indexOf("[") + 1;
  for (let depth = 0, passed = 0; passed < position; at++) {
    const char = text[at];
    if (char === '"') at = closingQuoteOf(text, at);
    else if (char === "[" || char === "{") depth++;
    else if (char === "]" || char === "}") depth--;
    else if (char === "," && depth === 0) passed++;
  }
  return at + text.slice(at).search(/\S/);
}

/** An array, or one command that is spread over lines. */
function fromDocument(text: string, name: string): Batch {
  try {
    const value = JSON.parse(text);
    if (!Array.isArray(value)) return { commands: [value] };
    const placeOf = (at: number): string => `line ${lineAt(text, elementAt(text, at))} (command ${at + 1}) of ${name}`;
    return { commands: value, placeOf };
  } catch (error) {
    const cause = messageOf(error);
    const offset = /end of JSON/.test(cause) ? text.trimEnd().length : Number(/position (\d+)/.exec(cause)?.[1]);
    const where = Number.isNaN(offset) ? name : `line ${lineAt(text, offset)} of ${name}`;
    return refuse("invalid", `The JSON is broken in ${where}: ${cause}.`);
  }
}

function fromLines(text: string, file: string): Batch {
  const commands: Command[] = [];
  const places: string[] = [];
  for (const { value, place } of jsonLinesIn(text, file)) {
    if (commands.push(value as Command) > LIMITS.commands) {
      const problem = `One transaction takes ${figure(LIMITS.commands)} commands at most`;
      refuse("limit", `${problem}, and ${inputName(file)} has more.`);
    }
    if (places.push(place) % PROGRESS_EVERY === 0) progress(`Read ${count(places.length, "command")}…`);
  }
  return { commands, placeOf: (at) => places[at] };
}

/** Reads JSON Lines or a JSON array, from a file or from standard input for `-`. */
export async function readBatch(file: string): Promise<Batch> {
  const text = await readText(file);
  const isDocument = /^\s*(\[|\{[ \t\r]*\n)/.test(text);
  const batch = isDocument ? fromDocument(text, inputName(file)) : fromLines(text, file);
  if (Object(batch.commands[0]).reliance === "export") {
    refuse("invalid", `That is a ledger's export. "reliance import" reads it.`);
  }
  // That may be right, but it is also what a pipe brings when the program before it has failed.
  if (batch.commands.length === 0) warn(`There are no commands in ${inputName(file)}.`);
  return batch;
}

/** Runs `work` on the commands, and says where a refused one came from. */
export async function naming<T>({ commands, placeOf }: Batch, work: () => T | Promise<T>): Promise<T> {
  if (commands.length >= PROGRESS_EVERY) progress(`Applying ${count(commands.length, "command")}…`);
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof RelianceError) || error.command === undefined || !placeOf) throw error;
    const { code, problem, advice, outcome } = error;
    throw new RelianceError(code, `${placeOf(error.command)}: ${problem}`, { advice, outcome, cause: error });
  } finally {
    if (commands.length >= PROGRESS_EVERY) progress();
  }
}
