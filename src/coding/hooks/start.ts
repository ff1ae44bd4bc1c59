import { isModelsShell } from "../../core/platform/shell.js";
import { tidyHeardRules } from "../project/lifting.js";
import { RULES_HEADING } from "../project/rule-files.js";
import { type Answer, MOST_CONTEXT, tellModel, tellPerson } from "./answer.js";
import { CORRECTED_HEADING, correctedWords } from "./corrected.js";
import type { HookEvent } from "./event.js";
import { listed } from "./irreversible.js";
import { cutShort, opening, ruleLines } from "./opening.js";
import type { Scene } from "./scene.js";
import { forgetRemovedWorktrees } from "./tidying.js";
import { enterWorktree, trackRuleFiles } from "./tracking.js";
import { settleUnreported } from "./unreported.js";

const NOT_THE_USERS = "RELIANCE_AS or CODEX_THREAD_ID is set, as in a model's shell, so prompts here make no rules.";
const TOO_MANY = "The rules do not all fit in the model's context. It was told to run `reliance brief`.";

/** At start, on resume and after a compaction. */
export async function onStart(scene: Scene, event: HookEvent<"SessionStart">): Promise<Answer> {
  const { session, host, project, isGuest } = scene;
  const { ledger, workspace } = session;
  // Nobody has watched a guest's calls, so a change to a rule file may be its model's.
  const report = isGuest ? [] : await trackRuleFiles(scene, event);
  if (isModelsShell()) report.unshift(NOT_THE_USERS);
  await forgetRemovedWorktrees(scene);
  await tidyHeardRules({ user: scene.user, agent: ledger }, project);
  await settleUnreported(ledger, listed(project).entries);
  await workspace.checker.resume();
  const { text, isWhole } = opening(scene, isGuest ? [] : host.loadedFiles(project.root, event));
  workspace.cursor.show(({ kind }) => kind === "instruction");
  await workspace.cursor.save();
  return { ...tellPerson(host, isWhole ? report : [TOO_MANY, ...report]), ...tellModel("SessionStart", text) };
}

/** A subagent inherits nothing from the session's start. It gets what binds it, and none of the history. */
export async function onSubagent(scene: Scene, event: HookEvent<"SubagentStart">): Promise<Answer> {
  const { session, host, project } = scene;
  await enterWorktree(scene);
  // With nothing to probe, this only applies expiry.
  await session.ledger.recheck([]);
  const brief = session.ledger.brief({ scope: session.reach, countTokens: host.sizeOf });
  const rules = ruleLines(scene, brief, host.loadedFiles(project.root, event));
  const others = brief.sections
    .filter(({ name }) => name === "goal" || name === "pinned" || name === "inDoubt")
    .flatMap(({ heading, entries }) => [heading, ...entries.map(({ line }) => line)]);
  const corrected = correctedWords(scene);
  if (corrected.length > 0) others.push(CORRECTED_HEADING, ...corrected);
  const text = [...(rules.length > 0 ? [RULES_HEADING, ...rules] : []), ...others].join("\n");
  return tellModel("SubagentStart", host.sizeOf(text) > MOST_CONTEXT ? cutShort(host, rules, others) : text);
}
