import fc from "fast-check";
import { expect, test } from "vitest";
import { sealed } from "../../src/core/model/slice.js";
import { open, RelianceError, renderSlice } from "../../src/index.js";
import { runs } from "../properties/runs.js";
import { damaged } from "../support/damaged.js";

const COMMANDS = [
  { op: "record", id: "rule", kind: "instruction", text: "EU only.", force: "must", scope: { env: ["prod"] } },
  { op: "record", id: "done", kind: "criterion", text: "It works.", expiresAt: "2999-01-01T00:00:00Z" },
  { op: "put", id: "plan", kind: "decision", data: { a: [1] }, supports: [["rule"], [{ id: "done", version: 1 }]] },
  { op: "record", id: "proof", kind: "observation", text: "Passed.", answers: "done", reliesOn: ["plan"] },
  { op: "budget", name: "usd", limit: 5 },
  { op: "intend", id: "mail", reliesOn: ["plan"], input: { to: "x" }, cost: { usd: 1 }, leaseMs: 1000 },
  { op: "settle", id: "mail", phase: "done", result: 1, fence: 1 },
  { op: "propose", id: "ask", commands: [{ op: "revise", id: "rule", text: "The US too." }] },
  { op: "dispute", id: "proof", reason: "Flaky.", ifSeq: 9 },
  { op: "claim", id: "plan" },
];

/** Either the write is refused and leaves no trace, or the ledger can still be read in every way, and replayed. */
async function survives(ledger, write) {
  const before = ledger.items();
  try {
    await write();
  } catch (error) {
    expect(error).toBeInstanceOf(RelianceError);
    expect(ledger.items()).toEqual(before);
  }
  const ids = ledger.items().map(({ id }) => id);
  for (const id of ids) ledger.why(id);
  ledger.status();
  ledger.brief();
  renderSlice(ledger.slice({ for: ids }));
  expect((await ledger.at(ledger.seq)).items()).toEqual(ledger.items());
  await ledger.close();
}

// With the old digest, nearly all damage would stop at the first check.
const resealed = (value) =>
  typeof value?.digest === "string" && Array.isArray(value.items) && value.items.every((item) => item === Object(item))
    ? sealed(value.type, { ...value, digest: undefined })
    : value;
const plain = (value) => JSON.parse(JSON.stringify(value));

test("damaged commands are applied or refused", () =>
  fc.assert(
    fc.asyncProperty(damaged(COMMANDS), async (commands) => {
      const ledger = await open(":memory:");
      await survives(ledger, () => ledger.apply(commands));
    }),
    runs(500),
  ));

test("damaged slices are accepted or refused", async () => {
  const parent = await open(":memory:");
  await parent.apply(COMMANDS);
  const slice = plain(parent.slice({ task: "Go on.", for: ["proof", "plan"], budget: { usd: 1 } }));
  const property = fc.asyncProperty(damaged(slice), fc.boolean(), async (value, isUpdate) => {
    const child = await open(":memory:");
    if (isUpdate) await child.accept(slice);
    await survives(child, () => child.accept(resealed(value)));
  });
  await fc.assert(property, runs(500));
});

test("damaged results are merged or refused", async () => {
  const [first, child] = [await open(":memory:"), await open(":memory:")];
  await child.accept(first.slice());
  await child.apply(COMMANDS);
  await child.revise("rule", { text: "Changed." });
  const { ticket: _, ...result } = plain(child.result());
  const property = fc.asyncProperty(damaged(result), async (value) => {
    const parent = await open(":memory:");
    const { type: _type, format: _format, items: _items, ...ticket } = parent.slice();
    await survives(parent, () => parent.merge(resealed({ ticket, ...value })));
  });
  await fc.assert(property, runs(500));
});
