import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseEvent } from "../../src/coding/hooks/event.js";
import { answer } from "../../src/coding/hooks/hook.js";
import { cli } from "../support/cli.js";
import { scratch } from "../support/given.js";
import { agent } from "./agent.js";

const PUSH = { tool_name: "Bash", tool_input: { command: "git push" }, tool_use_id: "t" };

test("a call that Codex runs in another folder goes to the project's ledger, and makes none there", async () => {
  const { folder, ledger, phases } = await agent();
  const [cwd, unrelated] = [scratch(), scratch()];
  for (const here of [folder, unrelated]) {
    await answer(parseEvent({ hook_event_name: "PreToolUse", cwd, ...PUSH }), { host: "codex", here });
  }
  await ledger.sync();
  expect([phases(), readdirSync(cwd), readdirSync(unrelated)]).toEqual([["in-doubt"], [], []]);
});

test("a host that only loads the settings gets the rules, and no call of its is held back", async () => {
  const { folder, prompt } = await agent();
  await prompt("rule: Never run `git push`.");
  const send = (fields) => cli(folder).ok(["hook"], { input: JSON.stringify({ cwd: folder, ...fields }) });
  expect(send({ hook_event_name: "SessionStart", cursor_version: "2" })).toContain("Never run");
  expect(send({ hook_event_name: "PreToolUse", timestamp: 1, ...PUSH })).toBe("");
});

test("in a clone with nothing installed, a start says what to run, and a call goes on", () => {
  const { folder: cwd, ok } = cli();
  ok(["init", "claude-code"]);
  rmSync(join(cwd, ".reliance", "bin"), { recursive: true });
  const { hooks } = JSON.parse(readFileSync(join(cwd, ".claude", "settings.json"), "utf8"));
  const [start, call] = ["SessionStart", "PreToolUse"].map((name) =>
    spawnSync(hooks[name][0].hooks[0].command, { shell: true, cwd, env: { PATH: "/usr/bin:/bin" }, encoding: "utf8" }),
  );
  expect(JSON.parse(start.stdout).systemMessage).toContain("npm install");
  expect([start.status, call.status, call.stdout]).toEqual([0, 0, ""]);
});
