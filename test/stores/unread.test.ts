import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Block } from "../../src/core/platform/block.js";
import { type Ledger, open } from "../../src/index.js";
import { opened, scratch } from "../support/given.js";
import { note, PADDING } from "./places.js";

const UNRELATED = "unrelated ".repeat(2000);

/** Opens a ledger from its snapshot, and counts the blocks of unrelated content that are read from then on. */
async function reopened(fill: (ledger: Ledger) => Promise<unknown>) {
  const file = join(scratch(), "ledger.db");
  await using first = await open(file, { synchronous: "off" });
  await first.apply(PADDING);
  await fill(first);
  await first.close();
  const ledger = await opened(file);
  const read = vi.spyOn(Block.prototype, "text");
  onTestFinished(() => read.mockRestore());
  return { ledger, unrelatedReads: () => read.mock.results.filter(({ value }) => value.includes(UNRELATED)).length };
}

test("checking a summary does not read documents that have never changed", async () => {
  const rule = "Spend at most $200 on the venue, the food and the music together, and ask before each deposit.";
  const { ledger, unrelatedReads } = await reopened(async (first) => {
    await first.record(note("document", { text: UNRELATED }));
    await first.record({ id: "cap", kind: "instruction", text: rule });
  });
  expect(ledger.checkBoundary(rule.replaceAll(" ", "\n ")).ok).toBe(true);
  expect(ledger.checkBoundary(rule.replace("deposit", "order")).missing).toEqual(["cap"]);
  expect(unrelatedReads()).toBe(0);
});

test("a step is reused and redone without reading its earlier results", async () => {
  const draft = (inputs) => () => inputs.repeat(70_000);
  const { ledger, unrelatedReads } = await reopened(async (first) => {
    for (let inputs = 0; inputs < 8; inputs++) await first.derive("draft", () => UNRELATED + inputs, { inputs });
    // Long enough to push the ones above out of the item's own block.
    for (const inputs of ["a", "b"]) await first.derive("draft", draft(inputs), { inputs });
  });
  const { seq } = ledger;
  await ledger.derive("draft", draft("b"), { inputs: "b" });
  expect(ledger.seq).toBe(seq);
  await ledger.derive("draft", () => "new", { inputs: "c" });
  expect(unrelatedReads()).toBe(0);
});

test("unwinding one run does not read the effects of others", async () => {
  const { ledger, unrelatedReads } = await reopened(async (first) => {
    await first.effect({ id: "other:mail", run: () => UNRELATED });
    await first.record(note("trip:plan"));
    await first.effect({ id: "trip:hotel", run: () => "booked" });
  });
  expect((await ledger.unwind({ prefix: "trip:" }, () => "cancelled")).compensated).toEqual(["trip:hotel"]);
  expect(unrelatedReads()).toBe(0);
});
