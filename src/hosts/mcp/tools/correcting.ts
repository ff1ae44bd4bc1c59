import * as z from "zod";
import { isOut } from "../../../agent/findings/dialogue.js";
import type { Ruling } from "../../../agent/findings/finding.js";
import { addingTerms } from "../../../agent/findings/rules.js";
import { fieldsOf } from "../../../agent/loose.js";
import { ledgerCorrect as correcting, ledgerRule as keeping } from "../../../agent/tools.js";
import type { Folder } from "../../../coding/folder.js";
import { suggested } from "../../../coding/invocation.js";
import { guarded, guardsOf } from "../../../coding/project/guards.js";
import { passLiftedBans, tidyHeardRules } from "../../../coding/project/lifetimes.js";
import { changesNamed, reviewIn } from "../../../coding/project/reviewing.js";
import { RuleFiles } from "../../../coding/project/rule-files.js";
import { noteRuling, speakerIn } from "../../../coding/project/speaker.js";
import { WrittenFiles, workNamed } from "../../../coding/project/written.js";
import { CodingSession } from "../../../coding/session.js";
import { hasCode, refuse } from "../../../core/model/errors.js";
import * as field from "../../../core/model/fields.js";
import { maskCredentialsIn } from "../../../core/platform/credentials.js";
import type { Item, Ledger } from "../../../index.js";
import { bounded } from "../bounded.js";
import { checkedTool, type McpCall } from "../tool.js";
import { seen } from "./fields.js";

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
  const asks = rule.kind === "instruction" && ruling.does !== "lifts" && guarded(guardsOf(ledger, rule, folder));
  const lifting = ruling.does === "revises" ? " If the user has lifted that too, call again with withdraws." : "";
  return asks ? ` The user is asked before a call that ${asks}.${lifting}` : "";
}

export const ledgerCorrect = checkedTool({
  name: correcting.name,
  description: correcting.description,
  takes: correcting.schema.shape,
  async run(input, context) {
    const [session, { ledger, folder }] = [sessionIn(context), context];
    const { seq } = ledger;
    const isJudged = fieldsOf(session.prompts(1)[0]?.data).judged === true;
    const { text, ruling, ...fallen } = await correcting.run({ session, isJudged }, maskCredentialsIn(input));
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
});

const entries = z.array(z.string().trim().min(1).max(300)).max(100).optional();
const paths = entries.describe('Not to be changed, as in .gitignore, from the folder of the file: "gen/"');
const commands = entries.describe(
  'Not to be run: first words, and options in any order. "git push --force" also catches -f, "--force*" any option that begins so, and "pip" also pip3. "!ENTRY" is an exception',
);

export const ledgerRule = checkedTool({
  name: keeping.name,
  description: "Keeps a constraint that the user has laid down, or says what a rule of theirs forbids.",
  takes: {
    words: z.string().describe("Their sentence, exactly, as they typed it or as an instruction file has it"),
    lasts: keeping.schema.shape.lasts.describe("always, if they typed it and mean it for later sessions too"),
    forbids: z
      .strictObject({ paths, commands })
      .nullish()
      .describe("Adds to what the user is asked about before a call"),
  },
  only: "adds",
  async run(input, context) {
    const [session, { ledger, folder, person }] = [sessionIn(context), context];
    const { seq } = ledger;
    const { words, lasts, forbids } = maskCredentialsIn(input);
    const ruleFiles = new RuleFiles({ agent: ledger, user: person }, folder);
    const ids = await keeping.run({ session }, { words }).then(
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
});

export const reviewed = checkedTool({
  name: "reviewed",
  description:
    "Say that you have looked at all the work that a change left listed, and that what you did not redo is still right. Never call it without looking.",
  takes: { rule: field.id.describe("The changed rule or file, as you were told it"), seen },
  async run({ rule, seen }, { ledger, cursor, folder }) {
    const ids = changesNamed(ledger, folder, rule);
    const before = filesWaiting(ledger, folder).flatMap((each) => (ids.includes(each.rule) ? each.files : []));
    const { seq } = await cursor.write(() => reviewIn(ledger, folder, rule, { seen }));
    const files = filesWaiting(ledger, folder);
    const next = files.length > 0 ? ON_FILES : "No file is left to look at.";
    return bounded({ seq, closed: [...new Set(before)], files, next });
  },
});
