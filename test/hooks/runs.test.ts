import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { coder } from "./coder.js";

/** A repository in which the agent has changed `a.js`. */
async function project() {
  const host = await coder();
  host.write("a.js", "1");
  host.write("pk/b/package.json", "{}");
  host.write(".gitignore", ".reliance");
  host.commit();
  await host.prompt("Go.");
  await host.run("echo 2 > a.js");
  async function fail(command, error = "Exit code 1") {
    const call = host.bash(command);
    await host.send("PreToolUse", call);
    await host.send("PostToolUseFailure", { ...call, error });
  }
  const isComplete = () => host.ledger.complete().then(Boolean, () => false);
  return { ...host, fail, isComplete, pass: (command) => host.run(command, "true"), shell: cli(host.folder) };
}

describe("a run that failed", () => {
  test.each([
    ["npm test", "(cd pk/b && npm test)", false],
    ["npm test", "npm --prefix pk/b test", false],
    ["npm test", "env -C pk/b npm test", false],
    ["npm test", "node --test other.test.js", false],
    ["npm run lint", "npx tsc", false],
    ["npx jest", "npx jest -v", false],
    ["./a/test.sh", "./b/test.sh", false],
    ["npm test --workspaces", "npm test", false],
    ["go test ./...", "go test", false],
    ["cd pk/b && npm test", "npm test", false],
    ["cd pk/b && npm test", "(cd pk/b && ls) && npm test", false],
    ["cd pk/b && npm test", "pushd pk/b && popd && npm test", false],
    ["npm test && (cd pk/b && npm test)", "(cd pk/b && npm test)", false],
    ["npm run lint && npm run typecheck", "npm run typecheck", false],
    ["npm test", "timeout 60 npm run test --silent", true],
    ["npm test", "(cd pk/b && npm test) && npm test", true],
    ["npm test", "sh -c 'cd pk/b' && cd pk && cd - && npm test", true],
    ["cd pk/b && npm test", "(cd pk && cd b && npm test)", true],
    ["pytest -xv tests/test_a.py::test_b -k 'c or d'", "pytest -q", true],
  ])("as `%s` is cleared by `%s`: %s", async (red, green, isCleared) => {
    const { fail, pass, isComplete, stop } = await project();
    await fail(red);
    await pass(green);
    expect(await isComplete()).toBe(isCleared);
    await pass(red);
    expect([await stop(), await isComplete()]).toEqual([undefined, true]);
  });

  test("is known by the folder in which its line began, and not that in which it ended", async () => {
    const { send, bash, folder, pass, stop, isComplete } = await project();
    const call = bash("cd pk/b && npm test");
    await send("PreToolUse", call);
    await send("PostToolUseFailure", { ...call, cwd: join(folder, "pk/b"), error: "Exit code 1" });
    await pass("npm test");
    expect(await stop()).toContain('"cd pk/b && npm test" failed.');
    await pass("(cd pk/b && npm test)");
    expect(await isComplete()).toBe(true);
  });

  test("is dropped with all the others by the one command that the stop prints", async () => {
    const { fail, stop, shell, isComplete } = await project();
    for (const command of ["npm run test:typo", "pytest --typo", "npm run build"]) await fail(command);
    shell.ok([.../`reliance (.*?)`/.exec(await stop())[1].split(" "), "--as", "agent"]);
    expect(await isComplete()).toBe(true);
  });
});

describe("a run that passed", () => {
  test.each([
    ["git stash -q && npm test && git stash pop", false],
    ["git switch -q main && npm test && git -c a.b=c -C . switch -", false],
    ["mv a.js /tmp/a.js && npm test && mv /tmp/a.js a.js", false],
    ["node patch.js && npm test && node unpatch.js", false],
    ["git stash pop && npm test", true],
    ["npm test && npm run build && git add -A && git commit -m 'merge them' && git status", true],
    ["set -o pipefail; npm test 2>&1 | tee out.log", true],
    ["npm test > /tmp/out && echo ok >> NOTES.md", true],
  ])("in `%s` counts: %s", async (line, counts) => {
    const { fail, pass, stop, isComplete } = await project();
    await fail("npm test");
    await pass(line);
    expect(await isComplete()).toBe(counts);
    expect(await stop()).toEqual(counts ? undefined : expect.stringContaining('"npm test" ran before a command'));
    await pass("npm test");
    expect(await isComplete()).toBe(true);
  });

  test("does not count if a later check has changed the code", async () => {
    const { run, isComplete } = await project();
    await run("npm test && npm run lint", "echo 3 > a.js");
    expect(await isComplete()).toBe(false);
  });

  test.each([
    ["a command", () => {}],
    ["an edit", (host) => host.edit("a.js", "3")],
  ])("on stashed files is stale once what %s wrote is back", async (_, change) => {
    const host = await project();
    await change(host);
    await setTimeout(15);
    await host.run("git stash -q && npm test", "git stash -q");
    await setTimeout(15);
    await host.run("git stash pop");
    await expect(host.ledger.complete()).rejects.toThrow('older than the changes to "a.js"');
    expect((await host.ledger.resume()).holdups).toEqual([
      { problem: expect.stringContaining("a.js"), advice: expect.stringContaining("retract") },
    ]);
  });

  test("with its status hidden is named with its remedy, at the stop and by `complete`", async () => {
    const { pass, stop, shell } = await project();
    await pass("npm test | tail -5");
    const said = /"npm test" had its exit status hidden\.\s.*run it again, with no pipe.*retract last-run:/;
    expect([await stop(), await stop()]).toEqual([expect.stringMatching(said), undefined]);
    expect(shell.run(["complete"])).toMatchObject({ status: 1, stderr: expect.stringMatching(said) });
  });
});

test.each([
  ["a.js", "3", /older than the changes to "a\.js".*retract/],
  ["AGENTS.md", Buffer.from([0xff, 0xfe, 0x41, 0]), /rule files may hold rules/],
])(
  "after a change to %s that `complete` refuses over, nothing says that nothing waits",
  async (name, content, said) => {
    const { pass, write, shell } = await project();
    await pass("npm test");
    expect(shell.ok(["resume"])).toContain("Nothing is waiting.");
    write(name, content);
    expect(shell.ok(["status"])).toContain("Nothing on record is waiting. To look outside too: reliance resume");
    expect(shell.ok(["resume"])).toMatch(said);
    expect(shell.ok(["resume"])).not.toContain("Nothing is waiting.");
    expect(shell.run(["complete"]).stderr).toMatch(said);
  },
);

test("a rejected push holds nothing up, and the person is told of it until it is tried again", async () => {
  const { fail, pass, send, shell } = await project();
  const said = '"git push origin feat" did not go through';
  await fail("git push origin feat", "Exit code 1\n ! [rejected] feat -> feat (fetch first)");
  await pass("npm publish");
  expect(await send("Stop")).toEqual({ systemMessage: expect.stringContaining(said) });
  for (const verb of ["status", "resume", "complete"]) expect(shell.ok([verb])).toContain(said);
  await pass("git pull --rebase && git push");
  expect(await send("Stop")).toEqual({});
  expect(shell.ok(["complete"])).not.toContain(said);
});
