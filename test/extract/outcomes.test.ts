import { expect, test } from "vitest";
import { ingest } from "../../src/hosts/transcripts/index.js";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import { call, claude, codex, extracted, jsonLines, result, transcriptOf } from "./runs.js";

const phaseIn = async (run) => (await extracted(run)).records.find(({ kind }) => kind === "effect").phase;

test.each([
  ["charge_card", '{"status":"declined"}', "in-doubt"],
  ["charge_card", '{"statusCode":503,"body":"unavailable"}', "in-doubt"],
  ["publish_post", '{"errors":[{"message":"no"}],"data":null}', "in-doubt"],
  ["send_email", "Error: Request timed out", "in-doubt"],
  ["send_email", "Error: 504 Gateway", "in-doubt"],
  ["send_email", "Error: no such mailbox", "failed"],
  ["send_email", ' {"ok": false}', "failed"],
  ["book_flight", "Error: the price is 500, but 400 was paid", "failed"],
  ["reject_claim", '{"status":"rejected"}', "done"],
  ["publish_post", '{"errors":[],"error":null,"status":201}', "done"],
  ["send_email", "Sent the note that the build failed.", "done"],
])("%s that returns %j is %s", async (name, text, phase) => {
  expect(await phaseIn([call(name, { to: "a" }), result(text)])).toBe(phase);
});

test("prose is for a judge to read, and is unread until one has", async () => {
  const [ledger, run] = [
    await opened(),
    transcriptOf([call("send_email", { to: "a" }), result("Could not reach the server.")]),
  ];
  await ingest(ledger, run);
  await expect(ledger.complete()).rejects.toThrow(/Read by no model/);
  await ingest(ledger, run, { judge: judgeOf({ doubted: /Could not/ }) });
  expect(ledger.items({ kind: "effect" })).toMatchObject([{ phase: "in-doubt" }]);
});

/** One call and its result, in several formats. */
function inEachFormat(name, input, output) {
  const items = [
    { type: "function_call", call_id: "a", name, arguments: JSON.stringify(input) },
    { type: "function_call_output", call_id: "a", output },
  ];
  const step = {
    source: "agent",
    tool_calls: [{ tool_call_id: "a", function_name: name, arguments: input }],
    observation: { results: [{ source_call_id: "a", content: output }] },
  };
  const atif = JSON.stringify({ schema_version: "ATIF-v1.7", steps: [step] });
  return [{ messages: [call(name, input), result(output)] }, items, atif, jsonLines(items.map(codex.item))];
}

test.each([
  ["[Operation Cancelled] Reason: User denied execution.", "failed"],
  ["[Operation Cancelled] Reason: Operation cancelled", "in-doubt"],
  ["Tool call shell with id a was cancelled - another message came in before it could be completed.", "in-doubt"],
  ["Exit code: 1\nWall time: 0 seconds\nOutput:\n", "failed"],
  ["Exit code: 0\nWall time: 0 seconds\nOutput:\nError: none", "done"],
  ["Chunk ID: a\nWall time: 1 seconds\nProcess running with session ID 7\nOutput:\n", "in-doubt"],
  ['{"output":"No.","metadata":{"exit_code":2}}', "failed"],
  ['{"output":"","metadata":{},"error":"No."}', "failed"],
  ["Output: No.\nExit Code: 2\nProcess Group PGID: 7", "failed"],
  ["aborted by user after 3.1s", "in-doubt"],
  ["unsupported call: shell", "failed"],
  ["execution error: Sandbox(Denied)", "failed"],
  ["failed to parse function arguments: missing field", "failed"],
])("a host's own %j is %s in every format", async (text, phase) => {
  for (const run of inEachFormat("shell", { command: "./seed" }, text)) expect(await phaseIn(run)).toBe(phase);
});

test("a command of Codex's that has no exit code is in doubt, whatever its words", async () => {
  expect(await phaseIn(inEachFormat("shell", { command: "./seed" }, "approval policy is Never").at(-1))).toBe(
    "in-doubt",
  );
});

test.each([
  ["bash", { command: "git push" }],
  ["bash", { command: "./seed" }],
  ["write_file", { path: "a.txt", content: "a" }],
])("the prose of %s %j, with no status, holds up complete until a judge has read it", async (name, input) => {
  for (const messages of inEachFormat(name, input, "Permission denied")) {
    const [ledger, run] = [await opened(), transcriptOf(messages)];
    await ingest(ledger, run);
    await expect(ledger.complete()).rejects.toThrow(/Read by no model|in doubt/);
    await ingest(ledger, run, { judge: judgeOf({ doubted: /denied/ }) });
    expect(ledger.items({ kind: "effect" })[0].phase).not.toBe("done");
  }
});

test("a status that the call asked for is no sign of failure", async () => {
  expect(await phaseIn([call("update_job", { to: "failed" }), result('{"status":"failed"}')])).toBe("done");
});

test("an error that its server did not flag leaves the call in doubt", async () => {
  const lines = [claude.use("a", "mcp__mail__send", {}), claude.result("a", "Error: over quota")];
  expect(await phaseIn(jsonLines(lines))).toBe("in-doubt");
});

test("an edit has failed even if its error quotes a timeout", async () => {
  const edit = claude.use("a", "Edit", { file_path: "a.js", old_string: "setTimeout" });
  expect(await phaseIn(jsonLines([edit, claude.result("a", "Not found: setTimeout", true)]))).toBe("failed");
});

const content = [{ type: "text", text: "over quota" }];
const older = (result) => ({ type: "mcp_tool_call_end", call_id: "a", invocation: { server: "mail" }, result });
const newer = (more) => ({ type: "item_completed", item: { type: "McpToolCall", id: "a", server: "mail", ...more } });

test.each([
  [older({ Ok: { content, isError: true } }), "over quota", "failed"],
  [older({ Ok: { content, isError: false } }), "sent", "done"],
  [older({ Err: "timed out awaiting tools/call" }), "tool call error: timed out awaiting tools/call", "in-doubt"],
  [newer({ status: "failed", result: { content } }), "over quota", "failed"],
  [newer({ status: "completed", result: { content } }), "sent", "done"],
])("Codex's event says how an MCP call ended: %j", async (event, text, phase) => {
  const lines = [
    codex.item({ type: "function_call", call_id: "a", name: "mcp__mail__send", arguments: "{}" }),
    codex.event(event),
    codex.item({ type: "function_call_output", call_id: "a", output: `Wall time: 0.1 seconds\nOutput:\n${text}` }),
  ];
  expect(await phaseIn(jsonLines(lines))).toBe(phase);
});
