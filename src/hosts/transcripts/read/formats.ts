import { fieldsOf, type Loose, stringOf } from "../../../agent/loose.js";
import type { Format } from "../transcript.js";
import { atif } from "./atif.js";
import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { langChain } from "./langchain.js";
import { blocksOf, isMessage } from "./messages.js";
import { otel } from "./otel/trace.js";
import type { FormatReader } from "./reading.js";
import { isChat, isItem, readItems } from "./responses.js";
import { sweAgent } from "./swe-agent.js";

const chat = { fits: isChat, read: readItems, session: (entry: Loose) => entry.sessionId };
const hasBlock = (type: RegExp) => (entry: Loose) =>
  isMessage(entry) && blocksOf(entry).some((block) => type.test(stringOf(fieldsOf(block).type)));

const HOSTS: readonly FormatReader[] = [atif, claudeCode, codex, gemini, sweAgent, otel, langChain];

/** In the order in which they are tried, so the plainest come last. */
const READERS: readonly FormatReader[] = [
  ...HOSTS,
  { ...chat, format: "ai-sdk", marks: hasBlock(/^(?:tool-|dynamic-tool$|step-start$)/) },
  { ...chat, format: "openai-agents", marks: (entry) => isItem(entry) && "callId" in entry },
  { ...chat, format: "anthropic", marks: hasBlock(/^(?:tool_use|tool_result|thinking)$/) },
  { ...chat, format: "openai", marks: isChat },
];

/** Where this many entries show a host's own format, the rest need not be looked at. */
const OPENING = 100;

export const isMarked = (entry: Loose): boolean => READERS.some(({ marks }) => marks(entry));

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
