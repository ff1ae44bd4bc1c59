import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { LAUNCH, shellWith, words } from "./shell.js";

const refusal = (code) => ({ status: 1, stderr: expect.stringMatching(new RegExp(`^${code}: `, "m")) });

/** `run` around a script that leaves a mark each time it starts. */
function sender(shell) {
  const path = join(shell.folder, "sent");
  const args = (flags, script = "") => [...flags, "--", "sh", "-c", `echo $RELIANCE_KEY >> sent; ${script}`];
  return {
    args: (flags, script) => args(words(`run --id send ${flags}`.trim()), script),
    send: (flags, script?, more = []) => shell.run(args(words(`run --id send ${flags}`.trim(), ...more), script)),
    marks: () => (existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : []),
  };
}

test("run does a command once, and prints its output again after that", async () => {
  const shell = await shellWith(LAUNCH);
  const { send, marks } = sender(shell);
  expect(send("--relies-on rollout", "echo receipt")).toEqual({ status: 0, stdout: "receipt\n", stderr: "" });
  expect(send("--relies-on rollout", "echo receipt")).toMatchObject({ status: 0, stdout: "receipt\n" });
  expect(send("--relies-on rollout", "echo other")).toMatchObject({ ...refusal("conflict"), stdout: "" });
  expect(JSON.parse(send("--json", "echo receipt").stdout)).toEqual({ exitCode: 0, stdout: "receipt\n" });
  expect(marks()).toHaveLength(1);
  expect((await shell.ledger.retract("region")).effects).toEqual(["send"]);
});

test("what follows -- is the command's own, with no shell between", async () => {
  const shell = await shellWith();
  expect(shell.ok(words("run --id say -- echo --json --db $HOME"))).toBe("--json --db $HOME\n");
});

test("run refuses on reopened support, on what changed since --seen, and over budget", async () => {
  const shell = await shellWith(LAUNCH);
  const { send, marks } = sender(shell);
  await shell.ledger.revise("region", { text: "US too." });
  await shell.ledger.budget("usd", 1);
  expect(send("--relies-on rollout")).toMatchObject(refusal("unsupported"));
  expect(send("--relies-on region --seen 1")).toMatchObject(refusal("unsupported"));
  expect(send("--cost usd=1.5")).toMatchObject(refusal("budget"));
  expect(marks()).toEqual([]);
});

test("a command that fails may have happened, and runs again only once someone knows that it did not", async () => {
  const shell = await shellWith();
  const { send, marks } = sender(shell);
  expect(send("", "exit 3")).toMatchObject({ status: 3, stderr: expect.stringContaining("reliance settle send") });
  expect(send("")).toMatchObject(refusal("in-doubt"));
  expect(send("--reconcile", "", ["exit 2"])).toMatchObject(refusal("in-doubt"));
  expect(marks()).toHaveLength(1);

  expect(send("--reconcile", "exit 3", ["exit 1"]).status).toBe(3);
  expect(send("--reconcile", "exit 3", ["echo found"])).toMatchObject({ status: 0, stdout: "found\n" });
  const [first, ...rest] = marks();
  expect(rest).toEqual([first]);
});

test("a command that cannot start, or exits with a code in --failed-on, did not happen", async () => {
  const shell = await shellWith();
  const { send } = sender(shell);
  expect(shell.run(words("run --id send -- ./absent"))).toMatchObject({
    status: 127,
    stderr: expect.stringMatching(/^failed/),
  });
  expect(shell.run(words(`run --id send -- ${shell.db}/not-a-folder`)).status).toBe(127);
  expect(send("--failed-on 7", "exit 7").status).toBe(7);
  expect((await shell.now()).get("send").phase).toBe("failed");
  expect(send("").status).toBe(0);
});

test.each(["SIGKILL", "SIGTERM"])("after %s in mid-command, it is in doubt and is not done twice", async (signal) => {
  const shell = await shellWith();
  const { args, send, marks } = sender(shell);
  const child = shell.start(args("--lease-ms 1500", "echo begun; exec cat"));
  await once(child.stdout, "data");
  child.kill(signal);
  await once(child, "exit");
  child.stdin.destroy();
  expect(send("")).toMatchObject(refusal("in-doubt"));
  expect(marks()).toHaveLength(1);
  expect(shell.json(["resume"]).inDoubt).toEqual(["send"]);
});

