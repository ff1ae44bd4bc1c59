import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { agent } from "./agent.js";

test("once asked to, the hooks take a checkpoint at each prompt, which takes back what a shell changed too", async () => {
  const { folder, ledger, prompt, read, write, edit, start } = await agent();
  const { json } = cli(folder);
  execFileSync("git", ["init", "-q"], { cwd: folder });
  write("a.txt", "one");
  await prompt("Hello.");
  expect(json(["checkpoint"])).toEqual([]);

  json(["checkpoint", "--each-prompt", "on"]);
  await prompt("rule: Keep it short.");
  await read("a.txt");
  await edit("b.txt", "by a tool");
  write("a.txt", "by a shell");
  const [{ name }] = json(["checkpoint"]);
  const { files } = json(["rewind", name, "--workspace", "--reason", "Too long."]);
  expect(files.map(({ change }) => change)).toEqual(["restored", "removed"]);
  expect(readFileSync(join(folder, "a.txt"), "utf8")).toBe("one");
  expect(JSON.stringify(await prompt("Go on."))).toMatch(/was rewound.*Too long.*Tried and given up.*b\.txt/s);
  expect(JSON.stringify(await prompt("And on."))).not.toContain("rewound");
  expect(await start()).toMatch(/Keep it short\..*Tried and given up.*Edited b\.txt.*Too long/s);

  await read("a.txt");
  expect(ledger.get("file:a.txt").status).toBe("valid");
});

test("a checkpoint that fails is a warning, and the prompt is still recorded", async () => {
  const { folder, prompt, rules } = await agent();
  cli(folder).ok(["checkpoint", "--each-prompt", "on"]);
  writeFileSync(join(folder, ".git"), "damaged");
  expect((await prompt("rule: Be brief.")).systemMessage).toContain(
    "The checkpoint at this prompt failed. git rev-parse failed",
  );
  expect(rules()).toEqual(["Be brief."]);
});

test("a git that fails is not taken for a checkpoint that is gone", async () => {
  const { folder, git, write } = await agent();
  const { ok, run } = cli(folder);
  git("init", "-q");
  write("a.txt", "one");
  ok(["checkpoint", "c"]);
  write(".git/reliance/checkpoints.git/config", "[damaged");
  expect(run(["rewind", "c", "--workspace"]).stderr).toMatch(/git cat-file failed: .*bad config/);
  rmSync(join(folder, ".git/reliance"), { recursive: true });
  expect(run(["rewind", "c", "--workspace"]).stderr).toContain("lacks the files");
});

test("a rewind leaves an imported file that states a rule", async () => {
  const { folder, git, write, prompt } = await agent();
  const { ok, json } = cli(folder);
  git("init", "-q");
  write("CLAUDE.md", "@style.md");
  write("style.md", "Names must be lower_case.");
  await prompt("Go.");
  ok(["checkpoint", "c"]);
  write("style.md", "Names must be camelCase.");
  await prompt("Go on.");
  expect(json(["rewind", "c", "--workspace"]).files).toEqual([
    { path: "style.md", change: "left", why: "it holds rules" },
  ]);
});
