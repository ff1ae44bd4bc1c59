import { fieldsOf, type Loose, listOf, stringOf } from "../../../agent/loose.js";
import { type LogFile, readEach } from "./entries.js";
import { readMessage } from "./messages.js";
import { attributedTo, type Parsed } from "./parsed.js";

const ROLES = new Map([
  ["human", "user"],
  ["ai", "assistant"],
  ["system", "system"],
  ["tool", "tool"],
  ["function", "function"],
]);

/** A message as `JSON.stringify`, `dumpd`, `model_dump` or the stored form gives it, as a chat message. */
export function fromLangChain(entry: Loose): Loose | undefined {
  const className = entry.lc === undefined ? entry.type : listOf(entry.id).at(-1);
  const type = stringOf(className)
    .replace(/Message(?:Chunk)?$/, "")
    .toLowerCase();
  const fields = fieldsOf(entry.kwargs ?? entry.data ?? entry);
  const role = type === "chat" || type === "generic" ? fields.role : ROLES.get(type);
  if (!role || !("content" in fields)) return undefined;
  // Older versions left the calls as the provider gave them.
  const { tool_calls, function_call } =
    listOf(fields.tool_calls).length > 0 ? fields : fieldsOf(fields.additional_kwargs);
  return { ...fields, role, tool_calls, function_call };
}

export const isLangChain = (entry: Loose): boolean => !("role" in entry) && fromLangChain(entry) !== undefined;

export function readLangChain({ entries }: LogFile): Parsed[] {
  return readEach(entries, (entry, place) => {
    const said = fromLangChain(entry) ?? entry;
    const isSummary = fieldsOf(said.additional_kwargs).lc_source === "summarization";
    return attributedTo(isSummary ? "summary" : "user", readMessage(said, place));
  });
}
