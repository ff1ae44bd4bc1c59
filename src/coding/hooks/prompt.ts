import { rewindNews } from "../../agent/rewinds.js";
import { soundsLikeCorrection } from "../../agent/text/constraints.js";
import { type Understood, understand } from "../../agent/understand.js";
import { firstFew, literal, quote } from "../../core/model/wording.js";
import { type Item, RelianceError } from "../../index.js";
import { checkpointAtPrompt } from "../checkpoints/prompts.js";
import { scopeOf } from "../folder.js";
import { notingLaterWords, resembledBy } from "../project/later-words.js";
import { type Answer, MOST_CONTEXT, tellModel, tellPerson, within } from "./answer.js";
import { wasScheduled } from "./authority.js";
import type { HookEvent } from "./event.js";
import { ON_CORRECTIONS, ruleNews } from "./news.js";
import { asWord } from "./questions.js";
import { hasDecoratedRule, listedRules, ruleIn, ruleLines } from "./rule-lines.js";
import type { Scene } from "./scene.js";
import { type Stated, type Statement, state } from "./stating.js";
import { passOverHarmless } from "./tidying.js";
import { trackRuleFiles } from "./tracking.js";
import { understoodIn } from "./understood.js";

const MOST_RULES = 1000;
/** It leaves the hook time to answer before it gives up. */
const JUDGE_PATIENCE_MS = 15_000;
/** The person is shown only so many lines, so more rules than this are not compared with the others. */
const MOST_EXPLAINED = 20;

/** A prompt's formal rules, its other words, and notes for the person on lines that look like rules and are not. */
function partsOf({ user }: Scene, typed: string): { statements: Statement[]; rest: string; notes: string[] } {
  const { texts, rest } = listedRules(typed);
  const lines = ruleLines(rest).flatMap((line) => {
    const rule = ruleIn(line, (id) => user.get(id) !== undefined);
    return rule ? [{ ...rule, ...line }] : [];
  });
  const own = lines.filter(({ isQuoted }) => !isQuoted);
  const statements = [...own, ...texts.map((text) => ({ text }))];
  if (statements.length > MOST_RULES) {
    throw new RelianceError("limit", `A prompt may state ${MOST_RULES} rules at most, so none of these was recorded.`);
  }
  const notes = [
    own.length < lines.length ? 'A "rule:" line inside quoted or pasted text was not taken as a rule.' : [],
    hasDecoratedRule(rest) ? '"rule:" counts only at the very start of a line, with no bullet or indent.' : [],
  ].flat();
  const formal = new Set(own.map((line) => line.rest));
  const others = rest.split("\n").filter((line) => !(/^rule/i.test(line) && formal.has(line.slice("rule".length))));
  return { statements, rest: others.join("\n"), notes };
}

async function hear({ session, user, judge: command }: Scene, id: string, text: string): Promise<Understood> {
  const judge = command ? (await import("../../agent/judge/command.js")).commandJudge(command) : undefined;
  return understand(session, user, id, { text, judge, timeoutMs: JUDGE_PATIENCE_MS });
}

/** Records what the person typed, and its rules. Only this and the rule files make a hook write as `user`. */
export async function onPrompt(scene: Scene, event: HookEvent<"UserPromptSubmit">, typed: string): Promise<Answer> {
  const { session, user, host, project } = scene;
  const { ledger, workspace } = session;
  if (wasScheduled(ledger, event.prompt)) return {};
  const ofFiles = await trackRuleFiles(scene, event);
  const lastPromptAt = session.prompts().at(-1)?.provenance.seq ?? ledger.seq;
  const id = await session.hear(user, typed, host.transcriptOf(event));
  await passOverHarmless(scene);
  const { statements, rest, notes } = partsOf(scene, typed);
  const earlier = session.rules();
  const stated: Stated[] = [];
  for (const statement of statements) stated.push(await state(scene, statement, id, earlier));
  const heard = await hear(scene, id, rest);
  const untouched = session.rules().filter(({ provenance }) => provenance.source !== id);
  const noting = notingLaterWords(ledger, user.get(id) as Item, untouched);
  if (noting.length > 0) await ledger.apply(noting);

  const report = reportOn(scene, stated, heard, untouched);
  const mayCorrect =
    heard.rules.length + heard.questioned.length + noting.length > 0 || soundsLikeCorrection(rest.slice(0, 2000));
  const said = within(host, MOST_CONTEXT / 2, [...report.forModel, ...(mayCorrect ? [ON_CORRECTIONS] : [])]);
  const told = [...stated.flatMap(({ rule }) => rule ?? []), ...heard.rules].map((rule) => rule.id);
  const rewound = within(host, MOST_CONTEXT / 4, await rewindNews(ledger, lastPromptAt, scopeOf(project)));
  const news = ruleNews(scene, MOST_CONTEXT - host.sizeOf(said + rewound) - 2, { told });
  await workspace.cursor.save();
  const warning = await checkpointAtPrompt(ledger, project, id);
  return {
    ...tellPerson(host, [...(warning ? [warning] : []), ...ofFiles, ...report.forPerson, ...heard.notes, ...notes]),
    ...tellModel("UserPromptSubmit", [said, rewound, news].filter(Boolean).join("\n")),
  };
}

/** One line for each rule that the prompt stated, or may have corrected. */
function reportOn({ project, user }: Scene, stated: readonly Stated[], heard: Understood, earlier: readonly Item[]) {
  const { rules, questioned, corrected } = heard;
  const likeness = (rule: Item | undefined, at: number): string => {
    const like = rule && at < MOST_EXPLAINED ? resembledBy(rule.text, earlier) : [];
    const last = like.findLast(({ id }) => !questioned.some((each) => each.id === id));
    return last
      ? ` It is like the earlier rule ${quote(last.id)}, ${quote(last.text)}, which stands until \`reliance retract ${asWord(last.id)}\`.`
      : "";
  };
  const checks = (rule: Item | undefined): string => (rule ? understoodIn([rule.text], project) : "");
  const formal = stated.map(({ line, rule, isNew }, at) => line + likeness(isNew ? rule : undefined, at));
  const wording = (id: string): string => `${quote(id)}, ${quote(user.get(id)?.text ?? "")}`;
  const forPerson = [
    ...formal.map((line, at) => line + checks(stated[at].rule)),
    ...rules.map(
      (rule, at) =>
        `Kept ${quote(rule.text)} as a rule.${checks(rule)}${likeness(rule, at)} To drop it: \`reliance retract ${rule.id}\``,
    ),
    ...questioned.map(
      ({ id, proposal }) =>
        `That may change the rule ${wording(id)}. Both are shown until \`reliance approve ${proposal}\` (or \`decline\`).`,
    ),
    ...corrected.map(({ id, now, proposal }) =>
      proposal
        ? `To change the rule ${wording(id)}, to ${quote(now)}: \`reliance approve ${proposal}\``
        : `${quote(id)} now says ${quote(now)}.`,
    ),
  ];
  const forModel = [
    ...formal,
    ...(rules.length > 0
      ? [
          `Kept as standing rules, in the user's words: ${firstFew(
            rules.map(({ text }) => text),
            10,
          )}.`,
        ]
      : []),
    ...questioned.map(({ id, now }) => `The user's words ${literal(now)} may change the rule ${wording(id)}.`),
  ];
  return { forPerson, forModel };
}
