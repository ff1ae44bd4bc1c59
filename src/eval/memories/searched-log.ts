import type { Entry } from "../tasks/entry.js";
import type { Architecture } from "./memory.js";

const HITS = 2;

/** The lines that the agent starts with, and those that a search finds, best first. */
export interface LogView {
  readonly opening: readonly string[];
  find(words: string): string[];
}

/** An append-only log that all agents share, and see through a view. No line is shown twice. */
export function searchedLog(viewOf: (log: readonly Entry[], maxTokens: number) => LogView): Architecture {
  return ({ maxTokens }) => {
    const log: Entry[] = [];
    let view: LogView;
    let shown: Set<string>;
    return {
      observe: (entry) => log.push(entry),
      context() {
        view = viewOf(log, maxTokens);
        shown = new Set(view.opening);
        return [...shown].join("\n");
      },
      search(words) {
        const found = view.find(words);
        const fresh = found.filter((text) => !shown.has(text)).slice(0, HITS);
        for (const text of fresh) shown.add(text);
        return fresh.join("\n");
      },
    };
  };
}
