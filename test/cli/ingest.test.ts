import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { BIN, cli, jsonLines } from "../support/cli.js";
import { sharedData } from "../support/needs.js";

const line = (type, content, more = {}) => ({ type, message: { role: type, content }, ...more });
const RUN = [
  line("user", "Deploy build-77. Never touch the billing database."),
  line("user", "They want a deployment.", { isCompactSummary: true }),
  { type: "hologram" },
  line("assistant", [{ type: "tool_use", id: "a", name: "deploy", input: { build: "build-77" } }]),
  line("user", [{ type: "tool_result", tool_use_id: "a", content: "Deployed." }]),
];

test("ingest reports rules, effects, losses and skipped lines, and follows a file as it grows", () => {
  const shell = cli();
  shell.file("run.jsonl", jsonLines(RUN).slice(0, -20));
  const first = shell.ok(["ingest", "run.jsonl"]);
  expect(first).toContain("run.jsonl (claude-code): 4 new items.");
  expect(first).toContain("Skipped 1 line cut short or not JSON.\nNot understood:\n  a line of type ");
  expect(first).toMatch(
    /run\.jsonl#1 lost 1 of 1 instruction, word for word\.\n {2}rule-\w+ {2}Never touch the billing/,
  );
  expect(first).toContain("reliance what-if retract ID");
  const [, effect] = /(call-\w+) {2}in-doubt {2}deploy/.exec(first);
  expect(shell.ok(["why", effect])).toMatch(/inferred by value: .*build-77/);

  shell.file("run.jsonl", jsonLines(RUN));
  expect(shell.ok(["ingest", "run.jsonl"])).toContain("1 new item, 1 effect settled.");
  const input = Buffer.from(`${jsonLines(RUN)}{"type":"é`).subarray(0, -1);
  expect(shell.json(["ingest", "-"], { input }).repair).toMatchObject({ seq: 2, changed: [] });
});

test("an edit deep in a project is listed with the file's name", () => {
  const input = { file_path: `/home/dev/${"workspace/".repeat(9)}billing/tax.ts`, old_string: "19", new_string: "20" };
  const run = [line("user", "Fix the rate."), line("assistant", [{ type: "tool_use", id: "a", name: "Edit", input }])];
  expect(cli().ok(["ingest", "-"], { input: jsonLines(run) })).toContain("Edit billing/tax.ts");
});

test("--dry-run opens no ledger, and apply makes of its output what ingest would", () => {
  const shell = cli();
  const files = ["session.jsonl", "rollout.jsonl", "booking.json"].map((name) => resolve("fixtures/transcripts", name));
  const input = shell.ok(["ingest", "--dry-run", ...files]);
  expect(existsSync(shell.db)).toBe(false);
  expect(shell.json(["apply", "-"], { input }).changed.length).toBeGreaterThan(20);
  expect(shell.ok(["ingest", ...files]).match(/nothing new/g)).toHaveLength(3);
});

test("a file that is no transcript gets the list of formats, and keeps the others out too", () => {
  const shell = cli();
  const { status, stderr } = shell.run([
    "ingest",
    shell.file("run.jsonl", jsonLines(RUN)),
    shell.file("notes.txt", "Hello"),
  ]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^invalid: .*notes\.txt.*claude-code.*codex.*openai.*anthropic/);
  expect(existsSync(shell.db)).toBe(false);
  expect(shell.run(["ingest", "--format", "codex", "run.jsonl"]).stderr).toContain("claude-code format, not codex");
});

const tau = sharedData("transcripts/tau");

test.runIf(tau)("an outside scorer gives the manual's figures for the labelled runs", () => {
  const args = [sharedData("score-extraction.mjs"), tau, process.execPath, BIN, "ingest", "--dry-run"];
  const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
  const { recall, strict } = JSON.parse(stdout.trim().split("\n").at(-1));
  expect(recall).toBeGreaterThanOrEqual(0.92);
  expect(strict).toBeGreaterThanOrEqual(0.85);
  expect(readFileSync("docs/performance.md", "utf8")).toContain(`| ${recall.toFixed(2)} | ${strict.toFixed(2)} |`);
});

test("what no model read holds up complete, until triage reads it or the user answers for it", () => {
  const judge = `echo '{"rules":[],"doubts":[]}'`;
  for (const clearing of [
    ["triage", "--judge", judge],
    ["reviewed", "--all"],
  ]) {
    const shell = cli();
    shell.file("run.jsonl", jsonLines([line("user", "Plan it."), line("assistant", "Planned.")]));
    expect(shell.run(["ingest", "run.jsonl"]).stderr).toContain("No model read the messages");
    expect([shell.run(["complete"]).status, shell.run(["triage", "--judge", "false"]).status]).toEqual([1, 1]);
    shell.ok(clearing);
    shell.ok(["complete"]);
  }
  const shell = cli();
  shell.file("run.jsonl", jsonLines(RUN));
  expect(shell.ok(["ingest", "run.jsonl", "--judge", judge])).toContain(": 4 new items.");
});
