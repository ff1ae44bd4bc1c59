import { isWithdrawn } from "../../model/item.js";
import { literal } from "../../model/wording.js";
import type { CodingSession } from "../../session/coding.js";
import { excerpt } from "../../session/text/excerpt.js";
import { type Answer, type HostTraits, MOST_CONTEXT, within } from "./hosts.js";

const HEADING = "These criteria are not met:";
const ADVICE = [
  "Meet each one. Then record the evidence, and an item that relies on it and answers the criterion. Use the `record` tool, or:",
  '  reliance record EVIDENCE --kind observation --text "What you saw"',
  '  reliance record ANSWER --kind decision --text "Why it is met" --relies-on EVIDENCE --answers CRITERION',
  "If one cannot be met, tell the user, and stop.",
].join("\n");

/** Blocks a stop while criteria are unmet. */
export async function onStop({ ledger, workspace }: CodingSession, host: HostTraits): Promise<Answer> {
  if (ledger.items({ kind: "criterion" }).every(({ status }) => isWithdrawn(status))) return {};
  // An answer counts only while what it rests on still holds, so look again first.
  const { unmet } = await workspace.checker.resume();
  if (unmet.length === 0) return {};
  const lines = unmet.map((id) => `- ${literal(id)}: ${literal(excerpt(ledger.get(id)?.text ?? "", 1000))}`);
  const list = within(host, MOST_CONTEXT - HEADING.length - ADVICE.length - 2, lines);
  return { decision: "block", reason: [HEADING, list, ADVICE].join("\n") };
}
