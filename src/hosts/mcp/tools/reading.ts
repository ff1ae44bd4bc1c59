import * as z from "zod";
import { hasCode, refuse } from "../../../core/model/errors.js";
import * as field from "../../../core/model/fields.js";
import { firstFew, quote } from "../../../core/model/wording.js";
import type { Item, Resumption } from "../../../index.js";
import { TO_MEET } from "../advice.js";
import { bounded } from "../bounded.js";
import { checkedTool, type McpTool } from "../tool.js";
import { filesWaiting, ON_FILES } from "./correcting.js";

export const why = checkedTool({
  name: "why",
  description:
    "Read an item, with why it holds or what broke it. Call it before you repair reopened work or overrule a decision. The item comes first; each id under because has an entry of its own, and was holds the wording that has since changed.",
  takes: { id: field.id, offset: field.seq.optional().describe("Entries to skip, to read on where a result was cut.") },
  only: "reads",
  run({ id, offset }, { ledger, cursor }) {
    const result = bounded({ seq: ledger.seq, items: ledger.why(id).slice(offset) });
    cursor.showVersions(result.items);
    return result;
  },
});

export const search = checkedTool({
  name: "search",
  description:
    "Find items by words, in all of history: to get an id, or to see whether something was settled before. A hit must have every word. One that is outdated, retracted or superseded is history: do not act on it.",
  takes: { words: z.string(), limit: field.ordinal.max(100).optional() },
  only: "reads",
  async run({ words, limit = 20 }, { ledger, cursor }) {
    const hits = await ledger.search(words, { limit: limit + 1 });
    const result = bounded({ seq: ledger.seq, hits: hits.slice(0, limit), more: hits.length > limit });
    cursor.showVersions(result.hits);
    return result;
  },
});

function adviceOn(resumption: Resumption): string {
  const { inDoubt, attempts, awaiting, stale, agenda, unmet, conflicts, proposals, warnings } = resumption;
  const live = attempts.filter((attempt) => attempt.live).length;
  const advice = [
    resumption.unfinishedRewind &&
      "`unfinishedRewind` has left the files half restored: tell the user before you edit any.",
    live > 0 && "`attempts` that are live are under way: unless one is your own, wait, and do not settle or repeat it.",
    awaiting.length > 0 && "`awaiting` are actions that the user must approve before they are taken.",
    inDoubt.length > live && "`inDoubt` may have happened: find out and call settle before you do any of it again.",
    stale.length > 0 && "`stale` happened on grounds that no longer hold: tell the user, then reaffirm or undo each.",
    agenda.length > 0 && "Take the `agenda` entries that are ready: call why, then revise or reaffirm.",
    resumption.review.length > 0 &&
      "`review` was done before its `rules` changed: revise what that touches, then call reviewed for the rest.",
    resumption.unread.length > 0 && "`unread` may have changed anything, and no model has read it: tell the user.",
    unmet.length > 0 && `\`unmet\` are criteria still to be met. ${TO_MEET}`,
    resumption.next.some(({ failed }) => failed.length > 0) &&
      "`upNext` has what has failed already: try something else.",
    conflicts.length > 0 &&
      "`conflicts` cannot all be right: revise or retract your own, and ask the user about theirs.",
    warnings.length > 0 && "`warnings` name probes that may be watching too little.",
    proposals.length > 0 && "`proposals` wait for the user, and bind nobody yet.",
  ];
  return [...advice.filter(Boolean), "Call brief for the rules in force."].join(" ");
}

export const resume: McpTool = {
  name: "resume",
  description:
    "Call this first in a session, and after any interruption or loss of context. It looks again at the files behind what was recorded, and lists what others corrected, the work to redo (agenda), actions that may have happened (inDoubt) and criteria still unmet.",
  input: z.object({}),
  only: "adds",
  async run(_, { ledger, cursor, folder }) {
    const resumption = await ledger.resume();
    const corrected = cursor.corrections.map((id) => {
      const { kind, version, status, authority, text, data, force, scope } = ledger.get(id) as Item;
      return { id, kind, version, status, authority, text, data, force, scope };
    });
    const files = filesWaiting(ledger, folder);
    const next = `${files.length > 0 ? `${ON_FILES} ` : ""}${adviceOn(resumption)}`;
    const result = bounded({ ...resumption, upNext: resumption.next, corrected, ...(files[0] && { files }), next });
    cursor.showVersions(result.corrected);
    return result;
  },
};

export const complete: McpTool = {
  name: "complete",
  description:
    "Call this before you tell the user that the work is finished. It fails, saying what is left, unless every criterion is met, nothing is reopened, and no action is in doubt or stale.",
  input: z.object({}),
  only: "adds",
  async run(_, { ledger, folder }) {
    const { seq, questions } = await ledger.complete().catch((error) => {
      const files = hasCode(error, "incomplete") ? filesWaiting(ledger, folder) : [];
      if (files.length === 0) throw error;
      const lists = files.map(({ rule, files }) => `Files to check against ${quote(rule)}: ${firstFew(files, 20)}.`);
      return refuse("incomplete", `${error.problem} ${lists.join(" ")}`, "Edit each, or call reviewed with the rule.");
    });
    return bounded({ seq, complete: true, questions });
  },
};
