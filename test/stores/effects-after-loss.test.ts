import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { NotPerformed, open, salvageLedger } from "../../src/index.js";
import { given, opened, scratch } from "../support/given.js";
import { paused, refusal, throwing } from "../work/support.js";
import { backUp, exported, onDurableStores, tamper } from "./places.js";

/** A service that honours keys, and a series that writes to it. */
function priceList() {
  const byKey = new Map();
  const run = ({ key, input }) => byKey.set(key, byKey.get(key) ?? input).get(key);
  const send = (ledger, input, more = {}) => ledger.effect({ series: "price", input, idempotent: true, run, ...more });
  return { byKey, send };
}
const timeOut = { run: throwing(new Error("Timed out.")) };

onDurableStores((fresh) => {
  test.each([
    ["a new input is not taken for the one that was lost", 30, [10, 20, 30]],
    ["the input that was lost is turned away by its key", 20, [10, 20]],
  ])("in a series after a restore, %s", async (_, input, received) => {
    const [location, { byKey, send }] = [await fresh(), priceList()];
    const before = await opened(location);
    await send(before, 10);
    const restore = await backUp(location);
    await send(before, 20);
    await restore();
    const after = await opened(location);
    expect([await send(after, input), [...byKey.values()]]).toEqual([input, received]);
    expect(byKey.get(after.key("price#2"))).toBe(input);
  });
});

describe("after a salvage", () => {
  async function salvaged(work, lost: string) {
    const file = join(scratch(), "ledger.db");
    await using ledger = await open(file);
    await work(ledger);
    await tamper(file, `DELETE FROM history WHERE seq IN (${lost})`);
    await salvageLedger(file, { toName: "saved" });
    return await opened(file, { name: "saved" });
  }

  test("a member whose intent is lost is still recognised", async () => {
    const { byKey, send } = priceList();
    const saved = await salvaged((ledger) => send(ledger, 10), "1");
    expect([await send(saved, 10), byKey.size, saved.get("price#2")]).toEqual([10, 1, undefined]);
  });

  test("a series goes by its latest member, past one that is lost", async () => {
    const { byKey, send } = priceList();
    const saved = await salvaged(async (ledger) => {
      for (const price of [10, 20, 30]) await send(ledger, price);
    }, "3, 4");
    await send(saved, 10);
    expect([...byKey.values()]).toEqual([10, 20, 30, 10]);
  });

  test("a member in doubt whose key is lost is neither asked about nor repeated", async () => {
    const [{ byKey, send }, reconcile] = [priceList(), vi.fn(() => ({ done: false }))];
    const saved = await salvaged((ledger) => send(ledger, 10, timeOut).catch(() => {}), "1");
    await expect(send(saved, 10, { reconcile })).rejects.toEqual(refusal("in-doubt"));
    expect([byKey.size, reconcile.mock.calls]).toEqual([0, []]);
  });

  test("a payment in doubt is not repeated without its input", async () => {
    const [pay, run] = [{ id: "pay", input: 5, idempotent: true }, vi.fn()];
    const saved = await salvaged((ledger) => ledger.effect({ ...pay, ...timeOut }).catch(() => {}), "1");
    await saved.reaffirm("pay", { supports: [] });
    await expect(saved.effect({ ...pay, run })).rejects.toEqual(refusal("in-doubt", "no longer on record"));
    expect(run).not.toHaveBeenCalled();
  });
});

describe("a payment that is redacted before it has an outcome", () => {
  const pay = { id: "pay", input: { iban: "SECRET" }, idempotent: true };
  async function inDoubt() {
    const ledger = await given();
    await ledger.effect({ ...pay, ...timeOut }).catch(() => {});
    await ledger.redact("pay");
    return ledger;
  }

  test("is not repeated without its input", async () => {
    const [ledger, run] = [await inDoubt(), vi.fn()];
    await expect(ledger.effect({ ...pay, run })).rejects.toEqual(refusal("in-doubt", "no longer on record"));
    await expect(ledger.intend(pay)).rejects.toEqual(refusal("in-doubt"));
    expect(run).not.toHaveBeenCalled();
  });

  test("begins afresh with the caller's input, once it is known not to have happened", async () => {
    const ledger = await inDoubt();
    const again = { ...pay, input: { iban: "NEW" }, run: ({ input }) => input, reconcile: () => ({ done: false }) };
    expect([await ledger.effect(again), ledger.get("pay").result]).toEqual([again.input, again.input]);
  });

  test.each([
    ["resolve", { paid: "SECRET" }, "done"],
    ["reject", new NotPerformed("No account SECRET."), "failed"],
  ])("keeps out what the worker then reports (%s), and still tells the caller", async (end, news, phase) => {
    const [ledger, bank] = [await given(), paused()];
    const paying = ledger.effect({ ...pay, run: bank.run }).catch((error) => error);
    await bank.started;
    await ledger.redact("pay");
    bank[end](news);
    expect([await paying, ledger.get("pay").phase]).toEqual([news, phase]);
    expect(await exported(ledger)).not.toContain("SECRET");
    expect((await ledger.verify()).problems).toEqual([]);
  });
});
