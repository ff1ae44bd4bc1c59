import { lastLines } from "../tokens.js";
import type { Architecture } from "./memory.js";

/** Every line, durable at once and passed whole to a delegate. The oldest leave the window when it is full. */
export const fullHistory: Architecture = ({ maxTokens }) => {
  const lines: string[] = [];
  return {
    observe: ({ text }) => lines.push(text),
    context: () => lastLines(lines, maxTokens).join("\n"),
  };
};
