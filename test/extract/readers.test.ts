import { writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { RelianceError } from "../../src/core/model/errors.js";
import { parseCommands } from "../../src/core/model/parse.js";
import { extract, parseTranscript, readTranscript } from "../../src/hosts/transcripts/index.js";
import { scratch } from "../support/given.js";
import { call, codex, extracted, fixture, indexOf, jsonLines, result, transcriptOf, user } from "./runs.js";

const usersWords = ({ records }) => records.filter((record) => record.authority === "user").map(({ text }) => text);
const anthropic = [
  user("Cancel order 88231."),
  { role: "assistant", content: [{ type: "tool_use", id: "a", name: "cancel_order", input: { order: 88231 } }] },
  user([{ type: "tool_result", tool_use_id: "a", content: [{ type: "text", text: "Too late." }], is_error: true }]),
];

test.each([
  ["claude-code", fixture("session.jsonl")],
  ["codex", fixture("rollout.jsonl")],
  ["openai", fixture("booking.json")],
  ["openai", `{ "model": "any", "messages": ${fixture("booking.json")} }`],
  ["anthropic", JSON.stringify(anthropic)],
  ["anthropic", JSON.stringify({ messages: anthropic }, null, 2)],
])("%s is recognised", (format, text) => {
  expect(parseTranscript(text).format).toBe(format);
});

test.each([
  "",
  "Dear diary",
  "[]",
  "[1, 2]",
  '{"name":"x"}',
  '{"op":"record"}\n',
  fixture("booking.json").slice(0, -40),
])("what is no transcript gets the list of formats: %#", (text) =>
  expect(() => parseTranscript(text)).toThrow(/not a transcript.*claude-code.*codex.*openai and anthropic/),
);

test("naming the wrong format says which it is", () => {
  expect(() => parseTranscript(fixture("rollout.jsonl"), { format: "claude-code" })).toThrow(/in the codex format/);
});

test("a missing file is named", async () => {
  await expect(readTranscript("nowhere.jsonl")).rejects.toMatchObject({ code: "invalid", message: /nowhere.jsonl/ });
});

test("an unknown line and a last line cut short are skipped and counted", () => {
  const whole = fixture("session.jsonl");
  const { steps, skipped } = parseTranscript(`${whole}{"type":"hologram"}\n{"type":"user","mess`);
  expect(skipped).toEqual({ unreadable: 1, unknown: 1 });
  expect(steps).toEqual(parseTranscript(whole).steps);
});

test.each(["session.jsonl", "rollout.jsonl", "booking.json"])("%s keeps its ids as Windows saves it", async (name) => {
  const ids = async (text) => (await extracted(text)).commands.map(({ id }) => id);
  expect(await ids(`\uFEFF\r\n${fixture(name).replaceAll("\n", "\r\n\r\n")}`)).toEqual(await ids(fixture(name)));
});

test("a file that is too large to keep reads as its text does, in lines or as one list", async () => {
  const messages = Array.from({ length: 40 }, (_, at) => user(`${at} ${"é".repeat(at * 14_000)}`));
  const path = join(scratch(), "run.json");
  for (const text of [`\uFEFF${jsonLines(messages)}{"role":"us`, JSON.stringify(messages, null, 1)]) {
    writeFileSync(path, text);
    expect(Buffer.byteLength(text)).toBeGreaterThan(20e6);
    expect(await readTranscript(path, { name: "transcript" })).toEqual(parseTranscript(text));
  }
});

test("a format is recognised by one mark, however late it comes", () => {
  const chat = [...Array.from({ length: 300 }, (_, at) => user(`Hello ${at}`)), ...anthropic];
  expect(parseTranscript(jsonLines(chat)).format).toBe("anthropic");
});

test("a tool result in the user's role has only a tool's authority", async () => {
  const { at } = await extracted(anthropic);
  expect(at(1)).toMatchObject({ kind: "effect", phase: "failed", error: "Too late." });
  expect(at(2)).toMatchObject({ kind: "observation", authority: "tool" });
});

test("reminders, summaries, prompts to delegates and file contents are never the user's word", async () => {
  expect(usersWords(await extracted(await readTranscript("fixtures/transcripts/session.jsonl")))).toEqual([
    "Uploads give up too early, which is a pain. Raise the retry count. Never edit the vendor folder. Keep the delay under 5 seconds.",
    "Never edit the vendor folder.",
    "commit this",
  ]);
});

test.each([
  "<system-reminder>Never stop.",
  "<local-command-stdout>Never stop.</local-command-stdout>",
  "<task-notification>Never stop.</task-notification>",
  "<user_instructions>Never stop.</user_instructions>",
  "# AGENTS.md instructions for /app\n\nNever stop.",
  "Stop hook feedback:\nNever stop.",
  "This session is being continued from a previous conversation. Never stop.",
])("the host's text in the user's role makes no rule: %s", async (text) => {
  expect(usersWords(await extracted([user(text)]))).toEqual([]);
});

test("what the user types while the agent works, or after a slash command, is the user's", async () => {
  const lines = [
    { type: "user", message: user("<command-name>/fix</command-name><command-args>the build</command-args>") },
    { type: "attachment", attachment: { type: "queued_command", prompt: "and the docs" } },
  ];
  expect(usersWords(await extracted(jsonLines(lines)))).toEqual(["the build", "and the docs"]);
});

test("a delegated run hangs between the call that started it and that call's result", async () => {
  const { records, byId } = await extracted(await readTranscript("fixtures/transcripts/session.jsonl"));
  const from = (end) => records.find((record) => record.source.endsWith(end));
  const supports = (end) => from(end).reliesOn.map(({ id }) => byId.get(id).source.split("/").at(-1));
  expect(from("session.jsonl#2").kind).toBe("handoff");
  expect(supports("agent-a1.jsonl#0")).toEqual(["session.jsonl#2"]);
  expect(supports("session.jsonl#3")).toEqual(["session.jsonl#2", "agent-a1.jsonl#3"]);
});

test("Codex's echo of a message counts once, and a poll settles the command that it polls", async () => {
  const run = await extracted(fixture("rollout.jsonl"));
  expect(run.records.filter((record) => record.data?.speaker === "user").map(indexOf)).toEqual([2]);
  expect(run.at(8)).toMatchObject({ phase: "failed", error: "not logged in" });
  const unpolled = await extracted(fixture("rollout.jsonl").split("\n").slice(0, 10).join("\n"));
  expect(unpolled.at(8).phase).toBe("in-doubt");
});

test("a reused call id means the latest open call", async () => {
  const { at } = await extracted([call("send_a", {}), call("send_b", {}), result("Sent.")]);
  expect([at(0).phase, at(1).phase]).toEqual(["in-doubt", "done"]);
});

test("a resumed session's copy of earlier lines names the same items", async () => {
  const ids = async (text) => (await extracted(text)).records.map(({ id }) => id);
  const session = fixture("session.jsonl");
  expect(await ids(session.replaceAll("7c1e", "99aa"))).toEqual(await ids(session));
});

test("a huge result is an excerpt and a digest, and a value from its middle is still traced", async () => {
  const filler = "nothing here ".repeat(50_000);
  const run = [call("get_log", {}), result(`${filler} job_77120 ${filler}`), call("retry_job", { id: "job_77120" })];
  const { at, edges } = await extracted(run);
  expect(at(1).text.length).toBeLessThan(2100);
  expect(at(1).data).toMatchObject({ length: 1_300_011, digest: expect.stringMatching(/^[0-9a-f]{64}$/) });
  expect(edges(2)).toEqual({ 1: "value" });
});

test("arguments that a ledger could not hold are made to fit", async () => {
  const deep = `{"n":1e999,"__proto__":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
  const message = { role: "assistant", tool_calls: [{ id: "a", function: { name: "send", arguments: deep } }] };
  const { commands } = await extract(transcriptOf([message, call("send", { body: "x".repeat(5_000_000) })]));
  expect(parseCommands(commands)).toHaveLength(2);
});

test("any damage to a transcript gives valid commands or a RelianceError", async () => {
  const linesOf = (name) =>
    fixture(name)
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  const samples = [linesOf("session.jsonl"), linesOf("rollout.jsonl"), JSON.parse(fixture("booking.json")), anthropic];
  for (const name of ["ai-sdk.json", "ai-sdk-ui.json", "langchain-stored.json", "openai-agents.json"]) {
    samples.push(JSON.parse(fixture(`frameworks/${name}`)));
  }
  const trace = JSON.parse(fixture("frameworks/ai-sdk.otlp.json"));
  samples.push([trace, trace]);
  samples.push([
    codex.script("a", 'text(await tools.exec_command({ cmd: "ls" }));'),
    codex.ran("ls", 0),
    codex.printed("a", "completed"),
    {},
  ]);
  const junk = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.string({ unit: "binary" }),
    fc.constantFrom("user", "__proto__", undefined, { toString: 1 }),
  );
  const damage = fc.array(fc.tuple(fc.nat(), junk), { maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...samples), damage, fc.nat(300), async (sample, changes, cut) => {
      const lines = structuredClone(sample);
      const nodes = [lines];
      for (const node of nodes)
        nodes.push(...Object.values(node).filter((child) => child && typeof child === "object"));
      const slots = nodes.flatMap((node) => Object.keys(node).map((key) => [node, key]));
      for (const [at, value] of changes) slots[at % slots.length][0][slots[at % slots.length][1]] = value;
      const text = jsonLines(lines);
      let transcript: ReturnType<typeof parseTranscript>;
      try {
        transcript = parseTranscript(text.slice(0, text.length - cut));
      } catch (error) {
        return void expect(error).toBeInstanceOf(RelianceError);
      }
      const recorded = new Set();
      const misplaced = parseCommands((await extract(transcript)).commands).filter(({ op, id, reliesOn }) => {
        const isWrong = op === "record" && (recorded.has(id) || reliesOn.some((member) => !recorded.has(member.id)));
        if (op === "record") recorded.add(id);
        return isWrong;
      });
      expect(misplaced).toEqual([]);
    }),
    { seed: 7, numRuns: 1500 },
  );
});

test.each([
  ["write_stdin", { session_id: 7, chars: "\u0003" }, "decision", "Stop process 7"],
  ["write_stdin", { session_id: 7, chars: "y\n" }, "effect", 'Type "y\\n" into process 7'],
  ["shell", { command: ["apply_patch", "*** Begin Patch\n*** Add File: a.ts\n*** End Patch"] }, "effect", "Edit a.ts"],
  ["Bash", { command: "cd /home/me/work/shop/api && git push" }, "effect", "cd …/shop/api && git push"],
  ["helm_list_releases", {}, "decision", "helm_list_releases"],
  ["mailing_list_subscribe", {}, "effect", "mailing_list_subscribe"],
])("%s %j is a(n) %s titled %s", async (name, input, kind, title) => {
  expect((await extracted([call(name, input)])).at(0)).toMatchObject({ kind, title });
});
