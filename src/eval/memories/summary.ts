import { tokensOf } from "../tokens.js";
import type { Architecture } from "./memory.js";

/** A summary at every boundary, and the lines since. The summary may take the whole budget. */
export const summary: Architecture = ({ maxTokens, summarize }) => {
  let text = "";
  const checkpoint = async () => {
    text = await summarize(text, maxTokens);
  };
  return {
    observe(entry) {
      text += `\n${entry.text}`;
    },
    endSession: checkpoint,
    async context() {
      if (tokensOf(text) > maxTokens) await checkpoint();
      return text;
    },
  };
};
