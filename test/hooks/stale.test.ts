import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BIN, cli } from "../support/cli.js";
import { contextOf } from "./agent.js";
import { coder } from "./coder.js";

const SPEC = "The discount is 15 percent.\n";

/** The agent has written one file, read the spec, and then written two more. */
async function fromSpec() {
  const host = await coder();
  host.write("spec.md", SPEC);
  host.commit();
  await host.prompt("Implement spec.md.");
  await host.edit("early.js", "early");
  await host.read("spec.md");
  await host.edit("button.css", "button { color: red }");
  await host.edit("discount.js", "export const discount = { percent: 15 };");
  return { ...host, changeSpec: () => host.write("spec.md", SPEC.replace("15", "20")) };
}

describe("when someone else changes a file that the session read", () => {
  const NAMED = /"spec\.md" has changed.*\n.*: "discount\.js", "button\.css"\n/;

  test.each([
    ["prompt", (host) => host.prompt("Go on.")],
    ["command", (host) => host.run("ls")],
    ["read", (host) => host.read("spec.md")],
    ["edit", (host) => host.edit("discount.js", "export const discount = { percent: 15.0 };")],
    ["formatter", (host) => host.run("npm run format", "true")],
  ])("the next %s names it and the files written from it, likeliest first, once", async (_, next) => {
    const host = await fromSpec();
    host.changeSpec();
    expect(contextOf(await next(host))).toMatch(NAMED);
    expect([await host.run("ls"), await host.prompt("And on.")]).toEqual([{}, {}]);
  });

  test("the work is not complete until each file is edited or reviewed, and the stop reminds once", async () => {
    const { ledger, changeSpec, stop, edit, mcp } = await fromSpec();
    changeSpec();
    expect(await stop()).toMatch(NAMED);
    expect(await stop()).toBeUndefined();
    await edit("discount.js", "export const discount = { percent: 20 };");
    await expect(ledger.complete()).rejects.toThrow("button.css");
    expect((await mcp("reviewed", { rule: "spec.md" })).closed).toEqual(["button.css"]);
    await ledger.complete();
  });

  test("a pull of several is one entry, which one call closes", async () => {
    const { ledger, sh, write, read, edit, run, mcp } = await fromSpec();
    write("notes.md", "a");
    await read("notes.md");
    await edit("late.js", "late");
    const told = contextOf(await run("git pull", "echo more | tee -a spec.md notes.md"));
    expect(told.match(/^- .*/gm)).toEqual(['- "spec.md", "notes.md" have changed since being read.']);
    await mcp("reviewed", { rule: /tool with "(.+?)"/.exec(told)[1] });
    await ledger.complete();
    expect(sh("git status --short")).not.toContain(".reliance");
  });

  test("a later session hears of it too, if the user had pointed to that document", async () => {
    const { changeSpec, send } = await fromSpec();
    changeSpec();
    expect(contextOf(await send("SessionStart", { source: "startup", session_id: "s2" }))).toMatch(NAMED);
  });

  test("the changed lines are quoted, if git has the earlier content", async () => {
    const { changeSpec, prompt } = await fromSpec();
    changeSpec();
    expect(contextOf(await prompt("Go on."))).toMatch(/no longer has ".* 15 percent\."\. It now has ".* 20 percent\."/);
  });

  test("but not of a source file, and a compaction brings the list back once", async () => {
    const { write, edit, prompt, send, start } = await fromSpec();
    await edit("late.js", "late");
    write("discount.js", "theirs");
    await prompt("Go on.");
    expect(await send("SessionStart", { source: "startup", session_id: "s2" })).toEqual({});
    expect((await start()).match(/late\.js/g)).toHaveLength(1);
  });

  test("a pull that renames it says that it is gone", async () => {
    const { run } = await fromSpec();
    expect(contextOf(await run("git pull", "git mv spec.md billing.md"))).toMatch(
      /"spec\.md" is gone.*\n.*"discount\.js"/,
    );
  });

  test("a file that a prompt attached with @ was read, and Python's indentation is no layout", async () => {
    const { write, prompt, edit } = await coder();
    write("app.py", "for a in b:\n    save(a)\n    commit()\n");
    await prompt("Use @app.py.");
    await edit("use.py", "use");
    write("app.py", "for a in b:\n    save(\n        a,\n    )\n\n    commit()\n");
    expect(await prompt("Go on.")).toEqual({});
    write("app.py", "for a in b:\n    save(a)\ncommit()\n");
    expect(contextOf(await prompt("Go on."))).toMatch(/"app\.py" has changed.*\n.*"use\.py"/);
  });

  test("undoing the change leaves nothing to do", async () => {
    const { ledger, changeSpec, write, prompt, stop } = await fromSpec();
    changeSpec();
    await prompt("Go on.");
    write("spec.md", SPEC);
    expect(await stop()).toBeUndefined();
    await ledger.complete();
  });

  test.each([
    ["layout alone", (host) => host.write("spec.md", `${SPEC.replace(" is ", "\r\nis ")}\r\n`)],
    ["its own edit", (host) => host.edit("spec.md", "Done.")],
    ["its own script", (host) => host.run("npm run docs", "echo more >> spec.md")],
    [
      "its own script and commit",
      (host) => host.run("make docs && git commit -am a", "echo b >> spec.md && git commit -am a"),
    ],
    ["its linter's fixes", (host) => host.run("npm run lint", "echo '// a' >> discount.js")],
    [
      "its commit's hooks",
      (host) =>
        host.run("git add -A && git commit -m a", "echo '// a' >> discount.js && git add -A && git commit -m a"),
    ],
    [
      "its MCP tool",
      (host) => host.use("mcp__fs__write_file", { path: "spec.md" }, () => host.write("spec.md", "Done.")),
    ],
    ["its own stash", (host) => host.run("git stash -u")],
    ["its own restore", (host) => host.edit("spec.md", "Oops.").then(() => host.run("git restore spec.md"))],
  ])("%s says nothing", async (_, change) => {
    const host = await fromSpec();
    const said = [(await change(host)) ?? {}, await host.prompt("Go on."), await host.send("Stop")];
    expect(said).toEqual([{}, {}, {}]);
    await host.ledger.complete();
  });

  test("nor does a subagent's edit that has yet to report", async () => {
    const { send, call, write, run } = await fromSpec();
    const editing = { ...call("Edit", { file_path: "spec.md" }), agent_id: "a" };
    await send("PreToolUse", editing);
    write("spec.md", "Done.");
    expect([await run("ls"), await send("PostToolUse", editing), await run("ls")]).toEqual([{}, {}, {}]);
  });

  test.each(["npm test", "./scripts/test.sh", "npm run build"])(
    "but a change to a spec during `%s` is someone else's",
    async (check) => {
      const { run } = await fromSpec();
      expect(contextOf(await run(check, "echo more >> spec.md"))).toMatch(NAMED);
    },
  );
});

