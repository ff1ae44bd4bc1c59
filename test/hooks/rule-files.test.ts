import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { shortDigest } from "../../src/agent/names.js";
import { rulesInText } from "../../src/coding/project/rule-text.js";
import { scratch } from "../support/given.js";
import { agent, contextOf, decisionOf } from "./agent.js";

const [SNAKE, CAMEL, FROZEN] = [
  "API fields are snake_case.",
  "API fields are camelCase.",
  "Never change db/migrations.",
];
const file = (...rules) => `# Shop\n\n## Rules\n\n${rules.map((rule) => `- ${rule}\n`).join("")}`;
const inForce = (ledger) => ledger.items({ kind: "instruction", status: "valid" }).map(({ text }) => text);

test("bullets under a heading of rules count, and constraints anywhere, but not code, comments or descriptions", () => {
  const lines = [
    ["---", "note: Never mind this", "---", "# Shop", "It sells socks. You must not log", "card numbers."],
    ["- src holds the code", "```", "Never do this", "```", "<!-- Never that -->", "## Coding rules"],
    ["- Tabs,", "  not spaces", "### Tests", "1. One file each", "## Style", "- Nice", "", "Don't:", "- use globals"],
  ];
  const rules = ["You must not log card numbers.", "Tabs, not spaces", "One file each", "Don't: use globals"];
  expect(rulesInText(lines.flat().join("\r\n"))).toEqual(rules);
});

test("a teammate's change is a revision at the next prompt, and a deleted line a retraction", async () => {
  const { ledger, write, start, prompt, edit, send } = await agent();
  write("CLAUDE.md", `\ufeff${file(SNAKE, FROZEN, "Be brief.")}`);
  expect(await start("startup")).not.toMatch(/snake_case|only these/);
  await prompt("Go.");
  await edit("src/api.ts", "export const api = { fields: 1 };");
  write("CLAUDE.md", file("Write docs.", CAMEL, FROZEN));
  const said = await prompt("Go on.");
  expect(contextOf(said)).toMatch(/Be brief.*Written under it: "src\/api.ts"/s);
  expect(contextOf(said)).toContain(CAMEL);
  expect(ledger.items({ kind: "instruction" }).map(({ version, status }) => `${version} ${status}`)).toEqual([
    "2 valid",
    "1 valid",
    "1 retracted",
    "1 valid",
  ]);
  // The host has loaded the new line, but cannot know which rule an id stands for.
  expect(contextOf(await send("SessionStart", { session_id: "s2" }))).toContain(`It now says: "${CAMEL}"`);
  const { seq } = ledger;
  expect(await prompt("And on.")).toEqual({});
  expect(ledger.seq).toBe(seq + 1);
});

test("what the host has not loaded is given to it", async () => {
  const { write, start, send } = await agent();
  write("CLAUDE.md", file(FROZEN));
  write("AGENTS.md", file(SNAKE));
  expect(await start()).toContain(SNAKE);
  expect(contextOf(await send("SubagentStart", { agent_id: "a", agent_type: "Explore" }))).toContain(FROZEN);
  write("CLAUDE.md", `@AGENTS.md\n${file(FROZEN)}`);
  expect(await start()).not.toMatch(/MUST/);
});

test.each([
  ["Write", { file_path: "AGENTS.md" }, true],
  ["Bash", { command: "node scripts/tidy.js" }, true],
  ["Bash", { command: "git checkout old" }, false],
])("a change during %s %j (reported: %s) is a proposal, and lifts nothing", async (tool, input, isReported) => {
  const { ledger, write, prompt, send, call, asks } = await agent();
  write("AGENTS.md", file(SNAKE, FROZEN));
  await prompt("Go.");
  const made = call(tool, input);
  await send("PreToolUse", made);
  write("AGENTS.md", file(CAMEL));
  const said = isReported ? await send("PostToolUse", made) : await prompt("Go on.");
  await prompt("And on.");
  const [{ id }, ...others] = ledger.status().proposals;
  expect([said.systemMessage, others]).toEqual([expect.stringContaining(`reliance approve ${id}`), []]);
  expect([inForce(ledger), await asks("rm -r db/migrations")]).toEqual([[SNAKE, FROZEN], "ask"]);
  await ledger.approve(id);
  expect(inForce(ledger)).toEqual([CAMEL]);
});