test("resume reads like a shift handover, and complete refuses until nothing is left", async () => {
  const shell = await shellWith({ done: { kind: "criterion", text: "The tests pass." } });
  const { ledger } = shell;
  shell.file("app.js", "one");
  await ledger.apply([
    { op: "record", id: "code", kind: "observation", probe: { type: "file", path: "app.js" } },
    { op: "record", id: "tests", kind: "artifact", text: "12 passed.", reliesOn: ["code"], answers: "done" },
    { op: "record", id: "mail", kind: "effect", text: "Mail the team.", phase: "in-doubt" },
    { op: "budget", name: "usd", limit: 20 },
    { op: "spend", name: "usd", amount: 7.5 },
  ]);
  shell.file("app.js", "two");
  expect(shell.ok(["resume"])).toBe(`4 items at seq 3: 2 valid, 1 uncertain, 1 reopened.

Changed outside (1)
  code  now v2  file app.js

May have happened (1)
  mail  in-doubt  Mail the team.

Reopened, in the order to take them (1)
  tests  ready  12 passed.

Criteria not met (1)
  done  The tests pass.

Left to spend (1)
  usd  12.5 left of 20

Next
  Find out whether mail happened, then: reliance settle mail done (or failed)
  Look at tests again, then revise, reaffirm or retract it: reliance why tests
  Record what answers done, with --answers done
`);
  expect(shell.run(["complete"])).toMatchObject(refusal("incomplete"));
  shell.ok(words("settle mail done"));
  shell.file("app.js", "one");
  expect(shell.json(words("recheck code")).restored).toEqual(["tests"]);
  expect(shell.ok(["complete"])).toMatch(/^Complete/);
});

test("intend hands out a key and a fence, and settle takes the result", async () => {
  const shell = await shellWith(LAUNCH);
  const { key, fence } = shell.json(words('intend mail --relies-on rollout --input {"to":"all"}'));
  expect([key.length, fence]).toEqual([36, 1]);
  expect(shell.run(words("intend --id mail"))).toMatchObject(refusal("in-doubt"));
  shell.ok(words("settle mail --phase done --fence 1 --result 42"));
  expect((await shell.now()).get("mail")).toMatchObject({ phase: "done", input: { to: "all" }, result: 42 });
});

test("budgets and claims hold across processes", async () => {
  const shell = await shellWith(LAUNCH);
  shell.ok(words("budget usd 1"));
  expect(shell.ok(words("spend usd 0.75"))).toMatch(/^usd: 0.25 left of 1\./);
  expect(shell.run(words("spend usd 0.75"))).toMatchObject(refusal("budget"));

  const { fence } = shell.json(words("claim rollout --lease-ms 600000"));
  expect(shell.run(words("claim rollout"))).toMatchObject(refusal("lease"));
  shell.ok(words(`release rollout --fence ${fence}`));
  expect(shell.run(words(`retract rollout --fence ${fence}`))).toMatchObject(refusal("lease"));
});

test("standard input is for the command, not for the question about it", async () => {
  const shell = await shellWith({ send: { kind: "effect", phase: "in-doubt" } });
  const args = ["run", "--id", "send", "--reconcile", "cat; exit 1", "--", "cat"];
  expect(shell.ok(args, { input: "the letter" })).toBe("the letter");
});

test("run says what went wrong with a missing --, a quoted command, a reused id and a broken --reconcile", async () => {
  const shell = await shellWith(LAUNCH);
  const { send } = sender(shell);
  expect(shell.run(words("run --id say --relies-on rollout echo hi")).stderr).toContain("Put -- before the command");
  expect(shell.run(words("run --id say --", "echo hi")).stderr).toContain("put sh -c before it");
  expect(shell.run(words("run --id say -- echo hi")).stderr).toBe("");
  expect(shell.run(words("run --id say -- echo hi")).stderr).not.toContain("another command");
  expect(shell.run(words("run --id say -- echo bye")).stderr).toContain("was done with another input");
  send("", "exit 3");
  expect(send("--reconcile", "exit 3", ["exit 127"]).stderr).toContain("--reconcile exited with 127");
});