describe("with no hook since a change", () => {
  test.each([
    ["complete", /discount\.js/, 1],
    ["complete", /discount\.js/, 1, "tool"],
    ["recheck", /Changed outside.*seen:.*spec\.md/s, 0],
    ["resume", /Changed outside.*seen:.*spec\.md/s, 0],
    ["summary", /Since a change to `spec\.md`.*discount\.js/s, 0],
  ])("`%s` finds that a file which was read has changed", async (verb, said, exitCode, authority = "user") => {
    const { folder, changeSpec } = await fromSpec();
    changeSpec();
    const { status, stdout, stderr } = cli(folder).run([verb, "--as", authority]);
    expect([status, stdout + stderr]).toEqual([exitCode, expect.stringMatching(said)]);
  });

  test("so does the library's, from any folder, and in a linked worktree too", async () => {
    const { ledger, changeSpec, folder, git, write, send, call } = await fromSpec();
    changeSpec();
    await expect(ledger.complete()).rejects.toThrow("discount.js");
    await ledger.reviewed();
    git("worktree", "add", "side");
    const there = { cwd: join(folder, "side"), session_id: "s2" };
    await send("PostToolUse", { ...call("Read", { file_path: "spec.md" }), ...there });
    write("side/tax.js", "15");
    await send("PostToolUse", { ...call("Write", { file_path: "tax.js" }), ...there });
    await ledger.complete();
    write("side/spec.md", "No discount.");
    expect((await ledger.resume()).repair.review).toEqual(["written:@side/tax.js"]);
  });

  test("so does the model's `complete`, until the files are reviewed", async () => {
    const { mcp, changeSpec } = await fromSpec();
    changeSpec();
    await expect(mcp("complete")).rejects.toThrow("discount.js");
    await mcp("reviewed", { rule: "spec.md" });
    expect((await mcp("complete")).complete).toBe(true);
  });

  test.each([
    ["not committed", "true", 1],
    ["committed", "git add -A && git commit -qm Done", 0],
  ])("an earlier session's reads count while its work is %s", async (_, then, exitCode) => {
    const { folder, write, commit, prompt, read, edit, send, call, sh } = await coder();
    write("rates.json", "1");
    write(".gitignore", ".reliance");
    commit();
    await prompt("Go.");
    await read("rates.json");
    await edit("a.js", "1");
    sh(then);
    await prompt("Another thing.", { session_id: "s2" });
    write("b.js", "2");
    await send("PostToolUse", { ...call("Write", { file_path: "b.js" }), session_id: "s2" });
    write("rates.json", "2");
    expect(cli(folder).run(["complete"]).status).toBe(exitCode);
  });

  test.each([
    ["the person", (host, text) => host.write("AGENTS.md", text), /a\.js/],
    ["a command", (host, text) => host.run("node tidy.js", `echo '${text}' > AGENTS.md`), /reliance approve/],
  ])("`complete` refuses after %s has reworded a rule", async (_, change, said) => {
    const host = await coder();
    host.write("AGENTS.md", "Names must be lower_case.");
    await host.prompt("Go.");
    await host.edit("a.js", "1");
    expect(cli(host.folder).ok(["complete"])).toContain("No criterion is set");
    await change(host, "Names must be camelCase.");
    await expect(host.ledger.complete()).rejects.toThrow(said);
  });
});

