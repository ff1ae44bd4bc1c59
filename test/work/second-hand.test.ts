import { expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { given } from "../support/given.js";
import { paused, refusal } from "./support.js";

/** A payment that `who` calls done while its worker is still at it. */
async function calledDone(who = "agent") {
  const [ledger, bank] = [await given(), paused()];
  const paying = ledger.effect({ id: "pay", run: bank.run }).catch((error) => error);
  await bank.started;
  await ledger.as(who).settle("pay", { phase: "done", result: "made up" });
  return { ledger, bank, paying };
}

test("the worker's receipt replaces a second-hand one, and nothing replaces that", async () => {
  const { ledger, bank, paying } = await calledDone();
  await ledger.as("agent").settle("pay", { phase: "done", result: "another guess" });
  expect(ledger.get("pay").result).toBe("made up");
  bank.resolve("receipt");
  expect(await paying).toBe("receipt");
  await ledger.as("agent").settle("pay", { phase: "done", result: "other", fence: 1 });
  expect([ledger.get("pay").result, (await ledger.verify()).problems]).toEqual(["receipt", []]);
});

test("a declined card puts a second-hand done in doubt, with the work that rested on it", async () => {
  const { ledger, bank, paying } = await calledDone();
  await ledger.record({ id: "ship", kind: "decision", text: "Ship it.", reliesOn: ["pay"] });
  bank.reject(new NotPerformed("Declined."));
  await paying;
  const { phase, result } = ledger.get("pay");
  expect([phase, result, ledger.get("ship").status]).toEqual(["in-doubt", undefined, "uncertain"]);
  await expect(ledger.complete()).rejects.toEqual(refusal("incomplete"));
});

test.each([
  ["a second-hand done stands if the worker cannot tell", "agent", new Error("Timed out.")],
  ["the user's done stands whatever the worker says", "user", new NotPerformed("Declined.")],
])("%s", async (_, who, error) => {
  const { ledger, bank, paying } = await calledDone(who);
  bank.reject(error);
  await paying;
  expect(ledger.get("pay")).toMatchObject({ phase: "done", result: "made up" });
});

test("a member of a series that was not sent after all replaces nothing", async () => {
  const [ledger, mail] = [await given(), paused()];
  await ledger.effect({ series: "mail", input: "A", run() {} });
  const sending = ledger.effect({ series: "mail", input: "B", run: mail.run }).catch(() => {});
  await mail.started;
  await ledger.as("agent").settle("mail#2", { phase: "done" });
  mail.reject(new NotPerformed("Refused."));
  await sending;
  expect(ledger.get("mail#1").replacedBy).toBeUndefined();
});

test("a refund that did not happen after all leaves the charge standing, and can be made again", async () => {
  const [ledger, refund] = [await given(), vi.fn()];
  await ledger.effect({ id: "charge", run: () => "receipt" });
  await ledger.compensate("charge", refund);
  await ledger.settle("charge:compensation", { phase: "failed" });
  expect(ledger.get("charge")).toMatchObject({ phase: "done", result: "receipt" });
  await ledger.compensate("charge", refund);
  expect([refund.mock.calls.length, ledger.get("charge").phase]).toEqual([2, "compensated"]);
});

test("whoever meets a live attempt is told to wait, and not to settle it", async () => {
  const ledger = await given();
  await ledger.as({ name: "worker", authority: "agent" }).intend({ id: "pay" });
  await expect(ledger.intend({ id: "pay" })).rejects.toEqual(refusal("in-doubt", '"worker" is still running it'));
});
