import { readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseEvent } from "../../src/coding/hooks/event.js";
import { answer } from "../../src/coding/hooks/hook.js";
import { takeShortcut } from "../../src/coding/hooks/shortcut.js";
import { BIN, cli } from "../support/cli.js";
import { agent, contextOf, decisionOf } from "./agent.js";

/** A file that was written a moment ago has no stamp yet. */
const settle = () => setTimeout(25);

/** A session that has read `a.js`, under two bans. */
async function session() {
  const host = await agent();
  host.write("a.js", "one");
  await host.prompt("rule: Never run `git stash`.\nrule: Never touch vendor.");
  await settle();
  await host.read("a.js");
  const event = (hook_event_name, fields) => ({ session_id: "s1", cwd: host.folder, hook_event_name, ...fields });
  const passes = (name, fields) => takeShortcut(event(name, fields), {});
  return { ...host, event, passes, editOf: (name) => host.call("Write", { file_path: join(host.folder, name) }) };
}

test("harmless calls, a second read and the start of an edit need no ledger, and all else does", async () => {
  const { passes, bash, editOf, ledger } = await session();
  const { seq } = ledger;
  for (const call of [bash("git status"), bash("cat a.js")])
    expect([await passes("PreToolUse", call), await passes("PostToolUse", call)]).toEqual([true, true]);
  for (const call of [editOf("a.js"), editOf("new.js"), bash("npm test")])
    expect([await passes("PreToolUse", call), await passes("PostToolUse", call)]).toEqual([true, false]);
  for (const call of [bash("git stash"), bash("git push"), bash("reliance delete"), editOf("AGENTS.md")])
    expect(await passes("PreToolUse", call)).toBe(false);
  await ledger.sync();
  expect(ledger.seq).toBe(seq);
});

test.each([
  [
    "a rule",
    "make clean",
    ({ ledger }) => ledger.record({ kind: "instruction", authority: "user", text: "Never run `make clean`." }),
  ],
  ["a folder that a rule names", "rm vendor/b", ({ write }) => write("vendor/b", "")],
  ["a rule file", "make clean", ({ write }) => write("CLAUDE.md", "Never run `make clean`.")],
  ["a file of .claude/rules", "make clean", ({ write }) => write(".claude/rules/a/b.md", "Never run `make clean`.")],
  ["a folder's own rule file", "rm app/gen/a", ({ write }) => write("app/AGENTS.md", "Never touch `gen/`.")],
])("a guard holds for the very next call after %s has come", async (_, command, change) => {
  const host = await session();
  expect(await host.passes("PreToolUse", host.bash(command))).toBe(true);
  await change(host);
  expect(await host.asks(command)).toBe("ask");
});

test("hooks.json counts at once, and may have comments and trailing commas", async () => {
  const { write, send, bash, phases } = await session();
  write(".reliance/hooks.json", '\ufeff{\r\n  // Ours\r\n  "irreversible": ["./ship", /* all */],\r\n}\r\n');
  expect([await send("PreToolUse", bash("./ship")), phases()]).toEqual([{}, ["in-doubt"]]);
  write(".reliance/hooks.json", '{\n  "irreversible": ["./ship"\n}');
  await settle();
  for (const _ of [1, 2]) expect((await send("PreToolUse", bash("ls"))).systemMessage).toContain("on line 3");
});

test("a file that someone removed before the agent wrote it anew still reopens the work on it", async () => {
  const { ledger, write, send, use, call, edit, folder } = await session();
  write("b.js", "two");
  await send("PostToolUse", { ...call("Read", { file_path: join(folder, "b.js") }), session_id: "earlier" });
  await ledger.record({ id: "plan", kind: "decision", text: "Two.", reliesOn: ["file:b.js"] });
  await use("Bash", { command: "ls" });
  rmSync(join(folder, "b.js"));
  await edit("b.js", "three");
  expect(ledger.get("plan").status).toBe("reopened");
});

