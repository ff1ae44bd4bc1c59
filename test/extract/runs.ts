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
