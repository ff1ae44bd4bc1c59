import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { ledgers } from "../../src/index.js";
import { opened, scratch, statuses } from "../support/given.js";

async function scene(keepsTasks = false) {
  const cwd = scratch();
  writeFileSync(join(cwd, "log"), "");
  const log = () => readFileSync(join(cwd, "log"), "utf8").trim().split("\n");
  function start(settings) {
    const args = [resolve("test/a2a/party.mjs"), JSON.stringify({ keepsTasks, ...settings })];
    const child = spawn(process.execPath, args, { cwd, env: {}, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(child, "exit");
    const kill = async () => void (child.kill("SIGKILL") && (await exited));
    onTestFinished(kill);
    return { kill, line: once(createInterface(child.stdout), "line").then(([line]) => line) };
  }
  const person = await opened(join(cwd, "sender.db"));
  await person.record({ id: "residency", kind: "instruction", text: "the EU" });
  await person.budget("usd", 20);
  const delegate = start({ role: "delegate" });
  const url = await delegate.line;
  const sender = start({ role: "sender", url });
  const waits = (times) =>
    vi.waitUntil(() => log().filter((line) => line === "waiting").length >= times, { timeout: 60_000 });
  await waits(1);

  /** Corrects the rule while one end is dead, and checks that only the choice was made again. */
  async function correctAndFinish(restart) {
    await person.revise("residency", { text: "Germany" });
    const { line } = await restart();
    await vi.waitUntil(() => log().includes("choice Germany"), { timeout: 60_000 });
    writeFileSync(join(cwd, "go"), "");
    expect(JSON.parse(await line)).toEqual({ state: "completed", text: "A, in Germany", status: "valid" });
    expect(log().filter((each) => each !== "waiting")).toEqual([
      "survey",
      "enquiry",
      "choice the EU",
      "choice Germany",
    ]);
    expect(await ledgers(join(cwd, "tasks.db"))).toHaveLength(1);
    expect((await person.complete()).budgets).toMatchObject([{ spent: 5 }]);
    expect(statuses(person)).toMatchObject({ research: "valid", "research/choice": "valid" });
    expect(person.get("research/enquiry")).toMatchObject({ phase: "done", stale: false });
  }
  return { start, url, delegate, sender, correctAndFinish };
}

test.each([
  ["forgets", false],
  ["keeps", true],
])("a delegate that is killed, and %s its tasks, goes on in the same ledger", async (_, keepsTasks) => {
  const { start, url, delegate, sender, correctAndFinish } = await scene(keepsTasks);
  await delegate.kill();
  await correctAndFinish(async () => {
    await start({ role: "delegate", port: Number(new URL(url).port) }).line;
    return sender;
  });
});

test("a sender that is killed finds its task again, and tells it what changed meanwhile", async () => {
  const { start, url, sender, correctAndFinish } = await scene();
  await sender.kill();
  await correctAndFinish(() => start({ role: "sender", url }));
});
