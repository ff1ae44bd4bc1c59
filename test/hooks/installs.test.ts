import { execSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, test } from "vitest";
import { MATCHERS } from "../../src/coding/hooks/init/json-settings.js";
import { connect } from "../mcp/host.js";
import { BIN } from "../support/cli.js";
import { scratch } from "../support/given.js";

const ROOT = join(import.meta.dirname, "../..");
const json = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
const PLUGIN = json(ROOT, ".claude-plugin/plugin.json");

/** A person with a repository that is no Node project, and with no `reliance` on their PATH. */
function person() {
  const [home, cwd, bin] = [scratch(), scratch(), scratch()];
  symlinkSync(process.execPath, join(bin, "node"));
  const env = { HOME: home, PATH: `${bin}:/usr/bin:/bin`, CLAUDE_PLUGIN_ROOT: ROOT };
  const sh = (line) => String(execSync(line, { cwd, env, stdio: "pipe" }));
  sh("git init -q");
  function prompt({ hooks }, text, folder = cwd) {
    const input = JSON.stringify({ hook_event_name: "UserPromptSubmit", session_id: "s", cwd: folder, prompt: text });
    const options = {
      shell: true,
      cwd: folder,
      env: { ...env, CLAUDE_PROJECT_DIR: folder },
      input,
      encoding: "utf8",
    } as const;
    return JSON.parse(spawnSync(hooks.UserPromptSubmit[0].hooks[0].command, options).stdout || "{}").systemMessage;
  }
  return { home, cwd, env, sh, prompt, init: (flags) => sh(`node ${BIN} init ${flags}`) };
}

test.each([
  ["claude-code --global", ({ home }) => json(home, ".claude/settings.json")],
  ["codex --global", ({ home }) => json(home, ".codex/hooks.json")],
  ["claude-code --local", ({ cwd }) => json(cwd, ".claude/settings.local.json")],
  ["codex --local", ({ cwd }) => json(cwd, ".codex/hooks.json")],
  ["", () => PLUGIN],
])("`init %s`, or the plugin, leaves nothing to commit, and its suggestions run as printed", (flags, settingsOf) => {
  const user = person();
  if (flags) user.init(flags);
  const said = user.prompt(settingsOf(user), "Never touch db/.");
  expect(user.sh("git status --short")).toBe("");
  expect(user.sh(/drop it: `(.+)`/.exec(said)[1])).toContain("Retracted");
  if (!flags) return;
  user.init(`${flags} --undo`);
  expect(readdirSync(user.cwd).toSorted()).toEqual([".git", ".reliance"]);
  expect(user.sh("grep -rs 'reliance.*\\(hook\\|mcp\\|init\\)' ~ .git/info --exclude-dir=.cache || true")).toBe("");
});

test("of several installs only the narrowest answers, and none makes a ledger outside a repository", () => {
  const { home, cwd, init, prompt } = person();
  init("claude-code --global");
  const global = json(home, ".claude/settings.json");
  const answering = (...installs) => installs.map((each) => prompt(each, "rule: Be brief.") !== undefined);
  expect([prompt(global, "rule: Be brief.", home), existsSync(join(home, ".reliance"))]).toEqual([undefined, false]);
  expect(answering(global, PLUGIN)).toEqual([true, false]);
  init("claude-code");
  expect(answering(json(cwd, ".claude/settings.json"), global)).toEqual([true, false]);
});

test("the person's own settings keep their layout", () => {
  const { home, init } = person();
  const theirs = '{\n  "tips":   [1,  2],\n  "projects": { "/a": {"history": []} },\n  "last": 1\n}\n';
  writeFileSync(join(home, ".claude.json"), theirs);
  init("claude-code --global");
  expect(readFileSync(join(home, ".claude.json"), "utf8")).toContain(theirs.slice(0, -3));
  init("claude-code --global --undo");
  expect(readFileSync(join(home, ".claude.json"), "utf8")).toBe(theirs);
});

test("a file that git tracks cannot be one person's", () => {
  const { cwd, sh, init } = person();
  mkdirSync(join(cwd, ".codex"));
  sh("echo 'a = 1' > .codex/config.toml && git add -A");
  expect(() => init("codex --local")).toThrow("Git tracks .codex/config.toml");
});

test("the plugin has the hooks that init writes", () => {
  expect(Object.entries(PLUGIN.hooks).map(([event, [{ matcher }]]) => [event, matcher])).toEqual(
    Object.entries(MATCHERS),
  );
});

test("the server that init sets up offers a few tools, in under 4,000 characters", async () => {
  const { cwd, env, init } = person();
  init("claude-code");
  const { client } = await connect(
    new StdioClientTransport({ ...json(cwd, ".mcp.json").mcpServers.reliance, cwd, env }),
  );
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["brief", "ledger_correct", "ledger_rule", "reviewed"]);
  expect(JSON.stringify(tools).length + client.getInstructions().length).toBeLessThan(4000);
});

test("a project's hook that only has our name among its words does not silence the plugin", () => {
  const { cwd, prompt } = person();
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "logger -t agent reliance hook finished" }] }] };
  mkdirSync(join(cwd, ".claude"));
  writeFileSync(join(cwd, ".claude/settings.json"), JSON.stringify({ hooks }));
  expect(prompt(PLUGIN, "rule: Be brief.")).toContain("Be brief.");
});
