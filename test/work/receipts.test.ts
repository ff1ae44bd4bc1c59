import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../src/core/history/connect.js";
import { openOn } from "../../src/core/ledger/open-on.js";
import { SYSTEM_CLOCK } from "../../src/core/platform/clock.js";
import { NotPerformed, RelianceError } from "../../src/index.js";
import { onDurableStores } from "../stores/places.js";
import { given, opened } from "../support/given.js";
import { paused, refusal } from "./support.js";

/** A ledger on a real store, which refuses the transactions that `disk.refuses` picks. Pauses take no time. */
async function onFailingDisk(location) {
  const store = await (await connect(location, { synchronous: "off" })).store("default");
  const disk = { refuses: (_text) => false };
  const write = store.write.bind(store);
  const decideOn = (turn) => (news, nowMs) => {
    const pending = turn.decide(news, nowMs);
    if (!pending || !disk.refuses(JSON.stringify(pending.transaction))) return pending;
    pending.withdraw();
    throw new RelianceError("storage", "The disk is full.");
  };
  store.write = (turn) => write({ ...turn, decide: decideOn(turn) });
  const clock = { ...SYSTEM_CLOCK, after: (ms, task) => SYSTEM_CLOCK.after(ms <= 500 ? 0 : ms, task) };
  const ledger = await openOn(store, clock, { actor: { name: "user", authority: "user" } });
  onTestFinished(() => ledger.close());
  const run = vi.fn(() => ({ pdf: "RECEIPT" }));
  return { ledger, disk, run, pay: (on = ledger) => on.effect({ id: "pay", run }) };
}
const CARRIED = { code: "storage", result: { pdf: "RECEIPT" } };

onDurableStores((fresh) => {
  test("a passing storage error loses neither a receipt nor the news that nothing happened", async () => {
    const { ledger, disk, pay } = await onFailingDisk(await fresh());
    let refusals = 0;
    disk.refuses = (text) => text.includes("settled") && ++refusals % 6 > 0;
    await pay();
    await ledger.effect({ id: "other", run: () => Promise.reject(new NotPerformed("Busy.")) }).catch(() => {});
    expect(ledger.items()).toMatchObject([{ result: { pdf: "RECEIPT" } }, { phase: "failed" }]);
  });

  test.each([
    ["a later call", ({ pay }) => pay()],
    ["resume", ({ ledger }) => ledger.resume()],
    ["close", ({ ledger }) => ledger.close()],
  ])("a result with no room is carried by the error, kept, and stored by %s", async (_, later) => {
    const location = await fresh();
    const scene = await onFailingDisk(location);
    const { disk, run, pay } = scene;
    disk.refuses = (text) => text.includes("RECEIPT");
    await expect(pay()).rejects.toMatchObject(CARRIED);
    await expect(pay()).rejects.toMatchObject(CARRIED);
    const other = await opened(location);
    await expect(pay(other)).rejects.toEqual(refusal("storage", "not stored yet"));
    disk.refuses = () => false;
    await later(scene);
    expect([await pay(other), other.get("pay").error]).toEqual([{ pdf: "RECEIPT" }, undefined]);
    expect(run).toHaveBeenCalledOnce();
  });

  test("a store that takes nothing gets the receipt once it is back", async () => {
    const { disk, run, pay } = await onFailingDisk(await fresh());
    disk.refuses = () => run.mock.calls.length > 0;
    await expect(pay()).rejects.toMatchObject(CARRIED);
    await expect(pay()).rejects.toMatchObject(CARRIED);
    disk.refuses = () => false;
    expect([await pay(), run.mock.calls.length]).toEqual([{ pdf: "RECEIPT" }, 1]);
  });
});

test("a late result fills in a done that has none, and never replaces one or undoes a redaction", async () => {
  const [ledger, slow] = [await given(), paused()];
  const paying = ledger.effect({ id: "pay", run: slow.run });
  await slow.started;
  await ledger.settle("pay", { phase: "done" });
  slow.resolve("receipt");
  expect(await paying).toBe("receipt");
  await ledger.settle("pay", { phase: "done", result: "other" });
  expect(ledger.get("pay").result).toBe("receipt");
  await ledger.redact("pay");
  await ledger.settle("pay", { phase: "done", result: "receipt" });
  expect(ledger.get("pay").result).toBeUndefined();
});

class Order {
  number = 7;
}

test.each([
  ["a Date", { placed: new Date(0) }, undefined],
  ["a class instance, NaN and a gap", [new Order(), Number.NaN, undefined, new URL("https://example.com")], undefined],
  ["a Map", { number: 7, headers: new Map([[1, 2]]) }, "A Map in the result was not kept."],
])("a result with %s is stored as JSON.stringify has it", async (_, result, error) => {
  const ledger = await given();
  const order = () => ledger.effect({ id: "order", run: () => result });
  expect(await order()).toBe(result);
  expect([await order(), ledger.get("order").error]).toEqual([JSON.parse(JSON.stringify(result)), error]);
});
