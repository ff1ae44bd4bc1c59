import { expect, test } from "vitest";
import { given } from "../support/given.js";

const rule = (text, more = {}) => ({ kind: "instruction", text, ...more });

test("white space and wrapping do not matter, and words do", async () => {
  const ledger = await given({ eu: rule("Keep all data\nin the EU."), cjk: rule("数据不得出境") });
  expect(ledger.checkBoundary("So:  Keep all\r\n   data in the EU. 请注意数据不\n得出境了").ok).toBe(true);
  expect(ledger.checkBoundary("Try to keep data in the EU. 数据不得出境")).toEqual({
    ok: false,
    missing: ["eu"],
    stale: [],
  });
});

test.each(["Spend at most $1000", "Spend at most $100,000", "Spend at most $100.50"])(
  "%j is not the rule",
  async (text) => {
    const ledger = await given({ cap: rule("Spend at most $100") });
    expect(ledger.checkBoundary(text).missing).toEqual(["cap"]);
    expect(ledger.checkBoundary("Spend at most $100, please.").ok).toBe(true);
  },
);

test.each(["1.5 seats at most", "1,005 seats at most", "25 seats at most"])("%j is not the rule", async (text) => {
  const ledger = await given({ cap: rule("5 seats at most") });
  expect(ledger.checkBoundary(text).missing).toEqual(["cap"]);
  expect(ledger.checkBoundary("1. 5 seats at most").ok).toBe(true);
});

test("outdated wording is stale, unless it is part of the new", async () => {
  const ledger = await given({
    region: rule("Ship to the EU"),
    lifted: rule("No tabs"),
    price: { text: "It costs $40." },
  });
  await ledger.revise("region", { text: "Ship to the EU and the US" });
  await ledger.revise("price", { text: "It costs $55." });
  await ledger.retract("lifted");
  expect(ledger.checkBoundary("Ship to the EU and the US.").ok).toBe(true);
  expect(ledger.checkBoundary("Ship to the EU. No tabs. It costs $40.")).toEqual({
    ok: false,
    missing: ["region"],
    stale: ["region", "lifted", "price"],
  });
});

test("a scope leaves out the rules of elsewhere", async () => {
  const ledger = await given({ us: rule("File the forms.", { scope: { region: "US" } }) });
  expect(ledger.checkBoundary("", { scope: { region: "EU" } }).ok).toBe(true);
  expect(ledger.checkBoundary("").missing).toEqual(["us"]);
});

test("patching keeps a summary's words, marks the outdated ones, and adds what it lost", async () => {
  const ledger = await given({ region: rule("EU only."), price: { kind: "observation", text: "It costs $40." } });
  await ledger.revise("region", { text: "The US too." });
  await ledger.revise("price", { text: "It costs $55." });
  const patched = ledger.patchSummary("We agreed: EU only. It costs $40.");
  expect(
    patched,
  ).toBe(`We agreed: EU only. [OUTDATED: region v1 no longer holds] It costs $40. [OUTDATED: price v1 no longer holds]

## Rules that still bind you
- MUST [region v2, from user] The US too.

## In place of what is outdated
- [price v2, observation from agent] It costs $55.
`);
  expect(ledger.patchSummary(patched)).toBe(patched);
});

test("a rule whose words are only part of its old ones is stated again", async () => {
  const ledger = await given({ region: rule("Ship to the EU and the US") });
  await ledger.revise("region", { text: "Ship to the EU" });
  expect(ledger.patchSummary("Ship to the EU and the US")).toContain("- MUST [region v2, from user] Ship to the EU\n");
});

test("a rule that was marked as outdated, and holds again, is missing", async () => {
  const ledger = await given({ eu: rule("EU only.") });
  await ledger.retract("eu");
  const marked = ledger.patchSummary("EU only.");
  await ledger.confirm("eu");
  expect(ledger.checkBoundary(marked)).toEqual({ ok: false, missing: ["eu"], stale: [] });
  expect(ledger.checkBoundary(ledger.patchSummary(marked)).ok).toBe(true);
});

test("a label with a force that the rule no longer has is outdated", async () => {
  const ledger = await given({ eu: rule("Keep data in the EU.", { force: "may" }) });
  const { text } = ledger.brief();
  await ledger.revise("eu", { force: "must" });
  expect(ledger.checkBoundary(text)).toEqual({ ok: false, missing: ["eu"], stale: ["eu"] });
  expect(ledger.checkBoundary("Keep data in the EU.").ok).toBe(true);
  expect(ledger.patchSummary(text)).toMatch(/EU\. \[OUTDATED: eu v1 .*- MUST \[eu v2/s);
  expect(ledger.checkBoundary(ledger.patchSummary(text)).ok).toBe(true);
});

test("a patch passes when a dispute quotes the old wording", async () => {
  const ledger = await given({ eu: rule("EU only.") });
  await ledger.revise("eu", { text: "Anywhere." });
  await ledger.dispute("eu", { reason: "The contract says EU only." });
  expect(ledger.checkBoundary(ledger.patchSummary("")).ok).toBe(true);
});
