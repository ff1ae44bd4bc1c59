import { fieldsOf, listOf, stringOf } from "../../agent/loose.js";
import { shortDigest } from "../../agent/names.js";
import { excerpt } from "../../agent/text/excerpt.js";
import { isWithdrawn } from "../../core/model/item.js";
import { literal } from "../../core/model/wording.js";
import { scopeOf } from "../folder.js";
import { Carrying } from "../project/carrying.js";
import { tidyHeardRules } from "../project/lifting.js";
import { type Answer, MOST_CONTEXT, within } from "./answer.js";
import { noteScheduled } from "./authority.js";
import type { HookEvent } from "./event.js";
import { ruleNews, waitingNote } from "./news.js";
import type { Scene } from "./scene.js";

const HEADING = "These criteria are not met:";
const ADVICE = [
  "Meet each one. Then record the evidence, and an item that relies on it and answers the criterion. Use the `record` tool, or:",
  '  reliance record EVIDENCE --kind observation --text "What you saw"',
  '  reliance record ANSWER --kind decision --text "Why it is met" --relies-on EVIDENCE --answers CRITERION',
  "If one cannot be met, tell the user, and stop.",
].join("\n");

/** Blocks a stop while criteria are unmet, and once for each change of a rule that leaves files to be looked at. */
export async function onStop(scene: Scene, event: HookEvent<"Stop">): Promise<Answer> {
  const timers = listOf(event.session_crons).map((timer) => stringOf(fieldsOf(timer).prompt));
  await noteScheduled(scene.session.ledger, timers);
  if (event.stop_hook_active) return {};
  const criteria = await unmetCriteria(scene, MOST_CONTEXT / 2);
  const files = await reminder(scene, MOST_CONTEXT - scene.host.sizeOf(criteria) - 2);
  return criteria || files ? { decision: "block", reason: [criteria, files].filter(Boolean).join("\n\n") } : {};
}

async function unmetCriteria({ session: { ledger, workspace }, host }: Scene, room: number): Promise<string> {
  if (ledger.items({ kind: "criterion" }).every(({ status }) => isWithdrawn(status))) return "";
  // An answer counts only while what it rests on still holds, so look again first.
  const { unmet } = await workspace.checker.resume();
  if (unmet.length === 0) return "";
  const lines = unmet.map((id) => `- ${literal(id)}: ${literal(excerpt(ledger.get(id)?.text ?? "", 1000))}`);
  return [HEADING, within(host, room - HEADING.length - ADVICE.length - 2, lines), ADVICE].join("\n");
}

async function reminder(scene: Scene, room: number): Promise<string> {
  const { session, host, project } = scene;
  const { ledger, written, workspace } = session;
  const hasReturned = await new Carrying(session).listReturned();
  await tidyHeardRules({ user: scene.user, agent: scene.session.ledger }, scene.project);
  const waiting = written.waiting().filter(({ reopened, review }) => reopened.length + review.length > 0);
  const name = `reminded:${shortDigest(scopeOf(project))}`;
  const changes = waiting.map(({ rule }) => shortDigest([rule.id, rule.version, isWithdrawn(rule.status)]));
  const reminded = listOf(ledger.bookmark(name));
  if (changes.every((change) => !hasReturned && reminded.includes(change))) return "";
  await ledger.apply([{ op: "bookmark", name, value: changes }]);
  // The model may not have been told of the change at all.
  const news = ruleNews(scene, room / 3, { withFiles: false });
  await workspace.cursor.save();
  const heading =
    "Before you stop: these files have not been looked at since a rule or a request changed. If you leave any, tell the user.";
  return [news, heading, waitingNote(host, waiting, room - host.sizeOf(news + heading) - 2)].filter(Boolean).join("\n");
}
