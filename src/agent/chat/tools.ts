import * as z from "zod";
import { parse } from "../../core/model/parse.js";
import { firstFew } from "../../core/model/wording.js";
import { dropWork, explainWork, keepWork } from "../tools/clearing.js";
import { type Pointed, pointAtCorrection, pointAtRule, type ToolContext } from "../tools/pointing.js";
import { jsonSchemaOf, TOOLS, type ToolAnswers, type ToolName } from "../tools/table.js";

/** An answer in full, since a chat's model knows work by its ids. */
function inWords({ text, reopened = [], effects = [], listed = [] }: Pointed): string {
  const parts = [
    text,
    reopened.length > 0 && `No longer to be built on: ${firstFew(reopened, 20)}.`,
    effects.length > 0 && `Already done on the old words, and now stale: ${firstFew(effects, 20)}.`,
    listed.length > 0 && `Made before this change, and to be checked: ${firstFew(listed, 20)}.`,
  ];
  return parts.filter(Boolean).join(" ");
}

const ANSWERS: ToolAnswers<ToolContext, string> = {
  ledger_correct: (input, chat) => pointAtCorrection(input, chat).then(inWords),
  ledger_rule: (input, chat) => pointAtRule(input, chat).then(inWords),
  ledger_why: explainWork,
  ledger_reaffirm: keepWork,
  ledger_withdraw: dropWork,
};

/** A chat has no instruction files, and no paths or commands to forbid. */
const RULE = {
  description: "Keeps a constraint that the user has laid down, if it is not among the rules yet.",
  takes: {
    words: z.string().describe("Their sentence, exactly"),
    lasts: TOOLS.ledger_rule.takes.lasts.describe("always, if they mean it for later sessions too"),
  },
};

/** The tools that a model gets in a chat, beside its own. */
export const CHAT_TOOLS = Object.entries(ANSWERS).map(([name, answer]) => {
  const { description, takes } = name === "ledger_rule" ? RULE : TOOLS[name as ToolName];
  const schema = z.object(takes);
  const run = (input: unknown, chat: ToolContext) => answer(parse(schema, input, name) as never, chat);
  return { name, description, schema, parameters: jsonSchemaOf(z.strictObject(takes)), run };
});

export type ChatTool = (typeof CHAT_TOOLS)[number];