describe("with no criterion", () => {
  test.each([
    ["npm test", "Exit code 1", false],
    ["npm run build", "Exit code 2", false],
    ["npm test | tail", undefined, false],
    ["npm test && grep x a.js", "Exit code 1", false],
    ["npm run lint | tail", undefined, true],
    ["cd app && npm test", undefined, true],
  ])("after `%s` with the error %s, the work is complete: %s", async (command, error, isComplete) => {
    const { ledger, send, bash, run } = await coder();
    await send(error ? "PostToolUseFailure" : "PostToolUse", {
      ...bash(command),
      error,
      tool_response: { stdout: "" },
    });
    expect(ledger.status().blockers.length === 0).toBe(isComplete);
    await run("npm run build && npm test", "true");
    await ledger.complete();
  });

  test("a run of one file does not clear the failure of the whole suite, and a run of the suite clears both", async () => {
    const { ledger, send, bash, run } = await coder();
    const fail = (command) => send("PostToolUseFailure", { ...bash(command), error: "Exit code 1" });
    await fail("npm test");
    await fail("npm test -- a.test.js");
    await run("npm test -- a.test.js", "true");
    expect(ledger.status().failed.map(({ error }) => error)).toEqual(['"npm test" failed.']);
    await fail("npm test -- b.test.js");
    await run("npm test", "true");
    await ledger.complete();
  });

  test("a failed run holds up every interface, in later sessions too, until it passes or is retracted", async () => {
    const { ledger, folder, send, bash, mcp, run, prompt } = await coder();
    const fail = () => send("PostToolUseFailure", { ...bash("npm run lint"), error: "Exit code 1" });
    await fail();
    await run("npm run lint | tail", "true");
    await prompt("Another thing.", { session_id: "s2" });
    await expect(ledger.complete()).rejects.toThrow("last-run:lint");
    await expect(mcp("complete")).rejects.toThrow("last-run:lint");
    await ledger.retract(/"(last-run:.*?)"/.exec(cli(folder).run(["complete"]).stderr)[1]);
    await ledger.complete();
    await fail();
    await expect(ledger.complete()).rejects.toThrow("last-run:lint");
  });
});

