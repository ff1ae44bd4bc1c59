// The model points out a correction over MCP. The person is to hear of it, and it is to outlive a compaction.

import { isWithdrawn } from "../../core/model/item.js";
import { quote } from "../../core/model/wording.js";
import type { Item, Ledger } from "../../index.js";
import { forbiddenBy } from "../project/lifting.js";
import { lastCorrectingAt } from "../project/speaker.js";
import { isCorrectedWords } from "../project/written.js";
import { asWord } from "./questions.js";
import type { Scene } from "./scene.js";
import { checksOf } from "./understood.js";

const MOST_RECALLED = 5;

export const CORRECTED_HEADING = "## What the user has corrected";

export const earlierWording = (ledger: Ledger, { id }: Item): string => ledger.versions(id).at(-2)?.text ?? "";

/** Lines for the person, after a call of `ledger_correct`. */
export function correctedByCall({ session: { ledger }, project }: Scene): string[] {
  return ledger
    .changesSince(lastCorrectingAt(ledger))
    .map(({ id }) => ledger.get(id) as Item)
    .filter((item) => item.version > 1 && !isWithdrawn(item.status) && (item.heard || isCorrectedWords(item.id)))
    .map((item) => {
      const taken = `Took ${quote(item.text)} as your correction of ${quote(earlierWording(ledger, item))}.`;
      if (!item.heard) return taken;
      const checks = checksOf(forbiddenBy(ledger, item, project));
      return `${taken}${checks} To drop the rule: \`reliance retract ${asWord(item.id)}\``;
    });
}

/** The latest corrections in this session to words that were no rule, latest first. A summary may keep the old ones. */
export function correctedWords({ session }: Scene): string[] {
  const { ledger } = session;
  return session
    .prompts()
    .flatMap(({ id }) => ledger.dependents(id).filter(isCorrectedWords))
    .map((id) => ledger.get(id) as Item)
    .filter(({ version, status }) => version > 1 && !isWithdrawn(status))
    .sort((a, b) => b.provenance.seq - a.provenance.seq)
    .slice(0, MOST_RECALLED)
    .map((words) => `- ${quote(words.text)}, in place of ${quote(earlierWording(ledger, words))}`);
}