test("the person's later edit takes in only itself, and going back withdraws the proposal", async () => {
  const { ledger, write, prompt, edit } = await agent();
  write("AGENTS.md", file(SNAKE, FROZEN));
  await prompt("Go.");
  await edit("AGENTS.md", file(SNAKE));
  write("AGENTS.md", file(CAMEL));
  await prompt("Go on.");
  expect([inForce(ledger), ledger.status().proposals.length]).toEqual([[CAMEL, FROZEN], 1]);
  await edit("AGENTS.md", file(CAMEL, FROZEN));
  expect([inForce(ledger), ledger.status().proposals]).toEqual([[CAMEL, FROZEN], []]);
});

test("a file in a merge conflict changes nothing, and a deleted one takes its rules along", async () => {
  const { ledger, write, prompt, folder } = await agent();
  write("AGENTS.md", file(SNAKE));
  await prompt("Go.");
  write("AGENTS.md", `<<<<<<< ours\n=======\n${file(CAMEL)}>>>>>>> theirs\n`);
  expect([(await prompt("Go.")).systemMessage, inForce(ledger)]).toEqual([
    expect.stringContaining("conflict"),
    [SNAKE],
  ]);
  rmSync(join(folder, "AGENTS.md"));
  await prompt("Go.");
  expect(inForce(ledger)).toEqual([]);
});

test.each([
  ["UTF-16", Buffer.from(`\ufeff${file(CAMEL)}`, "utf16le")],
  ["UTF-16 with no mark", Buffer.from(file(CAMEL), "utf16le")],
  ["Latin-1", Buffer.from(file(CAMEL, "Café"), "latin1")],
])("a file in %s is named, keeps its rules and holds up the work, and the others are still read", async (_, bytes) => {
  const { ledger, write, prompt } = await agent();
  write("AGENTS.md", `@more.md\n${file(SNAKE)}`);
  write("more.md", file("Be brief."));
  await prompt("Go.");
  write("AGENTS.md", bytes);
  write("CLAUDE.md", file(FROZEN));
  const named = /AGENTS\.md was not read.*not UTF-8/;
  for (const _ of [1, 2]) expect((await prompt("Go.")).systemMessage).toMatch(named);
  expect(inForce(ledger)).toEqual([SNAKE, "Be brief.", FROZEN]);
  await expect(ledger.complete()).rejects.toThrow(named);
  write("AGENTS.md", file(CAMEL));
  await expect(ledger.as("agent").complete()).rejects.toThrow("changed since a hook read them");
  await ledger.complete();
  expect(inForce(ledger)).toEqual([CAMEL, FROZEN]);
});

test("worktrees share typed rules and doubts, keep their own files, and leave nothing when removed", async () => {
  const { ledger, write, prompt, git, send, call, asks, read, start } = await agent();
  write("AGENTS.md", file(SNAKE));
  write("a.ts", "1");
  git("init");
  git("add", "AGENTS.md", "a.ts");
  git("commit", "-m", "Begin");
  await prompt("rule db: Leave the tables as they are.");
  await read("a.ts");
  await asks("npm publish");
  const cwd = join(scratch(), "task");
  git("worktree", "add", cwd);
  const there = { cwd, session_id: "s2" };
  writeFileSync(join(cwd, "AGENTS.md"), file(CAMEL, FROZEN));
  writeFileSync(join(cwd, "CLAUDE.md"), "# Shop");
  writeFileSync(join(cwd, "a.ts"), "2");
  const opening = contextOf(await send("SessionStart", there));
  expect(opening).toMatch(/Leave the tables.*camelCase.*npm publish/s);
  expect(opening).not.toMatch(/snake_case|worktree/);
  expect([await asks("git push", there), await asks("rm -r db/migrations", there)]).toEqual(["ask", "ask"]);
  expect(decisionOf(await send("PreToolUse", call("Write", { file_path: "db/migrations/1" })))).toBeUndefined();
  await send("PostToolUse", { ...call("Write", { file_path: "a.ts" }), ...there });
  expect(await start()).not.toMatch(/camelCase|has changed/);
  writeFileSync(join(cwd, "a.ts"), "3");
  expect(contextOf(await send("SessionStart", there))).toContain('"a.ts" has changed');

  await ledger.revise("db", { text: "Tables may change." });
  git("worktree", "remove", "--force", cwd);
  expect(await start()).toContain('Written under it: "a.ts"');
  expect(inForce(ledger)).toEqual([SNAKE, "Tables may change."]);
});

