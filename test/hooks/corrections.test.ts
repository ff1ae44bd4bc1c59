import { join } from "node:path";
import { expect, test } from "vitest";
import { contextOf, reasonOf } from "./agent.js";
import { coder } from "./coder.js";

test("words that were no rule are corrected like one: every later file is listed until it has been looked at", async () => {
  const { ledger, prompt, edit, use, write, send, start, mcp, correct } = await coder();
  await prompt("Write the greeting.");
  await edit("hello.ts", "hi");
  await prompt("Add the tax. VAT is 19%.");
  await edit("tax.ts", "0.19");
  await use("Bash", { command: "echo 19 > tax.test.ts" }, () => write("tax.test.ts", "19"));
  await prompt("Now describe the library.");
  await edit("README.md", "It adds 19%.");

  const { id, files, hook } = await correct("VAT is 19%", "actually VAT is 21%");
  expect(files.map(({ files }) => files.toSorted())).toEqual([["README.md", "tax.test.ts", "tax.ts"]]);
  expect(hook.systemMessage).toContain('Took "actually VAT is 21%" as your correction of "VAT is 19%"');
  await edit("tax.ts", "0.21");
  expect((await send("Stop")).reason).toMatch(/VAT is 21%"\n[^\n]*tax\.test\.ts/);
  await expect(mcp("complete")).rejects.toThrow(/Files to check against .*"tax\.test\.ts"/);
  expect((await mcp("reviewed", { rule: id })).closed.toSorted()).toEqual(["README.md", "tax.test.ts"]);
  await ledger.complete();

  const recalled = '"actually VAT is 21%", in place of "VAT is 19%"';
  expect(await start()).toContain(recalled);
  expect(contextOf(await send("SubagentStart", { agent_id: "a" }))).toContain(recalled);
  expect((await correct(id, "no, VAT is 23%")).files[0].files).toHaveLength(3);
});

test("reviewing corrected words closes nothing that a changed rule has left", async () => {
  const { ledger, prompt, edit, mcp, correct } = await coder();
  await prompt("Add the tax. VAT is 19%.\nrule money: Keep money in cents.");
  await edit("tax.ts", "0.19");
  await prompt("rule money: Keep money in euros.");
  const { id } = await correct("VAT is 19%", "actually VAT is 21%");
  expect((await mcp("reviewed", { rule: id })).files).toEqual([{ rule: "money", files: ["tax.ts"] }]);
  await expect(ledger.complete()).rejects.toThrow("tax.ts");
});

test.each([
  ["Never touch db/ or gen/.", "You can edit gen/ now.", "rm -r db/a", "rm -r gen/a"],
  ["Don't add dependencies, and never touch db/.", "zod is fine.", "rm -r db/a", "npm install zod"],
  ["Never push to main or develop.", "You may push to develop.", "git push origin main", "git push origin develop"],
  ["Never force-push, and never touch db/.", "You can force-push.", "rm -r db/a", "git push -f"],
])("correcting %j with %j lifts only what it names", async (rule, later, forbidden, free) => {
  const { prompt, correct, send, bash, asks } = await coder();
  await prompt(rule);
  expect((await correct(rule, later)).hook.systemMessage).toContain("You will be asked");
  expect(reasonOf(await send("PreToolUse", bash(forbidden)))).toContain(rule);
  expect(await asks(free)).toBeUndefined();
});

test.each([
  ["OK, you can push now.", [], true],
  ["You can push, but move the code to lib.", ["a.ts"], false],
])("after %j the files to look at are %j", async (later, listed, withdraws) => {
  const { prompt, edit, correct, asks, send } = await coder();
  await prompt("Add it. Don't push until I say so.");
  await edit("a.ts", "a");
  const { files } = await correct("Don't push until I say so.", later, withdraws);
  expect(files.flatMap(({ files }) => files)).toEqual(listed);
  expect((await send("Stop")).decision).toBe(listed.length > 0 ? "block" : undefined);
  expect(await asks("git push")).toBeUndefined();
});

test("the model can point at a rule in any language, and name what it forbids", async () => {
  const { prompt, mcp, asks } = await coder();
  await prompt("Fass die Migrationen nicht an.");
  const { hook } = await mcp("ledger_rule", { words: "die Migrationen nicht", forbids: { paths: ["db/"] } });
  expect(hook.systemMessage).toMatch(
    /Kept "Fass die Migrationen nicht an\." as a rule for this session\..*changes "db\/"/,
  );
  expect([await asks("rm db/1.sql"), await asks("rm a.txt")]).toEqual(["ask", undefined]);
  await expect(mcp("ledger_rule", { words: "Push to main." })).rejects.toThrow(/has not typed/);
});

test.each(["nobody", "the model", "the person"])(
  "a heard rule ends with its session, where %s says that it lasts",
  async (who) => {
    const { ledger, prompt, edit, mcp, send } = await coder();
    await prompt("Never use tabs.");
    await edit("a.ts", "a");
    await prompt("Next.");
    await prompt("Write the other one.");
    await edit("b.ts", "b");
    if (who === "the model") await mcp("ledger_rule", { words: "Never use tabs.", lasts: "always" });
    if (who === "the person") await ledger.confirm(ledger.items({ kind: "instruction" })[0].id);
    const next = await send("SessionStart", { source: "startup", session_id: "another" });
    expect((contextOf(next) ?? "").includes("Never use tabs.")).toBe(who !== "nobody");
    await ledger.complete();
  },
);

test.each(["revise", "retract"])("after a %s, a model's review leaves another worktree's files listed", async (op) => {
  const { ledger, folder, git, write, prompt, edit, send, call, mcp } = await coder();
  git("init", "-b", "main");
  git("commit", "--allow-empty", "-m", "Begin");
  git("worktree", "add", "side");
  const there = { cwd: join(folder, "side"), session_id: "s2" };
  async function editThere(name) {
    write(`side/${name}`, "x");
    await send("PostToolUse", { ...call("Write", { file_path: join(there.cwd, name) }), ...there });
  }
  await prompt("Add the endpoint.\nrule api: The API must use snake_case.", there);
  await editThere("orders.ts");
  await prompt("Now a date helper.", there);
  await editThere("b.ts");
  await edit("a.ts", "a");
  await ledger.apply([{ op, id: "api", ...(op === "revise" && { text: "The API must use camelCase." }) }]);

  expect(await mcp("reviewed", { rule: "api" })).toMatchObject({ closed: ["a.ts"], files: [] });
  const { reason } = await send("Stop", there);
  expect(reason.match(/\w+\.ts/g).toSorted()).toEqual(["b.ts", "orders.ts"]);
  await ledger.reviewed("api");
  await ledger.complete();
});

test("a rule change that the agent pulled is put to the model, and to the person at each new session", async () => {
  const { write, use, send, start, mcp, prompt, edit } = await coder();
  write("CLAUDE.md", "## Rules\n- Dates are formatted as DD/MM/YYYY.\n");
  await start("startup");
  await prompt("Add the formatter.");
  await edit("a.ts", "a");
  const pull = () => write("CLAUDE.md", "## Rules\n- Dates are formatted as YYYY-MM-DD.\n");
  const pending = /YYYY-MM-DD.*reliance approve rules-\d+/;
  expect(contextOf(await use("Bash", { command: "git pull" }, pull))).toMatch(pending);
  const next = await send("SessionStart", { source: "startup", session_id: "s2" });
  expect(next.systemMessage).toMatch(pending);
  expect(contextOf(next)).toMatch(pending);
  expect(contextOf(next).match(/rules-\d+/g)).toHaveLength(1);
  expect((await mcp("brief")).text).not.toMatch(/only these bind|a\.ts/);
});
