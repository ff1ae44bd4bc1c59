import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/core/history/connect.js";
import { openOn } from "../../src/core/ledger/open-on.js";
import { SYSTEM_CLOCK } from "../../src/core/platform/clock.js";
import { opened } from "../support/given.js";
import { note, onDurableStores } from "./places.js";

const ITEMS = 100;
const TEXT = `needle ${"hay ".repeat(1000)}`;

/** A handle on one large transaction, that calls `before` ahead of each batch that it gives the index. */
async function watched(location: string, before) {
  const store = await (await connect(location, { synchronous: "full" })).store("default");
  const { add } = store.index;
  store.index.add = async (batch) => before(batch).then(() => add(batch));
  const ledger = await openOn(store, SYSTEM_CLOCK, { actor: { name: "user", authority: "user" } });
  onTestFinished(() => ledger.close());
  await ledger.apply(Array.from({ length: ITEMS }, (_, at) => ({ op: "record", ...note(`${at}`, { text: TEXT }) })));
  return ledger;
}

async function expectEachOnce(ledger, count = ITEMS) {
  const ids = (await ledger.search("needle", { limit: 1000 })).map(({ id }) => id);
  expect([ids.length, new Set(ids).size]).toEqual([count, count]);
}

onDurableStores((fresh) => {
  test("even one transaction is indexed in short batches, and others write between them", async () => {
    const location = await fresh();
    const other = await opened(location, { name: "payments" });
    const sizes: number[] = [];
    const ledger = await watched(location, async ({ entries }) => {
      sizes.push(entries.flatMap(({ words }) => words).length);
      await other.spend("usd", 1);
    });
    await expectEachOnce(ledger);
    expect(Math.max(...sizes)).toBeLessThan(32_000);
    expect(other.seq).toBe(4);
  });

  test("another handle takes up an indexing that was cut off inside a transaction", async () => {
    const location = await fresh();
    const ledger = await watched(location, async ({ after }) => {
      if (after.seq > 0) throw new Error("Cut off.");
    });
    await expect(ledger.search("needle")).rejects.toThrow("Cut off.");
    const [one, other] = [await opened(location), await opened(location)];
    await Promise.all([expectEachOnce(one), expectEachOnce(other)]);
  });

  test("a redaction between two batches starts the index again, without what it removed", async () => {
    const location = await fresh();
    let batches = 0;
    const ledger = await watched(location, async () => {
      if (++batches === 2) await (await opened(location)).redact("40");
    });
    await expectEachOnce(ledger, ITEMS - 1);
  });
});
