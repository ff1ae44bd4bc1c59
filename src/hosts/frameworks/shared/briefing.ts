import type { Conversation } from "../../../agent/conversation.js";
import { isHeardProposal } from "../../../agent/corrections/commands.js";
import { actionIn } from "../../../agent/inference/recall.js";
import { fieldsOf } from "../../../agent/loose.js";
import { isValue } from "../../../agent/names.js";
import { excerpt } from "../../../agent/text/excerpt.js";
import { isWithdrawn } from "../../../core/model/item.js";
import { meets } from "../../../core/model/scope.js";
import { firstFew, literal } from "../../../core/model/wording.js";
import type { Brief, BriefOptions, Item } from "../../../index.js";

const LONGEST_RESULT = 600;
/** A token is seldom shorter than this. */
const TOKEN_LENGTH = 2;

/** These say what to do in terms of the model's own tools. */
const HEADINGS: Partial<Record<Brief["sections"][number]["name"], string>> = {
  stale:
    "## Happened, on grounds that no longer hold (do not repeat; undo it, or call ledger_reaffirm if the user still wants it)",
  inDoubt: "## May have happened (do not do any of it again; ask the user to find out)",
  agenda: "## To look at again (do not build on these; do each again, or call ledger_reaffirm or ledger_withdraw)",
};

export interface Briefing extends BriefOptions {
  /** The tool that undoes a tool's calls, if any. */
  readonly undoOf: (tool: string) => string | undefined;
  /** Where a judge has failed. */
  readonly notes: readonly string[];
}

/** What the model should do about things that the brief lists with no way to deal with them. */
function adviceFor(session: Conversation, notes: readonly string[]): string {
  const { ledger } = session;
  const { proposals, review } = ledger.status();
  const guessed = [...new Set(proposals.flatMap(({ id, items }) => (isHeardProposal(id) ? items.filter(isValue) : [])))]
    .map((id) => ledger.get(id) as Item)
    .filter((value) => session.owns(value) && !isWithdrawn(value.status));
  const hasReview = review.some(({ id }) => session.owns(ledger.get(id) as Item));
  const lines = [
    guessed.length > 0 &&
      `The user seems to have changed ${firstFew(guessed.map(({ text }) => text))}. If so, call ledger_correct.`,
    hasReview && "If the work done under a changed rule is still right, call ledger_reaffirm with that rule's id.",
    notes.length > 0 &&
      "The user's last message could not be checked for corrections. Call ledger_correct for any that it makes.",
  ];
  return lines.flatMap((line) => (line ? `${line}\n` : [])).join("");
}

/** The brief for a model in a conversation. It has the messages already, and other chats are none of its business. */
export function briefFor(
  session: Conversation,
  { undoOf, notes, maxTokens, countTokens }: Briefing,
): Pick<Brief, "text" | "seq"> {
  const { ledger, scope } = session;
  const itemOf = (id: string): Item => ledger.get(id) as Item;
  const isInScope = ({ id }: { id?: string }): boolean => id === undefined || meets(itemOf(id).scope, scope);
  const additions = new Map<string | undefined, string>();
  for (const item of ledger.items({ kind: "effect", scope }).filter(({ stale }) => stale)) {
    const undo = undoOf(actionIn(item).name);
    const way = undo ? `undo it with ${undo}` : "once you have undone it, call ledger_withdraw";
    const result = item.result === undefined ? "" : ` | result: ${excerpt(literal(item.result), LONGEST_RESULT)}`;
    additions.set(item.id, `${result}${session.owns(item) ? ` | ${way}` : ""}`);
  }
  const advice = adviceFor(session, notes);
  const added = [...additions.values(), ...Object.values(HEADINGS), advice].join("\n");
  const count = countTokens ?? ((text: string) => Math.ceil(text.length / TOKEN_LENGTH));
  const { sections, seq } = ledger.brief({
    scope,
    countTokens,
    maxTokens: maxTokens === undefined ? undefined : Math.max(0, maxTokens - count(added)),
    include: ({ data }) => fieldsOf(data).speaker === undefined,
  });
  const parts = sections.flatMap(({ name, heading, entries }) => {
    const lines = entries
      .filter(isInScope)
      .map(({ id, line }) => line + ((name === "stale" && additions.get(id)) || ""));
    return lines.length > 0 ? `${HEADINGS[name] ?? heading}\n${lines.join("\n")}\n` : [];
  });
  return { text: [...parts, advice].filter(Boolean).join("\n"), seq };
}
