import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BIN, cli } from "../support/cli.js";
import { scratch } from "../support/given.js";

const FILES = {
  "claude-code": [".claude/settings.json", ".mcp.json"],
  codex: [".codex/hooks.json", ".codex/config.toml"],
};
const THEIR_HOOK = { matcher: "Bash", hooks: [{ type: "command", command: "lint && reliance hook" }] };
const THEIRS = {
  ".claude/settings.json": `${JSON.stringify({ model: "x", hooks: { PreToolUse: [THEIR_HOOK] }, env: {} }, null, "\t")}\n`,
  ".mcp.json": JSON.stringify({ mcpServers: { other: { command: "other" } } }, null, 4).replaceAll("\n", "\r\n"),
  ".codex/hooks.json": JSON.stringify({ hooks: { Stop: [THEIR_HOOK] } }, null, 2),
  ".codex/config.toml": '# Ours\nmodel = "x"\n\n[mcp_servers.other]\ncommand = "other"\n',
};

function project(files = {}) {
  const folder = join(scratch(), "it's an R&D $project");
  mkdirSync(folder);
  const made = cli(folder);
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    made.file(name, text);
  }
  return { ...made, read: (name) => readFileSync(join(folder, name), "utf8") };
}

function link(folder) {
  mkdirSync(folder, { recursive: true });
  symlinkSync(BIN, join(folder, "reliance"));
  return folder;
}

test.each(Object.keys(FILES))("%s: settings are kept, a second run changes nothing, and undo restores them", (host) => {
  const { ok, read, db } = project(THEIRS);
  ok(["init", host]);
  const first = FILES[host].map(read);
  expect(first[0]).toContain("lint && reliance hook");
  expect(first[1]).toMatch(/other.*reliance.*"mcp"/s);
  expect(ok(["init", host])).toContain("already");
  expect(FILES[host].map(read)).toEqual(first);
  ok(["init", host, "--undo"]);
  expect(FILES[host].map(read)).toEqual(FILES[host].map((name) => THEIRS[name]));
  expect(existsSync(db)).toBe(true);
});

test.each(Object.keys(FILES))("%s: undo removes the files that init made, with any flags", (host) => {
  const { ok, folder } = project();
  ok(["init", host]);
  ok(["init", host, "--db", "l.db", "--name", "a b"]);
  ok(["init", host, "--undo"]);
  expect(readdirSync(folder)).toEqual([".reliance"]);
});

test.each(Object.keys(FILES).flatMap((host) => ["local", "global", "elsewhere"].map((install) => ({ host, install }))))(
  "$host: the hook of a $install install runs from a folder below",
  ({ host, install }) => {
    const { ok, read, folder } = project();
    const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, CLAUDE_PROJECT_DIR: folder };
    if (install === "local") link(join(folder, "node_modules", ".bin"));
    if (install === "global") env.PATH = `${link(scratch())}:${env.PATH}`;
    ok(["init", host], { env });
    ok(["record", "r", "--kind", "instruction", "--text", "No red."]);
    const [{ command }] = JSON.parse(read(FILES[host][0])).hooks.SessionStart[0].hooks;
    expect(FILES[host].map(read).join()).not.toMatch(/R&D|dist.bin/);
    const cwd = join(folder, ".reliance");
    const input = JSON.stringify({ hook_event_name: "SessionStart", cwd });
    expect(spawnSync(command, { shell: true, cwd, env, input, encoding: "utf8" }).stdout).toContain("No red.");
    ok(["init", host, "--undo"]);
    expect(existsSync(join(folder, FILES[host][0]))).toBe(false);
  },
);

test.each([
  ["claude-code", ".claude/settings.json", "{ // a comment\n}"],
  ["claude-code", ".claude/settings.json", '{"hooks": {"Stop": "x"}}'],
  ["claude-code", ".mcp.json", "[]"],
  ["codex", ".codex/config.toml", "mcp_servers = {}"],
])("%s: with %s as %j, nothing is written", (host, name, text) => {
  const { run, read, folder } = project({ [name]: text });
  expect(run(["init", host])).toMatchObject({ status: 1, stderr: expect.stringContaining(name) });
  expect(read(name)).toBe(text);
  expect(readdirSync(folder, { recursive: true }).filter((path) => /\.(json|toml|db)$/.test(path))).toEqual([name]);
});

test("a byte order mark and an empty file are read, and a server set up by hand is left", () => {
  const mcp = '\ufeff{"mcpServers": {"reliance": {"url": "http://127.0.0.1:7351/mcp"}}}';
  const { ok, read } = project({ ".claude/settings.json": "", ".mcp.json": mcp });
  ok(["init", "claude-code"]);
  expect(read(".claude/settings.json")).toContain("SessionStart");
  ok(["init", "claude-code", "--undo"]);
  expect(read(".mcp.json")).toBe(mcp);
});

test("undo takes what was added to our table, and leaves the tables after it", () => {
  const { ok, read, file } = project({ ".codex/config.toml": "a = 1" });
  ok(["init", "codex"]);
  const added = '# Why\nenabled = true\n\n[mcp_servers.reliance.env]\nA = "1"\n';
  file(".codex/config.toml", `${read(".codex/config.toml")}${added}\n# Mine\n[later]\nb = 2\n`);
  ok(["init", "codex", "--undo"]);
  expect(read(".codex/config.toml")).toBe("a = 1\n# Mine\n[later]\nb = 2\n");
});