test("recorded work on a file that someone changes is named with the news", async () => {
  const { ledger, write, use } = await session();
  await ledger.record({ id: "plan", kind: "decision", text: "One.", reliesOn: ["file:a.js"] });
  await use("Bash", { command: "ls" });
  write("a.js", "two");
  expect(contextOf(await use("Bash", { command: "ls" }))).toMatch(/"a.js" has changed.*Look again at "plan"/s);
});

test("a redaction leaves nothing of a rule among the notes", async () => {
  const { ledger, folder } = await session();
  const files = () =>
    readdirSync(join(folder, ".reliance"), { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const notes = () =>
    files()
      .filter(({ name }) => name.startsWith("watchlist"))
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  expect(notes().join()).toContain("git stash");
  await ledger.redact(ledger.items({ kind: "instruction" })[0].id);
  expect(notes()).toEqual([]);
});

test("whatever has happened, the long way has nothing to say of an event that the shortcut passes", async () => {
  const commands = ["ls", "cat a.js", "cat spec.md", "git stash", "make clean", "rm -r vendor", "./ship"];
  const changes = [
    ({ write }, n) => write("a.js", `${n}`),
    ({ write }, n) => write("spec.md", `${n}`),
    ({ write }) => write("vendor/b", ""),
    ({ write }) => write(".reliance/hooks.json", '{"irreversible":["./ship"]}'),
    ({ ledger }, n) =>
      ledger.put({ id: "r", kind: "instruction", authority: "user", text: `Never run \`${commands[n % 7]}\`.` }),
    ({ write }, n) => write("CLAUDE.md", `Never run \`${commands[n % 7]}\`.`),
    ({ prompt }) => prompt("Go by spec.md."),
    settle,
    settle,
  ];
  const steps = fc.array(fc.tuple(fc.nat(2 * changes.length), fc.constantFrom(...commands)), { minLength: 20 });
  const outcomes = new Set();
  const property = fc.asyncProperty(steps, async (run) => {
    const host = await session();
    for (const [n, [change, command]] of run.entries()) {
      await changes[change]?.(host, n);
      const call = host.bash(command);
      for (const event of ["PreToolUse", "PostToolUse"].map((name) => host.event(name, call))) {
        const [hasPassed, effects] = [await takeShortcut(event, {}), host.phases().length];
        const said = await answer(parseEvent(event));
        await host.ledger.sync();
        if (hasPassed) expect([said, host.phases().length]).toEqual([{}, effects]);
        outcomes.add(hasPassed ? "passed" : (decisionOf(said) ?? (contextOf(said) && "told")));
      }
    }
  });
  await fc.assert(property, { seed: 3, numRuns: Number(process.env.HOOK_RUNS ?? 3) });
  expect([...outcomes]).toEqual(expect.arrayContaining(["passed", "ask", "told"]));
});

test("the shortcut's bundle has no schemas, whose loading would be a tenth of its time", () => {
  const bundleOf = (name) => readdirSync(dirname(BIN)).find((file) => file.startsWith(`${name}-`));
  const hasSchemas = (name) => readFileSync(join(dirname(BIN), bundleOf(name)), "latin1").includes("ZodObject");
  expect(["shortcut", "hook"].map(hasSchemas)).toEqual([false, true]);
});

test("the built hook takes the shortcut, and leaves it after a write by another process", () => {
  const { folder, ok } = cli();
  // With this, any hook that opens the ledger fails.
  const env = { RELIANCE_SQLITE: "none" };
  const hook = (hook_event_name, fields, options = {}) =>
    ok(["hook"], { input: JSON.stringify({ session_id: "s", cwd: folder, hook_event_name, ...fields }), ...options });
  const before = (command, options = {}) => hook("PreToolUse", { tool_name: "Bash", tool_input: { command } }, options);
  hook("UserPromptSubmit", { prompt: "rule: Never touch db/.\nrule: Never commit to main." });
  expect([before("ls", { env }), before("rm x", { env }), before("git commit", { env })]).toEqual(["", "", ""]);
  expect(before("rm db/x")).toContain('"ask"');
  ok(["record", "--kind", "instruction", "--text", "Never run `ls`."]);
  expect(before("ls")).toContain('"ask"');
});
