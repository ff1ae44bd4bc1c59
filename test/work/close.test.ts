import { expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { onDurableStores } from "../stores/places.js";
import { opened } from "../support/given.js";
import { paused, refusal, throwing } from "./support.js";

const CLOSED = { status: "rejected", reason: refusal("storage", "closed") };

onDurableStores((fresh) => {
  /** A ledger, and a way to see what it left behind. */
  async function scene() {
    const location = await fresh();
    return { ledger: await opened(location), reopened: () => opened(location) };
  }

  test.each([0, 1, 5])("what has not run %i ms after it was asked for is neither in doubt nor charged", async (ms) => {
    const [{ ledger, reopened }, run] = [await scene(), vi.fn(() => 1)];
    const calls = Array.from({ length: 40 }, (_, at) =>
      at % 2
        ? ledger.effect({ id: `${at}`, cost: { usd: 1 }, run })
        : ledger.derive(`${at}`, run, { cost: { usd: 1 } }),
    );
    const outcomes = Promise.allSettled(calls);
    if (ms > 0) await new Promise((resolve) => setTimeout(resolve, ms));
    await ledger.close();
    const refused = (await outcomes).filter(({ status }) => status === "rejected");
    const ran = run.mock.calls.length;
    expect(refused).toEqual(Array(40 - ran).fill(CLOSED));
    const after = await reopened();
    const { inDoubt, failed, budgets } = after.status();
    expect([inDoubt, failed, budgets[0]?.spent ?? 0, after.items().length]).toEqual([[], [], ran, ran]);
  });

  test("it waits for a step and an effect in flight, which may still write, and turns the rest away", async () => {
    const [{ ledger, reopened }, step, effect, never] = [await scene(), paused(), paused(), vi.fn()];
    const calls = [ledger.derive("step", step.run), ledger.effect({ id: "pay", run: effect.run })];
    const [{ signal }] = await Promise.all([effect.started, step.started]);
    const waiting = ledger.effect({ id: "pay", run: never });
    const closing = ledger.close();
    const late = [waiting, ledger.effect({ id: "late", run: never }), ledger.derive("later", never)];
    expect(await Promise.allSettled(late)).toEqual([CLOSED, CLOSED, CLOSED]);
    await ledger.record({ id: "note", kind: "observation", text: "Seen." });
    step.resolve("thought");
    effect.resolve("receipt");
    await Promise.all([closing, ...calls]);
    const after = await reopened();
    expect([after.get("step").data, after.get("pay").result, signal.aborted]).toEqual(["thought", "receipt", false]);
    expect(never).not.toHaveBeenCalled();
  });

  test("after a lease's length it aborts, keeps an answer given at once, and goes on without the others", async () => {
    const [{ ledger, reopened }, heeds, hangs] = [await scene(), paused(), paused()];
    const calls = Promise.allSettled([
      ledger.effect({ id: "heeds", leaseMs: 100, run: heeds.run }),
      ledger.effect({ id: "hangs", leaseMs: 100, run: hangs.run }),
    ]);
    const [{ signal }] = await Promise.all([heeds.started, hangs.started]);
    signal.addEventListener("abort", () => heeds.reject(new NotPerformed("Aborted.")));
    await ledger.close();
    hangs.resolve("receipt");
    expect((await calls)[1]).toMatchObject({ reason: { code: "storage", result: "receipt" } });
    expect((await reopened()).items().map(({ phase }) => phase)).toEqual(["failed", "running"]);
  });

  test("a retry does not begin while it closes", async () => {
    const [{ ledger, reopened }, asking, run] = [await scene(), paused(), throwing(new Error("Timed out."))];
    await expect(ledger.effect({ id: "pay", run })).rejects.toThrow("Timed out.");
    const retry = Promise.allSettled([ledger.effect({ id: "pay", run, reconcile: asking.run })]);
    await asking.started;
    const closing = ledger.close();
    asking.resolve({ done: false });
    await closing;
    expect([await retry, run.mock.calls.length]).toEqual([[CLOSED], 1]);
    expect((await reopened()).get("pay").phase).toBe("failed");
  });
});