describe("with no criterion, after a test run that passed", () => {
  const STALE = /last test run \("npm test"\) is older than the changes to "a\.js"\..*run the tests again.*retract/s;

  async function tested({ hasGit = true } = {}) {
    const host = await coder();
    if (hasGit) host.commit();
    await host.prompt("Go.");
    await host.edit("a.js", "1");
    await host.run("npm test", "true");
    await setTimeout(15);
    return host;
  }

  test("an edit holds up every interface, also after the stop, until the tests run again", async () => {
    const { ledger, folder, edit, stop, mcp, run } = await tested();
    await ledger.complete();
    await edit("a.js", "2");
    await stop();
    await expect(ledger.complete()).rejects.toThrow(STALE);
    await expect(mcp("complete")).rejects.toThrow(STALE);
    expect(cli(folder).run(["complete"])).toMatchObject({ status: 1, stderr: expect.stringMatching(STALE) });
    await run("npm test", "true");
    await ledger.complete();
    expect(ledger.count({ prefix: "last-run:", status: "valid" })).toBe(0);
  });

  test.each(["user", "agent"])("the %s clears it by the command as printed, until the next run", async (authority) => {
    const { ledger, folder, edit, run } = await tested();
    const shell = cli(folder);
    await edit("a.js", "2");
    const [, args] = /`reliance (.*?)`/.exec(shell.run(["complete", "--as", authority]).stderr);
    shell.ok([...args.split(" "), "--as", authority]);
    await edit("a.js", "3");
    await ledger.complete();
    await run("npm test", "true");
    await edit("a.js", "4");
    await expect(ledger.complete()).rejects.toThrow(STALE);
  });

  test("someone else's change counts with no hook since, but no document, layout, commit or undone change", async () => {
    const { ledger, write, sh } = await tested();
    write("a.js", "2");
    await expect(ledger.complete()).rejects.toThrow(STALE);
    write("a.js", " 1\n");
    write("README.md", "More.");
    sh("git add -A && git commit -qm Done");
    await ledger.complete();
  });

  test("a later session's edit counts, even without git, and its run clears that", async () => {
    const { ledger, write, send, call, bash } = await tested({ hasGit: false });
    write("b.js", "2");
    await send("PostToolUse", { ...call("Write", { file_path: "b.js" }), session_id: "s2" });
    await expect(ledger.complete()).rejects.toThrow('changes to "b.js"');
    await send("PostToolUse", { ...bash("npm test"), tool_response: { stdout: "" }, session_id: "s2" });
    await ledger.complete();
  });

  test("a run in another worktree clears nothing, and one in a removed worktree is forgotten", async () => {
    const { ledger, folder, git, write, edit, send, call, bash, run, start } = await tested();
    git("worktree", "add", "side");
    const there = { cwd: join(folder, "side"), tool_response: { stdout: "" } };
    await edit("a.js", "2");
    await send("PostToolUse", { ...bash("npm test"), ...there });
    await expect(ledger.complete()).rejects.toThrow(/changes to "a\.js"/);
    write("side/b.js", "2");
    await send("PostToolUse", { ...call("Write", { file_path: "b.js" }), ...there });
    await setTimeout(15);
    await run("npm test", "true");
    await expect(ledger.complete()).rejects.toThrow(/"b\.js".*again in ".*side"/s);
    git("worktree", "remove", "--force", "side");
    await start();
    expect(Object.keys(ledger.bookmarks("checks:"))).toHaveLength(1);
  });

  test("a rewind of the ledger alone does not clear it", async () => {
    const { ledger, write } = await tested();
    const { seq } = ledger;
    write("a.js", "2");
    await expect(ledger.complete()).rejects.toThrow(STALE);
    await ledger.rewind(seq);
    await expect(ledger.complete()).rejects.toThrow(STALE);
  });

  test("a ledger that git does not ignore is no change", async () => {
    const host = await coder();
    const [db, shell] = [join(host.folder, "own.db"), cli(host.folder)];
    const hook = (event) => shell.ok(["hook", "--db", db], { input: JSON.stringify({ cwd: host.folder, ...event }) });
    host.commit();
    hook({ hook_event_name: "UserPromptSubmit", prompt: "Go." });
    hook({ hook_event_name: "PostToolUse", ...host.bash("npm test"), tool_response: { stdout: "" } });
    hook({ hook_event_name: "UserPromptSubmit", prompt: "Thanks." });
    shell.ok(["complete", "--db", db]);
  });
});

