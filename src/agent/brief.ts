import { meets } from "../core/model/scope.js";
import { firstFew, literal } from "../core/model/wording.js";
import type { Brief, BriefOptions, Item, Ledger } from "../index.js";
import { callIn } from "./action.js";
import type { Conversation } from "./conversation.js";
import { isOut, isReadDoubt, valuesOf } from "./findings/dialogue.js";
import { isHeardProposal } from "./findings/rules.js";
import { fieldsOf } from "./loose.js";
import { isValue } from "./names.js";
import { excerpt } from "./text/excerpt.js";

const LONGEST_RESULT = 600;
const LONGEST_REPLY = 400;
const RECENT_PROMPTS = 50;
/** A token is seldom shorter than this. */
const TOKEN_LENGTH = 2;

/** These say what to do in terms of the model's own tools. */
const HEADINGS: Partial<Record<Brief["sections"][number]["name"], string>> = {
  stale:
    "## Happened, on grounds that no longer hold (do not repeat; undo it, or call ledger_reaffirm if the user still wants it)",
  inDoubt: "## May have happened (do not do any of it again; ask the user to find out)",
  agenda:
    "## Out of date (do not build on these; do each again or tell the user, then call ledger_withdraw; or call ledger_reaffirm)",
  review:
    "## Made before something changed (call ledger_withdraw for each reply that is now wrong, and undo each such action; then call ledger_reaffirm with the change's id for the rest)",
};

const ON_DOUBT =
  " | once the user says what came of it, call ledger_withdraw (it did not happen) or ledger_reaffirm (it did), with their exact words as the reason";

export interface Briefing extends BriefOptions {
  /** The tool that undoes a tool's calls, if any. */
  readonly undoOf: (tool: string) => string | undefined;
}

/** What the model should do about things that the brief lists with no way to deal with them. */
function adviceFor(session: Conversation): string {
  const { ledger } = session;
  const prompts = session.promptIds(RECENT_PROMPTS);
  const [last] = session.prompts(1);
  const guessed = valuesOf(ledger, prompts).filter(({ proposals }) => proposals?.some(isHeardProposal));
  const lifted = ledger
    .items({ kind: "instruction", session: session.name, status: "retracted" })
    .filter(({ retraction }) => last && retraction?.source === last.id);
  const lines = [
    guessed.length > 0 &&
      `The user seems to have changed ${firstFew(guessed.map(({ text }) => text))}. If so, call ledger_correct.`,
    lifted.length > 0 &&
      `The user's last message was taken to lift ${firstFew(lifted.map(({ text }) => text))}. Say so in your reply.`,
    last?.unread &&
      "The user's last message could not be checked. Call ledger_correct for what it changes, and ledger_rule for its rules.",
  ];
  return lines.flatMap((line) => (line ? `${line}\n` : [])).join("");
}

/** The brief for a model in a conversation. It has the messages already, and other chats are none of its business. */
export function briefFor(
  session: Conversation,
  showing: Ledger,
  { undoOf, maxTokens, countTokens }: Briefing,
): Pick<Brief, "text" | "seq"> {
  const { ledger, scope } = session;
  const itemOf = (id: string): Item => ledger.get(id) as Item;
  const isInScope = ({ id }: { id?: string }): boolean => id === undefined || meets(itemOf(id).scope, scope);
  const additions = new Map<string | undefined, string>();
  const effects = ledger.items({ kind: "effect", scope });
  for (const item of effects.filter((each) => isReadDoubt(each) && session.owns(each)))
    additions.set(item.id, ON_DOUBT);
  for (const item of effects.filter(({ stale }) => stale)) {
    const undo = undoOf(callIn(item).name);
    const way = undo ? `undo it with ${undo}` : "once you have undone it, call ledger_withdraw";
    const result = item.result === undefined ? "" : ` | result: ${excerpt(literal(item.result), LONGEST_RESULT)}`;
    additions.set(item.id, `${result}${session.owns(item) ? ` | ${way}` : ""}`);
  }
  const advice = adviceFor(session);
  const added = [...additions.values(), ...Object.values(HEADINGS), advice].join("\n");
  const count = countTokens ?? ((text: string) => Math.ceil(text.length / TOKEN_LENGTH));
  const { sections, seq } = showing.brief({
    scope,
    countTokens,
    maxTokens: maxTokens === undefined ? undefined : Math.max(0, maxTokens - count(added)),
    session: session.name,
    // Corrected words mean something only beside the work that they reopened.
    include: ({ id, data, status }) =>
      isValue(id)
        ? ledger.dependents(id).map(itemOf).some(isOut)
        : fieldsOf(data).speaker === undefined || status === "reopened",
  });
  const parts = sections.flatMap(({ name, heading, entries }) => {
    const lines = entries
      .filter(isInScope)
      .map(({ id, line }) =>
        name === "agenda"
          ? excerpt(line, LONGEST_REPLY)
          : line + (((name === "stale" || name === "inDoubt") && additions.get(id)) || ""),
      );
    return lines.length > 0 ? `${HEADINGS[name] ?? heading}\n${lines.join("\n")}\n` : [];
  });
  return { text: [...parts, advice].filter(Boolean).join("\n"), seq };
}
