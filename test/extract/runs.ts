import { readFileSync } from "node:fs";
import { extract, parseTranscript } from "../../src/hosts/transcripts/index.js";

export const user = (content) => ({ role: "user", content });
export const agent = (content) => ({ role: "assistant", content });
export const call = (name, input, id = "call") => ({
  role: "assistant",
  content: null,
  tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
});
export const result = (content, id = "call") => ({ role: "tool", tool_call_id: id, content });

export const fixture = (name) => readFileSync(`fixtures/transcripts/${name}`, "utf8");
export const jsonLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join("");
export const indexOf = ({ source }) => Number(source.split("#").at(-1));
export const transcriptOf = (run) => parseTranscript(typeof run === "string" ? run : JSON.stringify(run));

/** What is extracted from a list of messages or a file's text, with ways to look at it by index. */
export async function extracted(run, options?) {
  const { commands, compactions } = await extract(run.steps ? run : transcriptOf(run), options);
  const records = commands.filter((command) => command.op === "record");
  const byId = new Map(records.map((record) => [record.id, record]));
  const at = (index) => records.find((record) => indexOf(record) === index && record.kind !== "instruction");
  /** The rule behind each edge of a step, by the index that it leads to. */
  const edges = (index) =>
    Object.fromEntries(
      at(index)
        .reliesOn.filter(({ id }) => byId.get(id).kind !== "instruction")
        .map(({ id, inferred }) => [indexOf(byId.get(id)), inferred.rule]),
    );
  const instructions = records.filter((record) => record.kind === "instruction");
  const proposals = commands.filter((command) => command.op === "propose");
  return { commands, compactions, records, byId, at, edges, instructions, proposals };
}

/** Each call of a run as "NAME OUTCOME", by the last result that it got. */
export function outcomes(run) {
  const calls = [];
  for (const step of (run.steps ? run : transcriptOf(run)).steps) {
    if (step.type === "call") calls.push({ ...step, outcome: "open" });
    const answered = step.type === "result" && calls.findLast(({ callId }) => callId === step.callId);
    if (answered) answered.outcome = step.refused ? "refused" : step.outcome;
  }
  return calls.map(({ name, input, outcome }) => `${input.cmd ?? input.command ?? name} ${outcome}`);
}

export const saidBy = (speaker, run) =>
  (run.steps ? run : transcriptOf(run)).steps.filter((step) => step.speaker === speaker).map(({ text }) => text);
export const unreadIn = (run) => (run.steps ? run : transcriptOf(run)).unread?.map(({ what }) => what) ?? [];

let lineCount = 0;
/** Lines of Claude Code's log. */
export const claude = {
  line: (type, content, more?) => ({
    type,
    sessionId: "s1",
    uuid: `u${++lineCount}`,
    timestamp: "t",
    message: { role: type, content },
    ...more,
  }),
  use: (id, name, input, more?) => claude.line("assistant", [{ type: "tool_use", id, name, input }], more),
  result: (id, content, is_error = false, more?) =>
    claude.line("user", [{ type: "tool_result", tool_use_id: id, content, is_error }], more),
};

/** Lines of Codex's log. */
export const codex = {
  item: (payload) => ({ type: "response_item", payload }),
  event: (payload) => ({ type: "event_msg", payload }),
  script: (call_id, input) => codex.item({ type: "custom_tool_call", call_id, name: "exec", input }),
  ran: (command, exit_code) =>
    codex.event({
      type: "item_completed",
      item: { type: "CommandExecution", command: ["/bin/sh", "-lc", command], exit_code },
    }),
  printed: (call_id, state, ...texts) =>
    codex.item({
      type: "custom_tool_call_output",
      call_id,
      output: [`Script ${state}\nWall time 0.3 seconds\nOutput:\n`, ...texts].map((text) => ({
        type: "input_text",
        text,
      })),
    }),
};
