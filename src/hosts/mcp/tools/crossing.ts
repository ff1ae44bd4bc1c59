import * as z from "zod";
import { RULES_HEADING } from "../../../coding/project/rule-files.js";
import { presentScope, speakerIn } from "../../../coding/project/speaker.js";
import { refuse } from "../../../core/model/errors.js";
import * as field from "../../../core/model/fields.js";
import { normalScope } from "../../../core/model/scope.js";
import { type Item, renderSlice } from "../../../index.js";
import { checkedTool } from "../tool.js";
import { scope, seen } from "./fields.js";

/** Rules arrive word for word or not at all, so these two tools refuse where the others cut. */
const MOST_TOKENS = 20_000;
const LONGEST_SLICE = 60_000;

/** That the hooks saw a file read or written tells a model nothing, for as long as it holds. */
const isNews = ({ id, status }: Pick<Item, "id" | "status">): boolean =>
  status !== "valid" || !/^(?:file|seen|written|edit):/.test(id);

export const brief = checkedTool({
  name: "brief",
  description:
    "Get what you must work by now: every rule in force word for word, the criteria, what is reopened or in doubt, and as much else as fits (omitted counts the rest). Call it when you start, before a large step, and when a result lists unread. It overrides anything older in your context.",
  takes: {
    maxTokens: field.seq.optional().describe(`At most ${MOST_TOKENS}. Default: the rules, and 4000 more.`),
    scope: scope.optional().describe("Leave out what applies only elsewhere."),
  },
  only: "reads",
  run({ maxTokens, scope: given }, { ledger, cursor, folder }) {
    const scope = { ...presentScope(ledger, folder), ...given };
    const isHooked = speakerIn(ledger) !== undefined;
    const include = isHooked ? isNews : undefined;
    const within = (tokens?: number) =>
      ledger.brief({ maxTokens: tokens && Math.min(tokens, MOST_TOKENS), scope, include });
    let result = within(maxTokens);
    if (maxTokens === undefined && result.text.length > MOST_TOKENS) result = within(MOST_TOKENS);
    cursor.showBrief(result, normalScope(scope));
    const { seq, omitted, sections } = result;
    const heading = isHooked && sections.find(({ name }) => name === "rules")?.heading;
    const text = heading ? result.text.replace(heading, RULES_HEADING) : result.text;
    return { text, seq, omitted };
  },
});

export const handoff = checkedTool({
  name: "handoff",
  description:
    "Call this before you delegate to another agent, and put the result's text in its prompt unchanged. That holds the task, every rule that binds it, and what was done already. If any of it changes later, this handoff is reopened: call again, and send the new text.",
  takes: {
    id: field.id.describe("A name for this delegation. Use it again to renew it."),
    task: z.string(),
    for: z.array(field.id).optional().describe("The ids that the task is about. What they rest on goes too."),
    scope: scope.optional(),
    to: field.id.optional().describe("Who receives it."),
    budget: z.record(z.string(), field.amount).optional().describe("Its share of each budget."),
    seen,
  },
  // A slice is cut from the present, and the model reads it in the result, so there is nothing for `seen` to guard.
  async run({ id, to, seen: _, ...request }, { ledger, cursor }) {
    const { length } = renderSlice(ledger.slice({ ...request, budget: undefined }));
    if (length > LONGEST_SLICE) refuse("overflow", `The slice has ${length} characters, and ${LONGEST_SLICE} fit.`);
    const slice = await ledger.handoff({ ...request, id, to });
    cursor.showVersions([...slice.items, { id, version: ledger.get(id)?.version }]);
    return { seq: ledger.seq, id, text: renderSlice(slice) };
  },
});
