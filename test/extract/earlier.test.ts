// `read-by-0.1` holds what version 0.1.0 printed for `ingest --dry-run` on files that are now read differently.
import { expect, test, vi } from "vitest";
import { extract, ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
import { firstReading } from "../../src/upgrade/transcripts/first-reading.js";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import { call, claude, codex, fixture, jsonLines, result, transcriptOf, user } from "./runs.js";

vi.mock("../../src/upgrade/transcripts/first-reading.js", { spy: true });

async function ingestedByRelease(name) {
  const ledger = await opened();
  const printed = fixture(`read-by-0.1/${name.replace(/^.*\/|\..*$/g, "")}.jsonl`);
  await ledger.apply(
    printed
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  );
  return ledger;
}

const changedBy = async (ledger, text) =>
  (await ingest(ledger, parseTranscript(text))).repair.changed.map(({ id }) => ledger.get(id));

test.each(["refusal.jsonl", "code-mode.jsonl", "frameworks/ai-sdk.json", "frameworks/openai-agents.json"])(
  "%s adds nothing to a ledger in which version 0.1 misread it",
  async (name) => {
    expect(await changedBy(await ingestedByRelease(name), fixture(name))).toEqual([]);
  },
);

test("that holds after a judge has given the earlier items their session", async () => {
  const ledger = await ingestedByRelease("refusal.jsonl");
  await ingest(ledger, parseTranscript(fixture("refusal.jsonl")), { judge: judgeOf({}) });
  expect(ledger.items().filter(({ session }) => session === undefined)).toEqual([]);
  expect(await changedBy(ledger, fixture("refusal.jsonl"))).toEqual([]);
});

test.each([
  [
    "refusal.jsonl",
    [
      claude.use("z", "Bash", { command: "rm old.txt" }),
      claude.result("z", "The user doesn't want to proceed. The user said:\nNever delete.", true),
    ],
    ["effect failed", "instruction", "observation"],
  ],
  [
    "code-mode.jsonl",
    [
      codex.script("z", 'await tools.exec_command({ cmd: "rm old.txt" });'),
      codex.ran("rm old.txt", 1),
      codex.printed("z", "completed"),
    ],
    ["effect failed", "observation"],
  ],
])("what %s has gained since is read the present way, once", async (name, lines, kinds) => {
  const [ledger, grown] = [await ingestedByRelease(name), fixture(name) + jsonLines(lines)];
  const added = await changedBy(ledger, grown);
  expect([...new Set(added.map(({ kind, phase }) => `${kind} ${phase ?? ""}`.trim()))].sort()).toEqual(kinds);
  expect(added.filter(({ kind }) => kind === "effect")).toHaveLength(1);
  expect(await changedBy(ledger, grown)).toEqual([]);
});

const WHOLE = "Pay the bill.\n\n<memory-context>\nThey like blue.\n</memory-context>";

test.each([
  ["a message whose tag is now parted from it", user(WHOLE), { type: "message", speaker: "user", text: WHOLE }],
  ["an interruption", result("Tool execution was interrupted", "a"), { outcome: "failed" }],
])("what follows %s, which the release read otherwise, is not recorded again", async (_, message, misread) => {
  const now = transcriptOf([call("seed", {}, "a"), message, call("pay", {}, "b"), result("Paid.", "b")]);
  const steps = [now.steps[0], { ...now.steps[1], ...misread }, ...now.steps.slice(-2)];
  const ledger = await opened();
  const { commands } = await extract({ ...now, steps });
  await ledger.apply(commands.map(({ session, unread, underRules, ...asReleased }) => asReleased));
  expect((await ingest(ledger, now)).repair.changed).toEqual([]);
});

test("a file is not read the earlier way again as it grows, whether or not an earlier release ingested it", async () => {
  const ledger = await ingestedByRelease("refusal.jsonl");
  for (const start of [fixture("refusal.jsonl"), ""]) {
    const lines = ["First.", "Second.", "Third."].map((text) => claude.line("user", text));
    const readings = [];
    for (const count of [1, 2, 3]) {
      vi.mocked(firstReading).mockClear();
      expect(await changedBy(ledger, start + jsonLines(lines.slice(0, count)))).toHaveLength(1);
      readings.push(vi.mocked(firstReading).mock.calls.length);
    }
    expect(readings).toEqual([1, 0, 0]);
  }
});
