import * as z from "zod";
import { correct } from "../../../agent/corrections/correct.js";
import { isOut } from "../../../agent/corrections/recorded.js";
import type { Folder } from "../../../coding/folder.js";
import { passOverLifted } from "../../../coding/project/lifting.js";
import { reviewIn } from "../../../coding/project/reviewing.js";
import { speakerIn } from "../../../coding/project/speaker.js";
import { WrittenFiles, workNamed } from "../../../coding/project/written.js";
import { CodingSession } from "../../../coding/session.js";
import { refuse } from "../../../core/model/errors.js";
import * as field from "../../../core/model/fields.js";
import { parse } from "../../../core/model/parse.js";
import { quote } from "../../../core/model/wording.js";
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

const correction = z.strictObject({
  was: z.string().describe("The rule's id, or the user's earlier words."),
  now: z.string().describe("The user's later words, copied exactly."),
});

export const ledgerCorrect: Tool = {
  name: "ledger_correct",
  description:
    'Call this at once when the user takes back or changes something that they said, as in "actually, use camelCase". It changes the rule to their own later words, and lists the files to look at again.',
  input: correction,
  async run(args, { ledger, cursor, folder, person }) {
    const claim = parse(correction, args, "ledger_correct");
    if (ledger.actor.authority === "tool") refuse("authority", "Pointing out a correction takes agent authority.");
    const names =
      speakerIn(ledger) ??
      refuse("invalid", "No words of the user's are on record here, since no hook records them. Call revise instead.");
    const { id, now, proposal, repair, message } = await correct(
      new CodingSession(ledger, names, folder),
      person,
      claim,
    );
    if (proposal) {
      const next = `${message} They can answer with \`reliance approve ${proposal}\`. Go by their later words meanwhile.`;
      return { seq: ledger.seq, id, now, proposal, next };
    }
    await passOverLifted(ledger, folder);
    cursor.show((item) => item.provenance.seq >= repair.seq || (item.retraction?.seq ?? 0) > repair.seq);
    const files = filesWaiting(ledger, folder);
    const isOpen = (each: string): boolean => isOut(ledger.get(each) as Item);
    const [reopened, effects] = [repair.reopened, repair.effects].map((ids) => workNamed(ledger, ids.filter(isOpen)));
    const next = `${quote(id)} now says ${quote(now)}.${files.length > 0 ? ` ${ON_FILES}` : ""}`;
    return bounded({ seq: ledger.seq, id, now, reopened, effects, files, next });
  },
};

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
