import { tokensOf } from "../tokens.js";
import type { Architecture } from "./memory.js";

/** A summary at every boundary, and the lines since. It may take the whole budget, and a handoff's is written for its task. */
export const summary: Architecture = ({ maxTokens, summarize }) => {
  let text = "";
  let focus: readonly string[] | undefined;
  const checkpoint = async (handedOver = focus) => {
    focus = handedOver;
    text = await summarize(text, maxTokens, focus);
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
