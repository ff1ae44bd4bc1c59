import { messageOf, NOTHING_WRITTEN, RelianceError, refuse } from "../../model/errors.js";

/** Text, whole or in pieces that may end anywhere. Bytes are UTF-8. */
export type Pieces = string | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

export interface ExportLine {
  /** Counts from 1. */
  readonly number: number;
  readonly text: string;
}

/** Half the longest string that Node can hold. */
const MOST_CHARACTERS = 2 ** 28;

async function* textOf(source: Pieces): AsyncGenerator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  try {
    for await (const piece of typeof source === "string" || source instanceof Uint8Array ? [source] : source) {
      yield typeof piece === "string" ? piece : decoder.decode(piece, { stream: true });
    }
    yield `${decoder.decode()}\n`;
  } catch (cause) {
    if (cause instanceof RelianceError) throw cause;
    const isBinary = Object(cause).code === "ERR_ENCODING_INVALID_ENCODED_DATA";
    const reason = isBinary ? "it is not UTF-8 text. Unpack an archive, or export a database, first" : messageOf(cause);
    throw new RelianceError("invalid", `The export cannot be read: ${reason}.`, { outcome: NOTHING_WRITTEN, cause });
  }
}

/** The lines that are not blank. Only a line feed ends one: `readline` may also split at U+2028, which JSON may hold. */
export async function* filledLines(source: Pieces): AsyncGenerator<ExportLine, undefined> {
  let number = 0;
  let open = "";
  for await (const piece of textOf(source)) {
    const [first, ...rest] = piece.split("\n");
    open += first;
    if (open.length > MOST_CHARACTERS)
      refuse("limit", `Line ${number + 1} is longer than ${MOST_CHARACTERS} characters.`);
    for (const next of rest) {
      const text = open.trim();
      number++;
      open = next;
      if (text) yield { number, text };
    }
  }
}