describe("a stop after changes that no test run has seen", () => {
  test.each([
    ["npm test", "echo 2 > a.js", true],
    ["uv run pytest -q | tail", "rm a.js", true],
    ["./gradlew test", "git mv a.js b.js", true],
    ["pnpm -C app test:unit", "echo 2 > a.js && git commit -qam Two", true],
    ["npm test", "echo 2 > README.md", false],
    ["npm test", "git commit -q --allow-empty -m Two", false],
    ["npm run lint", "echo 2 > a.js", false],
    ["npm install test-utils", "echo 2 > a.js", false],
  ])("after `%s` and then `%s` is told so: %s", async (check, change, isTold) => {
    const { write, commit, prompt, run, stop } = await coder();
    write("a.js", "1");
    commit();
    await prompt("Go.");
    await run(check, "true");
    await run(change);
    expect(/last test run .* "[ab]\.js"/.test(await stop())).toBe(isTold);
    expect(await stop()).toBeUndefined();
  });

  test.each([
    ["a file that it wrote", "a.js", "2", true],
    ["a file that it never saw", "b.js", "2", true],
    ["only layout", "a.js", " 1\n", false],
    ["a document", "README.md", "2", false],
  ])("after someone else has changed %s", async (_, name, content, isTold) => {
    const { commit, prompt, run, edit, write, stop } = await coder();
    commit();
    await prompt("Go.");
    await edit("a.js", "1");
    write("before.js", "The run has seen this.");
    await run("npm test", "true");
    await setTimeout(15);
    write(name, content);
    expect((await stop())?.match(/changes to (.*)\./)[1]).toBe(isTold ? `"${name}"` : undefined);
  });

  test.each([
    ["npm test", true],
    ["npm test && grep x a.js", false],
  ])("is told once that the tests failed, if the failure of `%s` shows that: %s", async (command, isTold) => {
    const { prompt, send, bash, stop } = await coder();
    await prompt("Go.");
    await send("PostToolUseFailure", { ...bash(command), error: "Exit code 1" });
    expect([/"npm test" failed/.test(await stop()), await stop()]).toEqual([isTold, undefined]);
  });

  test("a criterion that is answered as the stop says is unmet again after an edit, and can be met again", async () => {
    const { ledger, commit, prompt, run, edit, stop, sh, folder } = await coder();
    commit();
    await prompt("Go.");
    await ledger.record({ id: "green", kind: "criterion", text: "The tests pass." });
    for (const content of ["1", "2"]) {
      await edit("a.js", content);
      expect(cli(folder).run(["complete"]).status).toBe(1);
      await run("npm test", "true");
      for (const [, args] of (await stop()).matchAll(/`reliance (.*?)`/g)) sh(`RELIANCE_AS=agent node ${BIN} ${args}`);
      expect(cli(folder).ok(["complete"])).toContain("every criterion is met");
    }
  });

  test("is told of a pull that brought code", async () => {
    const { commit, prompt, run, sh, stop } = await coder();
    commit();
    sh("git checkout -q -b theirs && echo x > a.js && git add -A && git commit -qm Theirs && git checkout -q main");
    await prompt("Go.");
    await run("npm test", "true");
    await run("git merge theirs");
    expect(await stop()).toMatch(/last test run .* "a\.js"/);
  });

  test("goes by the order within a line, by content, and by each new run", async () => {
    const { commit, prompt, run, edit, stop, start } = await coder();
    commit();
    await prompt("Go.");
    await run("echo 1 > a.js && npm test && ls", "echo 1 > a.js");
    await edit("a.js", "2");
    await edit("a.js", "1");
    expect(await stop()).toBeUndefined();
    await run("npm test && npm run build; echo 3 > a.js", "echo 3 > a.js");
    expect(await start()).toContain('The last build run ("npm run build")');
    expect(await stop()).toMatch(/test run \("npm test"\).*\n.*build run/);
  });
});

