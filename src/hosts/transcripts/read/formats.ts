import { fieldsOf, type Loose, stringOf } from "../../../session/loose.js";
import type { Format } from "../../../session/transcript.js";
import { isClaudeCode, readClaudeCode } from "./claude-code.js";
import { codexSession, isCodex, readCodex } from "./codex.js";
import { isGemini, readGemini } from "./gemini.js";
import { isLangChain, readLangChain } from "./langchain.js";
import { blocksOf, isMessage } from "./messages.js";
import { isSpan, spansIn } from "./otel/spans.js";
import { readTrace, traceSession } from "./otel/trace.js";
import type { Entry, Reading } from "./reading.js";
import { isItem, readItems } from "./responses.js";
import { isSweAgent, readSweAgent } from "./swe-agent.js";

export interface Reader {
  readonly format: Format;
  /** Whether an entry, or the object around the entries, shows that the file is in this format. */
  readonly marks: (entry: Loose) => boolean;
  /** Whether an entry can be read when the format is named. By default, `marks`. */
  readonly fits?: (entry: Loose) => boolean;
  readonly read: (entries: readonly Entry[], header: Loose, name: string) => Reading[];
  /** The host's id for the run, if this entry has it. */
  readonly session?: (entry: Loose) => unknown;
}

const sessionId = (entry: Loose): unknown => entry.sessionId;
const isChat = (entry: Loose): boolean => isMessage(entry) || isItem(entry);
const chat = { fits: isChat, read: readItems, session: sessionId };
const hasBlock = (type: RegExp) => (entry: Loose) =>
  isMessage(entry) && blocksOf(entry).some((block) => type.test(stringOf(fieldsOf(block).type)));

/** In the order in which they are tried: one mark anywhere in a file settles it, so the plainest come last. */
export const READERS: readonly Reader[] = [
  { format: "claude-code", marks: isClaudeCode, read: readClaudeCode, session: sessionId },
  { format: "codex", marks: isCodex, read: readCodex, session: codexSession },
  { format: "gemini-cli", marks: isGemini, read: readGemini, session: sessionId },
  { format: "swe-agent", marks: isSweAgent, fits: isChat, read: readSweAgent },
  {
    format: "otel",
    marks: (entry) => (isSpan(entry) && !isChat(entry)) || spansIn(entry) !== undefined,
    read: readTrace,
    session: traceSession,
  },
  { format: "langchain", marks: isLangChain, read: readLangChain },
  { ...chat, format: "ai-sdk", marks: hasBlock(/^(?:tool-|dynamic-tool$|step-start$)/) },
  { ...chat, format: "openai-agents", marks: (entry) => isItem(entry) && "callId" in entry },
  { ...chat, format: "anthropic", marks: hasBlock(/^(?:tool_use|tool_result|thinking)$/) },
  { ...chat, format: "openai", marks: isChat },
];
