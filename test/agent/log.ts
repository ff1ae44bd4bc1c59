import { jsonLines, transcriptOf } from "../extract/runs.js";

/** Claude Code's log of the session `s1`. An entry is a prompt, or a hook's call with its result, if it has one. */
export function logOf(entries, sessionId = "s1") {
  const lines = entries.flatMap((entry) => {
    if (typeof entry === "string") return [["user", entry]];
    const { tool_name: name, tool_input: input, tool_use_id: id, result: content, is_error } = entry;
    const ending =
      content === undefined ? [] : [["user", [{ type: "tool_result", tool_use_id: id, content, is_error }]]];
    return [["assistant", [{ type: "tool_use", id, name, input }]], ...ending];
  });
  return transcriptOf(
    jsonLines(lines.map(([type, content]) => ({ type, sessionId, message: { role: type, content } }))),
  );
}