test("files that a generator wrote are all listed, committed or not, and a pull's are not", async () => {
  const { ledger, commit, prompt, run, sh } = await coder();
  commit();
  sh(
    "export GIT_COMMITTER_DATE=2020-01-01T00:00; git checkout -q -b theirs && echo x > pulled.ts && git add -A && git commit -qm Theirs && git checkout -q main",
  );
  await prompt("rule api: The API must use snake_case.");
  await run(
    "git merge theirs && node gen.js && git commit",
    "git merge theirs && echo x > client.ts && git add -A && git commit -m a",
  );
  await run("node gen.js --all", "mkdir gen && for n in $(seq 1200); do echo $n > gen/$n.ts; done");
  const told = contextOf(await prompt("rule api: The API must use camelCase."));
  expect(told).toMatch(/… and \d+ more.*`reliance summary` lists them all/s);
  const listed = ["pulled.ts", "client.ts"].map((name) => ledger.get(`written:${name}`) !== undefined);
  expect([listed, ledger.count({ prefix: "written:gen/" })]).toEqual([[false, true], 1200]);
});

test("only a file that holds the lost words is said to have relied on them", async () => {
  const { prompt, edit } = await coder();
  await prompt("Build the invoice page.\nrule money: Prices are computed with moneylib.");
  await edit("button.css", "button { color: red }");
  await edit("prices.md", "How prices are computed.");
  await edit("total.js", 'import money from "moneylib";');
  const told = contextOf(await prompt("rule money: Prices are computed with centslib."));
  expect(told).toContain('Relied on it: "total.js"\n  Also written under it: "prices.md", "button.css"');
});

test.each([
  "Names must be `lower_case`.",
  "**Names** must be _lower_case_",
  "Names must be\n  [lower_case](docs/names.md).",
])("a change of markup alone, to %j, lists nothing", async (rule) => {
  const { ledger, write, prompt, edit, stop } = await coder();
  write("AGENTS.md", "- Names must be lower_case.\n");
  await prompt("Go.\nrule tabs: Indent with tabs.");
  await edit("a.css", "names");
  write("AGENTS.md", `1. ${rule}\n`);
  expect(contextOf(await prompt("rule tabs: Indent with `tabs`."))).not.toMatch(/a\.css|Names/);
  expect(await stop()).toBeUndefined();
  await ledger.complete();
});

test("a push is a repeat by what it sends where, however it is spelt", async () => {
  const { commit, prompt, run, sh, asks, bash, send } = await coder();
  commit();
  sh("for name in origin other; do git init -q --bare .git/$name && git remote add $name .git/$name; done");
  await prompt("Go.");
  await run("git push -u origin main");
  const same = ["git push origin HEAD", "git push", "git push origin HEAD:refs/heads/main", "git -C . push origin @"];
  for (const command of same) expect([command, await asks(command)]).toEqual([command, "ask"]);
  for (const command of ["git push other HEAD", "git push origin HEAD:dev"]) {
    const call = bash(command);
    expect(await send("PreToolUse", call)).toEqual({});
    await send("PostToolUse", { ...call, tool_response: { stdout: "", stderr: "" } });
  }
  sh("git commit -q --allow-empty -m Two");
  expect(await asks("git push origin HEAD")).toBeUndefined();
});
