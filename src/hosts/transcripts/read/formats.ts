import { fieldsOf, type Loose, stringOf } from "../../../agent/loose.js";
import type { Format } from "../transcript.js";
import { readAtif } from "./atif.js";
import { isClaudeCode, readClaudeCode } from "./claude-code.js";
import { codexSession, isCodex, readCodex } from "./codex.js";
import { isAtif, type LogFile } from "./entries.js";
import { isGemini, readGemini } from "./gemini.js";
import { isLangChain, readLangChain } from "./langchain.js";
import { blocksOf, isChatMessage } from "./messages.js";
import { isTrace, readTrace, traceSession } from "./otel/trace.js";
import type { Parsed } from "./parsed.js";
import { isChatEntry, isItem, readItems } from "./responses.js";
import { isSweAgent, readSweAgent } from "./swe-agent.js";

/** All that differs between formats. To add one, list one of these below, and name it in `FORMATS`. */
export interface FormatReader {
  readonly format: Format;
  /** Whether an entry, or the object around the entries, shows that the file is in this format. */
  readonly marks: (entry: Loose) => boolean;
  /** Whether an entry can be read when the format is named. By default, `marks`. */
  readonly fits?: (entry: Loose) => boolean;
  readonly read: (file: LogFile) => Parsed[];
  /** The host's id for the run, if this entry has it. */
  readonly session?: (entry: Loose) => unknown;
}

const session = (entry: Loose): unknown => entry.sessionId;
const chat = { fits: isChatEntry, read: readItems, session };
const hasBlock = (type: RegExp) => (entry: Loose) =>
  isChatMessage(entry) && blocksOf(entry).some((block) => type.test(stringOf(fieldsOf(block).type)));

const HOSTS: readonly FormatReader[] = [
  { format: "atif", marks: isAtif, read: readAtif, session: (header) => header.session_id },
  { format: "claude-code", marks: isClaudeCode, read: readClaudeCode, session },
  { format: "codex", marks: isCodex, read: readCodex, session: codexSession },
  { format: "gemini-cli", marks: isGemini, read: readGemini, session },
  { format: "swe-agent", marks: isSweAgent, fits: isChatEntry, read: readSweAgent },
  { format: "otel", marks: isTrace, read: readTrace, session: traceSession },
  { format: "langchain", marks: isLangChain, read: readLangChain },
];

/** In the order in which they are tried, so the plainest come last. */
const READERS: readonly FormatReader[] = [
  ...HOSTS,
  { ...chat, format: "ai-sdk", marks: hasBlock(/^(?:tool-|dynamic-tool$|step-start$)/) },
  { ...chat, format: "openai-agents", marks: (entry) => isItem(entry) && "callId" in entry },
  { ...chat, format: "anthropic", marks: hasBlock(/^(?:tool_use|tool_result|thinking)$/) },
  { ...chat, format: "openai", marks: isChatEntry },
];

/** Where this many entries show a host's own format, the rest need not be looked at. */
const OPENING = 100;

export const showsFormat = (entry: Loose): boolean => READERS.some(({ marks }) => marks(entry));

/** One mark anywhere in a file settles its format. */
export function recognise(entries: Iterable<Loose>): FormatReader | undefined {
  let [best, count] = [READERS.length, 0];
  for (const entry of entries) {
    const found = READERS.findIndex(({ marks }, at) => at < best && marks(entry));
    if (found >= 0) best = found;
    if (++count > OPENING && best < HOSTS.length) break;
  }
  return READERS[best];
}

export const readerFor = (asked?: Format): FormatReader | undefined => READERS.find(({ format }) => format === asked);
