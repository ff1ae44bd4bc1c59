import { createReadStream } from "node:fs";
import type { Readable } from "node:stream";
import { getSystemErrorMap } from "node:util";
import { messageOf, RelianceError, refuse } from "../model/errors.js";
import { literal } from "../model/wording.js";

/** Just under the longest string that Node can hold. */
const MOST_BYTES = 500 * 2 ** 20;

/** How a message names `FILE` or `-`. */
export function inputName(file: string): string {
  return file === "-" ? "standard input" : literal(file);
}

/** The text of a UTF-8 file, or of standard input for `-`, without its byte order mark. */
export async function readText(file: string, { fatal = true } = {}): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    const stream: Readable = file === "-" ? process.stdin : createReadStream(file);
    // `for await` would load more of Node's streams, which is 2 ms of each hook.
    await new Promise((done, fail) => {
      stream.on("error", fail).on("end", done).on("close", done);
      stream.on("data", (chunk) => {
        bytes += chunk.length;
        if (bytes > MOST_BYTES) stream.destroy();
        else chunks.push(chunk);
      });
    });
    if (bytes <= MOST_BYTES) return new TextDecoder("utf-8", { fatal }).decode(Buffer.concat(chunks));
  } catch (error) {
    const { errno = 0 } = error as NodeJS.ErrnoException;
    const cause = error instanceof TypeError ? "it is not UTF-8 text" : getSystemErrorMap().get(errno)?.[1];
    throw new RelianceError("invalid", `Cannot read ${inputName(file)}: ${cause ?? messageOf(error)}.`, {
      cause: error,
    });
  }
  throw new RelianceError("limit", `Cannot read ${inputName(file)}: it is over 500 MB.`);
}

/** The one JSON value in a file, or in standard input for `-`. */
export async function readJson(file: string): Promise<unknown> {
  const text = await readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RelianceError("invalid", `Cannot read ${inputName(file)}: it is not whole JSON (${messageOf(error)}).`);
  }
}

/** The values of JSON Lines, each with the words by which a refusal names its line. */
export function* jsonLinesIn(text: string, file: string): Generator<{ value: unknown; place: string }> {
  const name = inputName(file);
  for (const [index, line] of text.split("\n").entries()) {
    // Files that were joined with `cat` have a byte order mark each, which `trim` also takes.
    const [json, place] = [line.trim(), `line ${index + 1} of ${name}`];
    try {
      if (json) yield { value: JSON.parse(json), place };
    } catch (error) {
      refuse("invalid", `The JSON is torn or broken in ${place}: ${messageOf(error)}.`);
    }
  }
}
