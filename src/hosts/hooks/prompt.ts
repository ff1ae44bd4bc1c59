import { type Ledger, RelianceError, type Repair } from "../../index.js";
import { isWithdrawn } from "../../model/item.js";
import { isEverywhere } from "../../model/scope.js";
import { didYouMean, firstFew, quote } from "../../model/wording.js";
import { checkpointAtPrompt } from "../../session/checkpoints/prompts.js";
import type { CodingSession } from "../../session/coding.js";
import { shortDigest } from "../../session/names.js";
import { userSpeech } from "../transcripts/read/speech.js";
import { ruleNews } from "./context.js";
import { type HookEvent, transcriptOf } from "./event.js";
import { type Answer, type HostTraits, MOST_CONTEXT, tellModel, within } from "./hosts.js";
import type { Project } from "./project.js";
import { hasDecoratedRule, ruleIn, ruleLines } from "./rule-lines.js";

const MOST_RULES = 1000;

/** Timers, other agents and finished tasks also submit prompts, and the model can write some of those. */
export function typedIn({ prompt, source = "user", agent_id }: HookEvent<"UserPromptSubmit">): string | undefined {
  if (agent_id || (source !== "user" && source !== "sdk")) return undefined;
  const steps = userSpeech(prompt, { source });
  return steps.find(({ speaker }) => speaker === "user")?.text;
}

/** Records what the user typed, and its rules. This is the one place where a hook writes as `user`. */
export async function onPrompt(
  session: CodingSession,
  host: HostTraits,
  user: Ledger,
  event: HookEvent<"UserPromptSubmit">,
  project: Project,
): Promise<Answer> {
  const typed = typedIn(event) ?? "";
  const source = await session.hear(user, typed, transcriptOf(event));
  const isKnown = (id: string): boolean => user.get(id) !== undefined;
  const rules = ruleLines(typed).flatMap((line) => {
    const rule = ruleIn(line, isKnown);
    return rule ? [{ ...rule, ...line }] : [];
  });
  const own = rules.filter(({ isQuoted }) => !isQuoted);
  if (own.length > MOST_RULES) {
    throw new RelianceError("limit", `A prompt may state ${MOST_RULES} rules at most, so none of these was recorded.`);
  }

  const report: string[] = [];
  for (const rule of own) report.push(await state(user, { ...rule, source }).catch((error) => refusal(rule, error)));
  const { cursor } = session.workspace;
  cursor.show(({ kind, text }) => kind === "instruction" && own.some((rule) => rule.text === text));
  const stated = within(host, MOST_CONTEXT, report);
  const news = ruleNews(session.ledger, host, cursor, MOST_CONTEXT - host.sizeOf(stated));
  const told = tellModel("UserPromptSubmit", [stated, news].filter(Boolean).join("\n"));
  await cursor.save();
  if (own.length < rules.length) report.push('A "rule:" line inside quoted or pasted text was not taken as a rule.');
  if (hasDecoratedRule(typed))
    report.push('"rule:" counts only at the very start of a line, with no bullet or indent.');
  const warning = await checkpointAtPrompt(session.ledger, project, source);
  if (warning) report.unshift(warning);
  if (report.length === 0) return told;
  return { systemMessage: `reliance: ${within(host, 2000, report)}`, ...told };
}

/** The same words give the same id, so that saying a rule twice makes one rule. */
function idFor(user: Ledger, text: string): string {
  for (let tries = 0; ; tries++) {
    const id = `r-${shortDigest([text, tries], 6)}`;
    const taken = user.get(id);
    if (!taken || (taken.kind === "instruction" && taken.text === text)) return id;
  }
}

/** Records or revises one rule, and says what came of it. */
async function state(user: Ledger, rule: { id?: string; text: string; source: string }): Promise<string> {
  const { text, source } = rule;
  if (text === "") return 'A "rule:" line has no text, so nothing was recorded for it.';
  const rules = user.items({ kind: "instruction" }).filter(({ status }) => !isWithdrawn(status));
  const same = rules.find((each) => each.text === text && isEverywhere(each.scope));
  const id = rule.id ?? same?.id ?? idFor(user, text);
  const old = user.get(id);
  if (!old) {
    await user.record({ id, kind: "instruction", text, source });
    const others = rules.map((each) => each.id);
    return `Recorded ${quote(text)} as the new rule ${quote(id)}.${rule.id ? didYouMean(id, others) : ""}`;
  }
  if (old.kind !== "instruction") return `${quote(id)} is not a rule: its kind is ${old.kind}. It was left as it is.`;
  const repair = await user.apply([
    { op: "revise", id, text, source },
    { op: "confirm", id, source },
  ]);
  if (old.text === text) return `The rule ${quote(id)} is in force.`;
  return `Revised the rule ${quote(id)}, with ${quote(text)} as its wording.${consequences(repair)}`;
}

function consequences({ reopened, effects }: Repair): string {
  return [
    reopened.length > 0 ? ` Look again at ${firstFew(reopened, 20)}.` : "",
    effects.length > 0 ? ` Already done under the old wording: ${firstFew(effects, 10)}.` : "",
  ].join("");
}

/** One rule that is refused does not cost the others. */
function refusal({ text }: { text: string }, error: unknown): string {
  if (!(error instanceof RelianceError) || error.code === "storage") throw error;
  return `The rule ${quote(text)} was not recorded. ${error.message}`;
}
