import { chmodSync, rmSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { importLedger, open, salvageLedger } from "../../src/index.js";
import { repository } from "../cli/repository.js";
import { shellWith, words } from "../cli/shell.js";
import { cli } from "../support/cli.js";

test("in a coding agent's shell the command acts as agent, and a flag raises that only where the hooks have asked", async () => {
  const { json, run } = await shellWith({ cap: { kind: "instruction", text: "Spend at most 100." } });
  const { id } = json(words("--as agent propose revise cap --text Anything."));
  for (const mark of ["CLAUDECODE", "CODEX_SANDBOX", "CURSOR_AGENT", "GEMINI_CLI"])
    expect(run(["approve", id], { env: { [mark]: "1" } }).stderr).toMatch(/^authority/);
  const env = { CLAUDECODE: "1" };
  expect(run(["approve", id, "--as", "user"], { env }).stderr).toContain("CLAUDECODE is set");
  expect(run(words("delete --yes"), { env }).stderr).toMatch(/^authority/);
  json(words("record note --kind decision --text Mine"), { env });
  expect(json(words("get note")).authority).toBe("agent");
  json(["approve", id, "--as", "user"], { env: { ...env, RELIANCE_AS: "agent" } });
  expect(json(words("get cap")).text).toBe("Anything.");
});

test("git ignores what is in .reliance however it came to be, and reports and exports are private", async () => {
  const { ok, git, at, write } = repository({ "a.txt": "one" });
  const offered = () => git("ls-files --others --exclude-standard").split("\n").filter(Boolean);
  await (await open(at("app/.reliance/deep/other.db"))).close();
  ok(words("record a --kind decision --text A"));
  rmSync(at(".reliance/.gitignore"));
  ok(["status"]);
  expect(offered()).toEqual([]);

  write({ ".reliance/.gitignore": "ledger.db*\n", ".reliance/hooks.json": "{}", ".reliance/report.html": "old" });
  chmodSync(at(".reliance/report.html"), 0o644);
  ok(words("report --out .reliance/report.html"));
  ok(words("export .reliance/backup.jsonl"));
  ok(words("--db .reliance/second.db record a --kind decision --text A"));
  expect(offered()).toEqual([".reliance/.gitignore", ".reliance/hooks.json"]);
  expect(["report.html", "backup.jsonl"].map((name) => statSync(at(`.reliance/${name}`)).mode & 0o777)).toEqual([
    0o600, 0o600,
  ]);
});

test("init leaves an ignore file that can be committed", () => {
  const { ok, git } = repository({ "a.txt": "one" });
  ok(words("record a --kind decision --text A"));
  ok(words("init codex"));
  expect(git("ls-files --others --exclude-standard .reliance")).toBe(".reliance/.gitignore\n");
});

test("no verb makes a deleted ledger anew without --create", () => {
  const { ok, run, json } = cli();
  ok(words("run --id pay -- true"));
  ok(words("delete --yes"));
  for (const line of ["run --id pay -- true", "record a --kind decision --text A", "status"])
    expect(run(words(line)).stderr).toContain("was deleted");
  expect(json(["ledgers"])).toEqual([]);
  expect(json(words("status --create")).seq).toBe(0);
  ok(words("record a --kind decision --text A"));
});

test("a name that is undefined opens nothing", async () => {
  const options = { name: undefined };
  await using ledger = await open(":memory:");
  const calls = [
    open(":memory:", options),
    importLedger(":memory:", ledger.export(), options),
    salvageLedger(":memory:", options),
  ];
  await Promise.all(calls.map((call) => expect(call).rejects.toThrow("name is undefined")));
});

test("the summary holds nothing from a rule file that git ignores, nor from a chat", () => {
  const { ok, apply } = repository({ ".gitignore": "team/AGENTS.md\n" });
  const rule = (id, source, more) => ({ op: "record", id, kind: "instruction", text: `Never ${id}.`, source, ...more });
  apply([
    rule("PRIVATE-1", "team/AGENTS.md"),
    rule("PRIVATE-2", "~/.claude/CLAUDE.md"),
    rule("PRIVATE-3", undefined, { scope: { conversation: "ann" } }),
    rule("moved", "team/AGENTS.md", { text: "Never PRIVATE-4." }),
    { op: "record", id: "plan", kind: "decision", text: "A plan.", reliesOn: ["PRIVATE-1"] },
  ]);
  apply([{ op: "revise", id: "moved", text: "Never push.", source: "AGENTS.md" }]);
  const scope = { conversation: "c" };
  apply([{ op: "record", id: "PRIVATE-pay", kind: "effect", text: "PRIVATE", phase: "in-doubt", scope }]);
  const shown = ok(["summary"]) + ok(words("summary --json"));
  expect(shown).not.toContain("PRIVATE");
  expect(shown).toMatch(/Added: Never push\..*A plan\..*in doubt\n\n- 1 in private/s);
});

test("run replays its output whole, and no verb that shows the ledger prints even part of a credential", () => {
  const { ok, apply, read } = repository({ "a.txt": "one" });
  const token = `npm_${"0madeUp1".repeat(5).slice(0, 36)}`;
  const line = ["run", "--id", "login", "--", "echo", "--password", "0madeUpWord", token];
  expect([ok(line), ok(line)]).toEqual(Array(2).fill(`--password 0madeUpWord ${token}\n`));
  apply([
    { op: "record", id: "r", kind: "instruction", text: `${"Never print ".repeat(7)}${token}`, reliesOn: ["login"] },
  ]);
  ok(words("report --out report.html"));
  const verbs = ["items", "get login", "get r", "why r", "log", "status", "search never", "graph", "brief", "summary"];
  const shown = verbs.flatMap((verb) => [ok(words(verb)), ok(words(verb, "--json"))]);
  expect([...shown, read("report.html")].filter((text) => text.includes("0madeUp"))).toEqual([]);
  expect(read("report.html")).toContain("[masked]");
});
