import { isOut } from "../../agent/findings/dialogue.js";
import type { Ruling } from "../../agent/findings/finding.js";
import { addingTerms } from "../../agent/findings/rules.js";
import { fieldsOf } from "../../agent/loose.js";
import { pointAtCorrection, pointAtRule } from "../../agent/tools/pointing.js";
import type { Folder } from "../../coding/folder.js";
import { suggested } from "../../coding/invocation.js";
import { guardsInWords, guardsOf } from "../../coding/project/guards.js";
import { passLiftedBans, tidyHeardRules } from "../../coding/project/lifetimes.js";
import { changesNamed, reviewIn } from "../../coding/project/reviewing.js";
import { RuleFiles } from "../../coding/project/rule-files.js";
import { noteRuling, speakerIn } from "../../coding/project/speaker.js";
import { WrittenFiles, workNamed } from "../../coding/project/written.js";
import { CodingSession } from "../../coding/session.js";
import { hasCode, refuse } from "../../core/model/errors.js";
import { maskCredentialsIn } from "../../core/platform/credentials.js";
import type { Item, Ledger } from "../../index.js";
import { bounded } from "./bounded.js";
import type { McpAnswers, McpCall } from "./tools.js";

export const ON_FILES =
  "Check each of `files` against its rule as it is now, likeliest first. Editing a file closes its entry. Then call reviewed with the rule, for the rest.";

/** By rule, the files that are still to be looked at. */
export function filesWaiting(ledger: Ledger, folder: Folder): { rule: string; files: string[] }[] {
  const waiting = new WrittenFiles(ledger, folder).waiting();
  return waiting.map(({ rule, reopened, review }) => ({ rule: rule.id, files: [...reopened, ...review] }));
}

/** The session whose words the hooks have recorded, and that the model is pointing at. */
function sessionIn({ ledger, folder, person }: McpCall): CodingSession {
  if (ledger.actor.authority === "tool") refuse("authority", "Pointing at the user's words takes agent authority.");
  const problem = "No words of the user's are on record here, since no hook records them.";
  const names = speakerIn(ledger) ?? refuse("invalid", problem, "Call record or revise instead.");
  return new CodingSession({ agent: ledger, user: person }, names, folder);
}

/** Finishes a ruling, and gives a sentence on what its rule guards now. */
async function finish(session: CodingSession, ruling: Ruling, { cursor }: McpCall, from: number): Promise<string> {
  const { ledger, folder } = session;
  await noteRuling(ledger, ruling);
  if (ruling.proposal)
    return ` They can answer with ${suggested("approve", ruling.proposal)}. Go by their later words meanwhile.`;
  await passLiftedBans(session, [ruling]);
  await tidyHeardRules(session);
  cursor.show((item) => item.id === ruling.id || (item.retraction ?? item.provenance).seq > from);
  const rule = ledger.get(ruling.id) as Item;
  const asks = rule.kind === "instruction" && ruling.does !== "lifts" && guardsInWords(guardsOf(ledger, rule, folder));
  const lifting = ruling.does === "revises" ? " If the user has lifted that too, call again with withdraws." : "";
  return asks ? ` The user is asked before a call that ${asks}.${lifting}` : "";
}

/** The tools that work on what the hooks have recorded. */
export const CORRECTING: McpAnswers = {
  async ledger_correct(input, context) {
    const [session, { ledger, folder }] = [sessionIn(context), context];
    const { seq } = ledger;
    const isJudged = fieldsOf(session.prompts(1)[0]?.data).judged === true;
    const { text, ruling, ...fallen } = await pointAtCorrection(maskCredentialsIn(input), { session, isJudged });
    if (!ruling) return { seq: ledger.seq, next: text };
    const { id, now, proposal } = ruling;
    const next = text + (await finish(session, ruling, context, seq));
    if (proposal) return { seq: ledger.seq, id, now, proposal, next };
    const files = filesWaiting(ledger, folder);
    const isOpen = (each: string): boolean => isOut(ledger.get(each) as Item) && !/^(?:written|edit):/.test(each);
    const [reopened, effects] = [fallen.reopened, fallen.effects].map((ids = []) =>
      workNamed(ledger, ids.filter(isOpen)),
    );
    const advice = files.length > 0 ? `${next} ${ON_FILES}` : next;
    return bounded({ seq: ledger.seq, id, now, reopened, effects, files, next: advice });
  },

  async ledger_rule(input, context) {
    const [session, { ledger, folder, person }] = [sessionIn(context), context];
    const { seq } = ledger;
    const { words, lasts, forbids } = maskCredentialsIn(input);
    const ruleFiles = new RuleFiles({ agent: ledger, user: person }, folder);
    const ids = await pointAtRule({ words }, { session }).then(
      ({ ruling }) => [(ruling as Ruling).id],
      async (error) => {
        const adopted = hasCode(error, "invalid") && words.trim().length > 3 ? await ruleFiles.adopt(words) : [];
        if (adopted.length === 0) throw error;
        return adopted;
      },
    );
    const terms = ids.flatMap((id) =>
      addingTerms(ledger, id, { lasts: lasts ?? undefined, forbids: forbids ?? undefined }),
    );
    if (terms.length > 0) await ledger.apply(terms);
    const [id] = ids;
    const [now = words, proposal] = [ledger.get(id)?.text, ledger.get(id) ? undefined : ruleFiles.pending?.id];
    const said = proposal
      ? "An agent has changed that file, so the user must agree."
      : `It is kept${lasts === "always" || !ledger.get(id)?.scope.session ? ", for later sessions too" : " for this session"}.`;
    const next = said + (await finish(session, { does: "adds", id, now, proposal, commands: [] }, context, seq));
    // The hooks keep their own account of the rules that this model has been shown.
    session.cursor.show((item) => ids.includes(item.id));
    await session.cursor.save();
    return { seq: ledger.seq, id, now, proposal, next };
  },

  async reviewed({ rule, seen }, { ledger, cursor, folder }) {
    const ids = changesNamed(ledger, folder, rule);
    const before = filesWaiting(ledger, folder).flatMap((each) => (ids.includes(each.rule) ? each.files : []));
    const { seq } = await cursor.write(() => reviewIn(ledger, folder, rule, { seen }));
    const files = filesWaiting(ledger, folder);
    const next = files.length > 0 ? ON_FILES : "No file is left to look at.";
    return bounded({ seq, closed: [...new Set(before)], files, next });
  },
};