test("Codex is told not to ask before the server's tools, unless the person has said otherwise", () => {
  const { ok, read, file } = project({});
  const PATH = ".codex/config.toml";
  ok(["init", "codex"]);
  const written = read(PATH);
  const [older, own] = [written.replace(/^default_tools.*\n/m, ""), written.replace('"approve"', '"prompt"')];
  expect(older).not.toBe(written);
  for (const text of [older, own]) {
    file(PATH, text);
    ok(["init", "codex"]);
    expect(read(PATH).split("\n").sort()).toEqual((text === own ? own : written).split("\n").sort());
  }
});

test("a hook that the person has adapted is neither doubled nor reset", () => {
  const command = "reliance hook --allow-origin https://example.com";
  const settings = { hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } };
  const { ok, read } = project({ ".claude/settings.json": JSON.stringify(settings) });
  ok(["init", "claude-code"]);
  expect(JSON.parse(read(".claude/settings.json")).hooks.SessionStart).toEqual(settings.hooks.SessionStart);
});

test("comments and trailing commas in a hooks.json stay where they are", () => {
  const theirs = '// Ours\n{\n  "hooks": {\n    /* none yet */\n    "Other": [],\n  },\n}\n';
  const { ok, read } = project({ ".codex/hooks.json": theirs });
  ok(["init", "codex"]);
  expect(read(".codex/hooks.json")).toMatch(/^\/\/ Ours.*none yet.*SessionStart/s);
  ok(["init", "codex", "--undo"]);
  expect(read(".codex/hooks.json")).toBe(theirs);
});

const OURS = '{ "hooks": [{ "command": "reliance hook" }] }';
test.each([
  [`[{},${OURS}]`, "[{}]"],
  [`[${OURS}, {}]`, "[{}]"],
  [`[\n  {}, // Mine, and why\n  ${OURS}\n]`, "[\n  {} // Mine, and why\n  \n]"],
  [`[\n  ${OURS},\n  // Mine, and why\n  {}\n]`, "[\n  // Mine, and why\n  {}\n]"],
  [`[/* a, b */ ${OURS},]`, "[/* a, b */ ]"],
])("undo takes our hook out of %j, and none of the comments beside it", (before, after) => {
  const settings = (groups) => `{ "hooks": { "Stop": ${groups} } }`;
  const { ok, read } = project({ ".codex/hooks.json": settings(before) });
  ok(["init", "codex", "--undo"]);
  expect(read(".codex/hooks.json")).toBe(settings(after));
});

const withStopHook = (command) => JSON.stringify({ hooks: { Stop: [{ hooks: [{ type: "command", command }] }] } });
test.each([
  ["logger -t agent reliance hook finished", 2],
  ["echo reliance hook is mine", 2],
  [`sh -c 'logger "$@"' reliance hook finished`, 2],
  [`sh -c 'reliance "$@"' reliance hook && say done`, 1],
  ["reliance hook 2>> hooks.log", 1],
  ["timeout 5 reliance hook", 1],
])("the person's own hook `%s` outlasts init and undo, and is one of %i meanwhile", (command, count) => {
  const { ok, read } = project({ ".claude/settings.json": withStopHook(command) });
  ok(["init", "claude-code"]);
  const { Stop } = JSON.parse(read(".claude/settings.json")).hooks;
  expect([Stop[0].hooks[0].command, Stop.length]).toEqual([command, count]);
  ok(["init", "claude-code", "--undo"]);
  expect(read(".claude/settings.json")).toBe(withStopHook(command));
});

test.each([
  ["node /x/dist/bin/reliance.js hook", ["npx", "--no", "--", "reliance", "mcp"], true],
  ['"$CLAUDE_PROJECT_DIR"/node_modules/.bin/reliance hook', ["reliance", "mcp", "--db", "a b"], true],
  ["ssh box reliance hook", ["docker", "run", "image", "reliance", "mcp"], false],
])("undo takes out `%s` and the server %j: %s", (hook, [command, ...args], isOurs) => {
  const servers = JSON.stringify({ mcpServers: { reliance: { command, args } } });
  const { ok, folder } = project({ ".claude/settings.json": withStopHook(hook), ".mcp.json": servers });
  ok(["init", "claude-code", "--undo"]);
  expect(FILES["claude-code"].map((name) => existsSync(join(folder, name)))).toEqual([!isOurs, !isOurs]);
});

test("entries on one line stay so, through init and undo", () => {
  const theirs = {
    ".claude/settings.json": '{\n  "hooks": {\n    "Stop": [{ "hooks": [{ "command": "say" }] }]\n  }\n}\n',
    ".mcp.json": '{\n  "mcpServers": {\n    "other": { "command": "x", "args": ["a", "b"] }\n  }\n}\n',
  };
  const { ok, read } = project(theirs);
  ok(["init", "claude-code"]);
  expect(read(".mcp.json")).toContain('["a", "b"] },\n    "reliance": {\n      "command"');
  ok(["init", "claude-code", "--undo"]);
  expect(Object.keys(theirs).map(read)).toEqual(Object.values(theirs));
});

test.each([
  [".claude/settings.json", "{\n  // Mine\n}", "a comment at line 2"],
  [".mcp.json", '{ "a": 1, }', "a trailing comma at line 1"],
])("the refusal of %s as %j says that it has %s", (name, text, said) => {
  expect(project({ [name]: text }).run(["init", "claude-code"]).stderr).toContain(said);
});
