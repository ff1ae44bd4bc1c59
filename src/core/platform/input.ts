import { createReadStream } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { messageOf, RelianceError } from "../model/errors.js";
import { literal } from "../model/wording.js";

/** Just under the longest string that Node can hold. */
const MOST_BYTES = 500 * 2 ** 20;

/** How a message names `FILE` or `-`. */
export function nameOf(file: string): string {
  return file === "-" ? "standard input" : literal(file);
}

/** The text of a UTF-8 file, or of standard input for `-`, without its byte order mark. */
export async function readText(file: string, { fatal = true } = {}): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of file === "-" ? process.stdin : createReadStream(file)) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES) break;
      chunks.push(chunk);
    }
    if (bytes <= MOST_BYTES) return new TextDecoder("utf-8", { fatal }).decode(Buffer.concat(chunks));
  } catch (error) {
    const { errno = 0 } = error as NodeJS.ErrnoException;
    const cause = error instanceof TypeError ? "it is not UTF-8 text" : getSystemErrorMap().get(errno)?.[1];
    throw new RelianceError("invalid", `Cannot read ${nameOf(file)}: ${cause ?? messageOf(error)}.`, { cause: error });
  }
  throw new RelianceError("limit", `Cannot read ${nameOf(file)}: it is over 500 MB.`);
}

/** The one JSON value in a file, or in standard input for `-`. */
export async function readJson(file: string): Promise<unknown> {
  const text = await readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new RelianceError("invalid", `Cannot read ${nameOf(file)}: it is not whole JSON (${messageOf(error)}).`);
  }
}
