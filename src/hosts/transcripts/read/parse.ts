import * as z from "zod";
import { RelianceError } from "../../../model/errors.js";
import { defined } from "../../../model/json.js";
import { parse } from "../../../model/parse.js";
import { quote } from "../../../model/wording.js";
import { fieldsOf, type Loose, listOf, type Reader, stringOf, tryJson } from "../../../session/loose.js";
import { FORMATS, type Format, type Step, type Transcript } from "../../../session/transcript.js";
import { isClaudeCode, readClaudeCode } from "./claude-code.js";
import { codexReader, isCodex } from "./codex.js";
import { itemReader } from "./responses.js";

/** How to read a transcript. */
export interface ReadOptions {
  /** Recognised from the content when left out. */
  readonly format?: Format;
  /** What each item's `source` begins with. By default the file's path, or "transcript". */
  readonly name?: string;
}

const readOptions = z.strictObject({ format: z.enum(FORMATS).optional(), name: z.string().optional() });

const ROLES = new Set(["system", "developer", "user", "assistant", "tool"]);
const isMessage = (entry: Loose): boolean =>
  ROLES.has(stringOf(entry.role)) && ("content" in entry || "tool_calls" in entry);
const hasAnthropicBlock = (entry: Loose): boolean =>
  listOf(entry.content).some((block) => /^(?:tool_use|tool_result|thinking)$/.test(stringOf(fieldsOf(block).type)));

const READERS: Record<Format, { fits: (entry: Loose) => boolean; reader: () => Reader }> = {
  "claude-code": { fits: isClaudeCode, reader: () => readClaudeCode },
  codex: { fits: isCodex, reader: codexReader },
  openai: { fits: isMessage, reader: itemReader },
  anthropic: { fits: isMessage, reader: itemReader },
};

const BLANK = Symbol("a blank line");
/** Failing to parse is slow, so a large file of something else is given up early. */
const MOST_UNREADABLE_LINES = 1000;

/** The file's messages or lines by index, with `undefined` for a line that is not JSON. */
function entriesOf(text: string): readonly unknown[] {
  const whole = tryJson(text);
  const messages = Array.isArray(whole) ? whole : fieldsOf(whole).messages;
  if (Array.isArray(messages)) return messages;
  // A list that is cut short may still have lines that parse, but their indexes would be wrong.
  if (/^\s*(?:\[|\{\s*"messages"\s*:)/.test(text)) return [];
  const entries: unknown[] = [];
  let unreadable = 0;
  for (const line of text.split("\n")) {
    const entry = line.trim() === "" ? BLANK : tryJson(line);
    if (entry === undefined && ++unreadable > MOST_UNREADABLE_LINES) return [];
    entries.push(entry);
  }
  return entries;
}

function recognise(entries: readonly Loose[]): Format | undefined {
  const format = FORMATS.find((each) => entries.some(READERS[each].fits));
  return format === "openai" && entries.some(hasAnthropicBlock) ? "anthropic" : format;
}

function notATranscript(name: string, asked: Format | undefined, found: Format | undefined): never {
  const fault = found
    ? `is in the ${found} format, not ${asked}`
    : "is not a transcript in plain UTF-8, or its JSON is broken";
  throw new RelianceError(
    "invalid",
    `${quote(name)} ${fault}. The formats are claude-code (a session's JSON Lines), codex (a rollout's JSON Lines), ` +
      'and openai and anthropic (a JSON array of messages, bare or under "messages").',
  );
}

function sessionOf(entries: readonly Loose[]): string | undefined {
  const idOn = (line: Loose): string =>
    stringOf(line.type === "session_meta" ? fieldsOf(line.payload).id : line.sessionId);
  return idOn(entries.find(idOn) ?? {}) || undefined;
}

/** Reads a transcript from its text. Throws `invalid`, listing the formats, if it is none. */
export function parseTranscript(text: string, options: ReadOptions = {}): Transcript {
  const { format: asked, name = "transcript" } = parse(readOptions, options, "the options");
  const entries = entriesOf(parse(z.string(), text, "the transcript's text").replace(/^\uFEFF/, ""));
  const objects = entries.map(fieldsOf);
  const format = asked ?? recognise(objects);
  if (!format || !objects.some(READERS[format].fits)) notATranscript(name, asked, recognise(objects));

  const read = READERS[format].reader();
  const skipped = { unreadable: 0, unknown: 0 };
  const steps = entries.flatMap((entry, index): Step[] => {
    if (entry === BLANK) return [];
    const found = entry === undefined ? undefined : read(objects[index], `${name}#${index}`);
    if (!found) skipped[entry === undefined ? "unreadable" : "unknown"]++;
    return found ?? [];
  });
  return defined({ format, session: sessionOf(objects), steps, skipped });
}
