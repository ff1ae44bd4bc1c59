// `read-by-0.1` holds what version 0.1.0 printed for `ingest --dry-run` on files that are now read differently.
import { expect, test } from "vitest";
import { ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
import { judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import { claude, codex, fixture, jsonLines } from "./runs.js";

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