test.each(["npm test", "node gen.js", "git checkout old"])(
  "the person's edit just before `%s` is theirs, also in a file that is imported",
  async (command) => {
    const { ledger, write, prompt, use, asks } = await agent();
    write("AGENTS.md", "@more.md\n");
    await setTimeout(25);
    await prompt("Go.");
    write("more.md", file(FROZEN));
    await use("Bash", { command });
    expect([inForce(ledger), ledger.status().proposals]).toEqual([[FROZEN], []]);
    expect(await asks("rm -r db/migrations")).toBe("ask");
  },
);

test.each([
  ["npm test", false],
  ["node tidy.js", false],
  ["node tidy.js &", true],
])("a change while `%s` still runs lifts nothing for the call beside it", async (command, isReported) => {
  const { ledger, write, prompt, send, bash, asks } = await agent();
  write("AGENTS.md", file(SNAKE, FROZEN));
  await setTimeout(25);
  await prompt("Go.");
  const running = bash(command);
  await send("PreToolUse", running);
  if (isReported) await send("PostToolUse", running);
  write("AGENTS.md", file(SNAKE));
  expect([await asks("rm -r db/migrations"), inForce(ledger)]).toEqual(["ask", [SNAKE, FROZEN]]);
});

test("a stop goes by the rule files as they are", async () => {
  const { write, prompt, edit, send } = await agent();
  write("AGENTS.md", file(SNAKE));
  await prompt("Go.");
  await edit("api.js", "user_id");
  write("AGENTS.md", file(CAMEL));
  expect((await send("Stop")).reason).toContain('"api.js"');
});

test("what the agent does to another worktree's rule file does not become the person's when it goes there", async () => {
  const { folder, write, git, prompt, use, asks } = await agent();
  write("AGENTS.md", file(SNAKE, FROZEN));
  for (const args of ["init -q", "add AGENTS.md", "commit -qm Begin", "worktree add -q old", "worktree add -q new"])
    git(...args.split(" "));
  await prompt("Go.");
  await prompt("Here too.", { cwd: join(folder, "old") });
  await use("Bash", { command: "node tidy.js" }, () => {
    for (const name of ["old", "new"]) write(`${name}/AGENTS.md`, file(SNAKE));
  });
  for (const name of ["old", "new"]) expect(await asks("rm -r db/migrations", { cwd: join(folder, name) })).toBe("ask");
});

test("a rule that an earlier release kept without its heading gains it once, and lists nothing", async () => {
  const { ledger, write, prompt } = await agent();
  const [text, scope] = ["global variables in tests", { worktree: ["main"] }];
  const lines = [{ id: "r", key: shortDigest(text, 12), files: ["AGENTS.md"] }];
  await ledger.apply([
    { op: "record", id: "r", kind: "instruction", text, scope },
    { op: "record", id: "work", kind: "decision", text: "A fixture", reliesOn: ["r"] },
    { op: "bookmark", name: `rule-files:${shortDigest(scope)}`, value: { digest: "older", lines } },
  ]);
  write("AGENTS.md", `## Rules\n\n### Forbidden\n\n- ${text}\n`);
  await prompt("Go.");
  expect([ledger.get("r").text, ledger.get("work").status]).toEqual([`Forbidden: ${text}`, "valid"]);
  write("AGENTS.md", `## Rules\n\n- No longer: Forbidden: ${text}\n`);
  await prompt("Go on.");
  expect(ledger.get("work").status).toBe("reopened");
});
