import { MOST_BRIEF_TOKENS } from "../../agent/tools/table.js";
import { RULES_HEADING } from "../../coding/project/rule-files.js";
import { presentScope, speakerIn } from "../../coding/project/speaker.js";
import { hasCode, refuse } from "../../core/model/errors.js";
import { normalScope } from "../../core/model/scope.js";
import { firstFew, quote } from "../../core/model/wording.js";
import { type Item, renderSlice } from "../../index.js";
import { afterResuming } from "./advice.js";
import { bounded } from "./bounded.js";
import { filesWaiting, ON_FILES } from "./correcting.js";
import type { McpAnswers } from "./tools.js";

const LONGEST_SLICE = 60_000;

/** That the hooks saw a file read or written tells a model nothing, for as long as it holds. */
const isNews = ({ id, status }: Pick<Item, "id" | "status">): boolean =>
  status !== "valid" || !/^(?:file|seen|written|edit):/.test(id);

/** The tools that show the model what the ledger holds. Each notes in the cursor what it has shown. */
export const READING: McpAnswers = {
  async resume(_, { ledger, cursor, folder }) {
    const resumption = await ledger.resume();
    const corrected = cursor.corrections.map((id) => {
      const { kind, version, status, authority, text, data, force, scope } = ledger.get(id) as Item;
      return { id, kind, version, status, authority, text, data, force, scope };
    });
    const files = filesWaiting(ledger, folder);
    const next = `${files.length > 0 ? `${ON_FILES} ` : ""}${afterResuming(resumption)}`;
    const result = bounded({ ...resumption, upNext: resumption.next, corrected, ...(files[0] && { files }), next });
    cursor.showVersions(result.corrected);
    return result;
  },

  brief({ maxTokens, scope: given }, { ledger, cursor, folder }) {
    const scope = { ...presentScope(ledger, folder), ...given };
    const isHooked = speakerIn(ledger) !== undefined;
    const include = isHooked ? isNews : undefined;
    const within = (tokens?: number) =>
      ledger.brief({ maxTokens: tokens && Math.min(tokens, MOST_BRIEF_TOKENS), scope, include });
    let result = within(maxTokens);
    if (maxTokens === undefined && result.text.length > MOST_BRIEF_TOKENS) result = within(MOST_BRIEF_TOKENS);
    cursor.showBrief(result, normalScope(scope));
    const { seq, omitted, sections } = result;
    const heading = isHooked && sections.find(({ name }) => name === "rules")?.heading;
    const text = heading ? result.text.replace(heading, RULES_HEADING) : result.text;
    return { text, seq, omitted };
  },

  why({ id, offset }, { ledger, cursor }) {
    const result = bounded({ seq: ledger.seq, items: ledger.why(id).slice(offset) });
    cursor.showVersions(result.items);
    return result;
  },

  async search({ words, limit = 20 }, { ledger, cursor }) {
    const hits = await ledger.search(words, { limit: limit + 1 });
    const result = bounded({ seq: ledger.seq, hits: hits.slice(0, limit), more: hits.length > limit });
    cursor.showVersions(result.hits);
    return result;
  },

  // A slice is cut from the present, and the model reads it in the result, so there is nothing for `seen` to guard.
  async handoff({ id, to, seen: _, ...request }, { ledger, cursor }) {
    const { length } = renderSlice(ledger.slice({ ...request, budget: undefined }));
    if (length > LONGEST_SLICE) refuse("overflow", `The slice has ${length} characters, and ${LONGEST_SLICE} fit.`);
    const slice = await ledger.handoff({ ...request, id, to });
    cursor.showVersions([...slice.items, { id, version: ledger.get(id)?.version }]);
    return { seq: ledger.seq, id, text: renderSlice(slice) };
  },

  async complete(_, { ledger, folder }) {
    const { seq, questions } = await ledger.complete().catch((error) => {
      const files = hasCode(error, "incomplete") ? filesWaiting(ledger, folder) : [];
      if (files.length === 0) throw error;
      const lists = files.map(({ rule, files }) => `Files to check against ${quote(rule)}: ${firstFew(files, 20)}.`);
      return refuse("incomplete", `${error.problem} ${lists.join(" ")}`, "Edit each, or call reviewed with the rule.");
    });
    return bounded({ seq, complete: true, questions });
  },
};
