import { fork } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { opened, scratch } from "../support/given.js";

/** A ledger's file, a loopback service that counts what it does, and a way to start workers on both. */
async function stage({ honoursKey = false, whileDoing = () => {} } = {}) {
  const done = [];
  const fences = new Map();
  async function handle(path, request) {
    const earlier = done.find(({ key }) => key === request.key);
    if (path === "/ask") {
      fences.set(request.key, request.fence);
      return { done: earlier !== undefined, result: earlier?.receipt };
    }
    if (honoursKey && earlier) return earlier.receipt;
    if (request.fence < fences.get(request.key)) return "fenced out";
    const receipt = done.length + 1;
    done.push({ ...request, receipt });
    await whileDoing();
    return receipt;
  }
  const server = createServer(async (request, response) => {
    response.end(JSON.stringify(await handle(request.url, await json(request))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const file = join(scratch(), "ledger.db");
  const ledger = await opened(file);

  async function prepare(job, options) {
    const child = fork(join(import.meta.dirname, "worker.mjs"), [job, file, JSON.stringify({ url, ...options })], {
      execArgv: [],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    await once(child, "message");
    const reported = new Promise((resolve) => child.once("message", resolve));
    const outcome = once(child, "close").then(([code, signal]) => (code === 0 ? reported : (signal ?? code)));
    return { child, outcome, go: () => child.send("go") && outcome };
  }
  async function race(count, job, options) {
    const workers = await Promise.all(Array.from({ length: count }, () => prepare(job, options)));
    const outcomes = await Promise.all(workers.map(({ go }) => go()));
    await ledger.sync();
    return outcomes;
  }
  return { ledger, done, prepare, race };
}

const thrice = (outcome) => [outcome, outcome, outcome];

describe("an effect whose process is killed, and three resumers racing", () => {
  test.each(["before invoice", "after invoice", "after the record"])("%s: asked, it happens once", async (dieAt) => {
    const { ledger, done, race } = await stage();
    expect(await race(1, "effect", { dieAt })).toEqual(["SIGKILL"]);
    expect((await ledger.resume()).inDoubt).toEqual(dieAt === "after the record" ? [] : ["invoice"]);
    expect(await race(3, "effect", { canAsk: true, leaseMs: 5000 })).toEqual(thrice({ result: 1 }));
    expect(done).toHaveLength(1);
    expect(ledger.get("invoice")).toMatchObject({ phase: "done", result: 1 });
  });

  test.each([
    ["before invoice", 0],
    ["after invoice", 1],
  ])("%s: with no way to ask, nobody sends it again", async (dieAt, times) => {
    const { ledger, done, race } = await stage();
    await race(1, "effect", { dieAt });
    expect(await race(3, "effect")).toEqual(thrice({ code: "in-doubt" }));
    expect(done).toHaveLength(times);
    expect(ledger.get("invoice").phase).toBe("in-doubt");
  });

  test("after it: an idempotent one is sent again under the same key", async () => {
    const { done, race } = await stage({ honoursKey: true });
    await race(1, "effect", { dieAt: "after invoice" });
    expect(await race(3, "effect", { idempotent: true })).toEqual(thrice({ result: 1 }));
    expect(done).toHaveLength(1);
  });
});

test("an effect and a step that are slower than their leases each run once, while two others wait", async () => {
  const runsOnce = async (job) => {
    const { done, race } = await stage({ whileDoing: () => sleep(4000) });
    expect(await race(3, job, { leaseMs: 1500, idempotent: true }), job).toEqual(thrice({ result: 1 }));
    expect(done, job).toHaveLength(1);
  };
  await Promise.all(["effect", "step"].map(runsOnce));
});

test("a frozen worker is overtaken, and wakes to the same result", async () => {
  const { done, prepare, race } = await stage({ whileDoing: () => frozen.child.kill("SIGSTOP") });
  const frozen = await prepare("effect", { leaseMs: 3000 });
  frozen.go();
  await vi.waitUntil(() => done.length === 1, { timeout: 60_000 });
  expect(await race(1, "effect", { canAsk: true })).toEqual([{ result: 1 }]);
  frozen.child.kill("SIGCONT");
  expect(await frozen.outcome).toEqual({ result: 1 });
  expect(done).toHaveLength(1);
});

test("a step whose process is killed is run by one of three resumers", async () => {
  const { done, race } = await stage();
  expect(await race(1, "step", { dieAt: "before invoice" })).toEqual(["SIGKILL"]);
  expect(await race(3, "step", { leaseMs: 10_000 })).toEqual(thrice({ result: 1 }));
  expect(done).toHaveLength(1);
});

test("an unwinding that is killed goes on in order, and undoes nothing twice", async () => {
  const { ledger, done, race } = await stage();
  for (const id of ["trip:flight", "trip:hotel", "trip:car"]) await ledger.effect({ id, run: () => id });
  expect(await race(1, "unwind", { dieAt: "after undo trip:hotel" })).toEqual(["SIGKILL"]);
  const result = { compensated: ["trip:car", "trip:hotel", "trip:flight"], irreversible: [] };
  expect(await race(3, "unwind", { canAsk: true, leaseMs: 5000 })).toEqual(thrice({ result }));
  expect(done.map(({ what }) => what)).toEqual(["undo trip:car", "undo trip:hotel", "undo trip:flight"]);
});

test("a worker that dies with a claim does not wedge the item", async () => {
  const { ledger, race } = await stage();
  await ledger.record({ id: "task", kind: "artifact", text: "Open." });
  expect(await race(1, "claim", { dieAt: "holding" })).toEqual(["SIGKILL"]);
  await sleep(300);
  const outcomes = await race(3, "claim", { leaseMs: 600_000 });
  expect(outcomes.map(({ code }) => code).sort()).toEqual(["lease", "lease", undefined]);
});

test("four processes never overspend one cap", async () => {
  const { ledger, done, race } = await stage();
  await ledger.budget("usd", 6);
  expect(await race(4, "spend")).toEqual(Array(4).fill({ code: "budget" }));
  expect(done).toHaveLength(60);
  expect(ledger.status().budgets).toEqual([{ name: "usd", limit: 6, spent: 6, left: 0 }]);
});
