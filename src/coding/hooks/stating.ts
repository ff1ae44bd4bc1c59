// The rules that the person states in a prompt, and what they are told of each.
import { shortDigest } from "../../agent/names.js";
import { outranks } from "../../core/model/authority.js";
import { isEverywhere } from "../../core/model/scope.js";
import { didYouMean, firstFew, quote } from "../../core/model/wording.js";
import { type Command, type Item, type Ledger, RelianceError, type Repair } from "../../index.js";
import { suggested } from "../invocation.js";
import { isMadeByHooks } from "../names.js";
import { guardNote } from "../project/guards.js";
import { withoutMarkup } from "../project/markup.js";
import type { ReportedRuling } from "../project/speaker.js";
import { type RuleLine, ruleLinesIn } from "./rule-lines.js";
import type { HookSession } from "./session.js";

/** What came of a line. It has the `rule` unless it was refused. */
type LineOutcome = { readonly line: string; readonly rule?: Item };

const MOST_RULES = 1000;

/** The same words give the same id, so that saying a rule twice makes one rule. */
function idFor(user: Ledger, text: string): string {
  for (let tries = 0; ; tries++) {
    const id = `r-${shortDigest([text, tries], 6)}`;
    const taken = user.get(id);
    if (!taken || (taken.kind === "instruction" && taken.text === text)) return id;
  }
}

/** The person's words take over a model's rule, or one that was only heard, without its weaker force, scope or expiry. */
function restating({ id, authority, heard, text: old }: Item, text: string, source: string): Command[] {
  const said = { id, text, source };
  const confirm = { op: "confirm", id, source } as const;
  const isMarkup = !heard && old !== text && withoutMarkup(old) === withoutMarkup(text);
  if (outranks(authority, "agent"))
    return [{ op: "revise", ...said, ...(heard && { reliesOn: [] }), ...(isMarkup && { material: false }) }, confirm];
  return [
    { op: "put", kind: "instruction", ...said, reliesOn: [] },
    { op: "revise", id, text, force: "must", scope: {}, expiresAt: null, about: null, contradicts: [] },
    confirm,
  ];
}

/** `rules` are those in force. */
async function state(user: Ledger, { id: given, text }: RuleLine, source: string, rules: Item[]): Promise<LineOutcome> {
  if (text === "") return { line: 'A "rule:" line has no text, so nothing was recorded for it.' };
  const same = rules.find((each) => each.text === text && isEverywhere(each.scope) && !each.probe);
  const id = given ?? same?.id ?? idFor(user, text);
  const old = user.get(id);
  if (!old) {
    await user.record({ id, kind: "instruction", text, source });
    const slip = didYouMean(id, given ? rules.map((each) => each.id) : []);
    return { line: `Recorded ${quote(text)} as the new rule ${quote(id)}.${slip}`, rule: user.get(id) };
  }
  if (old.kind !== "instruction") {
    return { line: `${quote(id)} is not a rule: its kind is ${old.kind}. It was left as it is.` };
  }
  const repair = await user.apply(restating(old, text, source));
  const line =
    old.text === text
      ? `The rule ${quote(id)} is in force.`
      : `Revised the rule ${quote(id)}, with ${quote(text)} as its wording.${consequences(repair)}`;
  return { line, rule: user.get(id) };
}

/** What a revision has reopened, but for written files, which the model is given in a list of their own. */
function consequences(repair: Repair): string {
  const [reopened, effects] = [repair.reopened, repair.effects].map((ids) => ids.filter((id) => !isMadeByHooks(id)));
  return [
    reopened.length > 0 ? ` Look again at ${firstFew(reopened, 20)}.` : "",
    effects.length > 0 ? ` Already done under the old wording: ${firstFew(effects, 10)}.` : "",
  ].join("");
}

/** Records or revises the formal rules of a prompt. One that is refused does not cost the others. */
export async function stateRules(session: HookSession, typed: string, source: string) {
  const { user } = session;
  const { rules: lines, notes } = ruleLinesIn(typed, (id) => user.get(id) !== undefined);
  if (lines.length > MOST_RULES)
    throw new RelianceError("limit", `A prompt may state ${MOST_RULES} rules at most, so none of these was recorded.`);
  const [inForce, stated] = [session.rules(), [] as LineOutcome[]];
  for (const line of lines) {
    const refused = (error: unknown): LineOutcome => {
      if (!(error instanceof RelianceError) || error.code === "storage") throw error;
      return { line: `The rule ${quote(line.text)} was not recorded. ${error.message}` };
    };
    stated.push(await state(user, line, source, inForce).catch(refused));
  }
  return { stated, notes };
}

/** A line for the person on what a model or the plain reader made of their words. */
export function reportOn({ user, folder }: HookSession, { does, id, proposal }: ReportedRuling): string {
  const item = user.get(id) as Item;
  if (does === "adds" && proposal)
    return `The model found a ban in a rule file that the agent had changed. To guard it: ${suggested("approve", proposal)}`;
  const wording = `${quote(id)}, ${quote(item.text)}`;
  if (proposal) return `Your later words may change the rule ${wording}. If they do: ${suggested("approve", proposal)}`;
  if (does === "lifts")
    return `Lifted the rule ${wording}. ${item.retraction?.reason}. To put it back: ${suggested("confirm", id)}`;
  const taken = `Took ${quote(item.text)} as your correction of ${quote(user.versions(id).at(-2)?.text ?? "")}.`;
  if (item.kind !== "instruction") return taken;
  const checks = guardNote(user, [item], folder);
  if (item.scope.worktree) return `${item.provenance.source} says ${quote(item.text)}.${checks}`;
  const span = item.scope.session ? "for this session" : "for all sessions";
  const what = does === "adds" ? `Kept ${quote(item.text)} as a rule ${span}.` : taken;
  const ways = [
    item.scope.session && `To keep it for good: ${suggested("confirm", id)}`,
    `To drop it: ${suggested("retract", id)}`,
  ];
  return `${what}${checks} ${ways.filter(Boolean).join(" ")}`;
}
