import * as z from "zod";
import { isOut } from "../../../agent/findings/dialogue.js";
import { fieldsOf } from "../../../agent/loose.js";
import { ledgerCorrect as correcting, type LedgerTool, ledgerRuleWithGuards } from "../../../agent/tools.js";
import type { Folder } from "../../../coding/folder.js";
import { tidyHeardRules } from "../../../coding/project/lifting.js";
import { reviewIn } from "../../../coding/project/reviewing.js";
import { noteRuling, speakerIn } from "../../../coding/project/speaker.js";
import { WrittenFiles, workNamed } from "../../../coding/project/written.js";
import { CodingSession } from "../../../coding/session.js";
import { refuse } from "../../../core/model/errors.js";
import * as field from "../../../core/model/fields.js";
import { parse } from "../../../core/model/parse.js";
import type { Item, Ledger } from "../../../index.js";
import { bounded } from "../bounded.js";
import type { Tool } from "../tool.js";
import { seen } from "./fields.js";

export const ON_FILES =
  "Check each of `files` against its rule as it is now. Editing a file closes its entry. Then call reviewed with the rule, for the rest.";

/** By rule, the files that are still to be looked at. */
export function filesWaiting(ledger: Ledger, folder: Folder): { rule: string; files: string[] }[] {
  const waiting = new WrittenFiles(ledger, folder).waiting();
  const entries = waiting.map(({ rule, reopened, review }) => ({ rule: rule.id, files: [...reopened, ...review] }));
  return entries.filter(({ files }) => files.length > 0);
}

/** A tool that points at the words which the hooks have recorded. */
function pointing({ name, description, schema, run }: LedgerTool): Tool {
  return {
    name,
    description,
    input: schema.strict(),
    async run(args, { ledger, cursor, folder, person }) {
      if (ledger.actor.authority === "tool") refuse("authority", "Pointing at the user's words takes agent authority.");
      const names =
        speakerIn(ledger) ??
        refuse(
          "invalid",
          "No words of the user's are on record here, since no hook records them. Call record or revise instead.",
        );
      const [handles, { seq }] = [{ agent: ledger, user: person }, ledger];
      const session = new CodingSession(handles, names, folder);
      const isJudged = fieldsOf(session.prompts(1)[0]?.data).judged === true;
      const { text, ruling, ...fallen } = await run({ session, isJudged }, parse(schema.strict(), args, name));
      if (!ruling) return { seq: ledger.seq, next: text };
      await noteRuling(ledger, ruling);
      const { id, now, proposal } = ruling;
      if (proposal) {
        const next = `${text} They can answer with \`reliance approve ${proposal}\`. Go by their later words meanwhile.`;
        return { seq: ledger.seq, id, now, proposal, next };
      }
      await tidyHeardRules(handles, folder);
      cursor.show((item) => item.id === id || (item.retraction ?? item.provenance).seq > seq);
      const files = filesWaiting(ledger, folder);
      const isOpen = (each: string): boolean => isOut(ledger.get(each) as Item);
      const [reopened, effects] = [fallen.reopened, fallen.effects].map((ids = []) =>
        workNamed(ledger, ids.filter(isOpen)),
      );
      return bounded({
        seq: ledger.seq,
        id,
        now,
        reopened,
        effects,
        files,
        next: `${text}${files.length > 0 ? ` ${ON_FILES}` : ""}`,
      });
    },
  };
}

export const ledgerCorrect = pointing(correcting);
export const ledgerRule = pointing(ledgerRuleWithGuards);

const review = z.strictObject({ rule: field.id, seen });

export const reviewed: Tool = {
  name: "reviewed",
  description:
    "Say that you have looked at all the work that a changed rule left listed, and that what you did not redo is right under the rule as it is now. Never call it without looking.",
  input: review,
  async run(args, { ledger, cursor, folder }) {
    const { rule, seen } = parse(review, args, "reviewed");
    const before = filesWaiting(ledger, folder).find((each) => each.rule === rule)?.files ?? [];
    const { seq } = await cursor.write(() => reviewIn(ledger, folder, rule, { seen }));
    const files = filesWaiting(ledger, folder);
    return bounded({ seq, closed: before, files, next: files.length > 0 ? ON_FILES : undefined });
  },
};
