import { RelianceError } from "../core/model/errors.js";
import type { Agent } from "./agents/agent.js";
import { type Measures, measure, type Usage } from "./measures.js";
import type { Architecture } from "./memories/memory.js";
import { type Episode, promptOf } from "./tasks/episode.js";
import { firstLines, tokensOf } from "./tokens.js";

/** One memory lives one story, and the agent answers from what that memory shows. The truth stays in here. */
export async function trial(
  episode: Episode,
  architecture: Architecture,
  agent: Agent,
  maxTokens: number,
): Promise<Measures> {
  const { entries, breaks, question, truth } = episode;
  const usage: Usage = { inquiries: 0, searches: 0, tokens: 0 };
  const show = (text: unknown, method: string): string => {
    if (typeof text !== "string")
      throw new RelianceError("invalid", `A memory's ${method} must return a string, not ${typeof text}.`);
    const shown = firstLines(text.split("\n"), maxTokens - usage.tokens).join("\n");
    usage.tokens += tokensOf(shown);
    return shown;
  };

  const memory = await architecture({ maxTokens, summarize: agent.summarize });
  if (typeof memory?.observe !== "function" || typeof memory.context !== "function")
    throw new RelianceError("invalid", "An architecture must return a memory, with the methods observe and context.");
  const search = async (words: string) => {
    usage.searches++;
    return show(await memory.search?.(words), "search");
  };
  const happened = (action: string) => {
    usage.inquiries++;
    return truth.askable.has(action) ? truth.happened.has(action) : undefined;
  };
  try {
    for (const entry of entries) {
      // Copies, since a memory that changed the story would change its own truth, and what the next memory is told.
      await memory.observe(structuredClone(entry));
      if (breaks.has(entry.step)) await memory.endSession?.(breaks.get(entry.step)?.slice());
    }
    const context = show(await memory.context(promptOf(question)), "context");
    const answer = await agent.answer(question, context, { search: memory.search && search, happened });
    return measure(episode, answer, usage);
  } finally {
    await memory.close?.();
  }
}
