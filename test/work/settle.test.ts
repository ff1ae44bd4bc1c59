import { expect, test, vi } from "vitest";
import { given } from "../support/given.js";
import { jump, refusal } from "./support.js";

test("intend and settle are the same effect, for a caller with no closure", async () => {
  const [ledger, run] = [await given({ draft: [] }), vi.fn()];
  const { fence } = await ledger.intend({ id: "mail", reliesOn: ["draft"] });
  await expect(ledger.intend({ id: "mail", idempotent: true })).rejects.toEqual(refusal("in-doubt"));
  await ledger.settle("mail", { phase: "done", result: 7, fence });
  await expect(ledger.intend({ id: "mail" })).rejects.toEqual(refusal("exists", "is done"));
  expect(await ledger.effect({ id: "mail", run })).toBe(7);
  expect(run).not.toHaveBeenCalled();
});

test("intend is refused on doubtful support", async () => {
  const ledger = await given({ draft: { unverified: true } });
  await expect(ledger.intend({ id: "mail", reliesOn: ["draft"] })).rejects.toEqual(refusal("unsupported"));
});

test("once someone settles it as failed, it runs again under the same key", async () => {
  const ledger = await given();
  const { key } = await ledger.intend({ id: "mail" });
  jump(31_000);
  await expect(ledger.intend({ id: "mail" })).rejects.toEqual(refusal("in-doubt"));
  await ledger.settle("mail", { phase: "failed" });
  expect(await ledger.effect({ id: "mail", run: (attempt) => [attempt.key, attempt.fence] })).toEqual([key, 2]);
});

test("an attempt speaks only for itself, except to say that it happened", async () => {
  const ledger = await given();
  await ledger.intend({ id: "mail" });
  jump(31_000);
  await ledger.intend({ id: "mail", idempotent: true });
  await expect(ledger.settle("mail", { phase: "failed", fence: 1 })).rejects.toEqual(refusal("lease"));
  await expect(ledger.settle("mail", { phase: "done", fence: 3 })).rejects.toEqual(refusal("invalid"));
  await ledger.settle("mail", { phase: "failed", fence: 2 });
  expect(ledger.get("mail").phase).toBe("in-doubt");
  await ledger.settle("mail", { phase: "done", fence: 1, result: "first" });
  await ledger.settle("mail", { phase: "done", fence: 2, result: "second" });
  expect(ledger.get("mail")).toMatchObject({ phase: "done", result: "first" });
});

test("naming a fence gives no authority over someone else's effect", async () => {
  const ledger = await given();
  await ledger.intend({ id: "wire", authority: "user" });
  await expect(ledger.as("agent").settle("wire", { phase: "done", fence: 1 })).rejects.toEqual(refusal("authority"));
});

test("an attempt's `done` counts after someone higher took the effect over", async () => {
  const ledger = await given();
  await ledger.as("tool").intend({ id: "mail" });
  await ledger.reaffirm("mail");
  await ledger.as("tool").settle("mail", { phase: "done", fence: 1 });
  expect(ledger.get("mail")).toMatchObject({ phase: "done", authority: "agent" });
});

test("only a person can say that a done effect did not happen", async () => {
  const ledger = await given();
  await ledger.effect({ id: "mail", run: () => 1 });
  await expect(ledger.as("agent").settle("mail", { phase: "failed" })).rejects.toEqual(refusal("authority"));
  await ledger.settle("mail", { phase: "failed" });
  expect(ledger.get("mail").phase).toBe("failed");
});

test("an effect cannot take the id of a running step", async () => {
  const ledger = await given();
  await expect(ledger.derive("mail", () => ledger.intend({ id: "mail" }))).rejects.toEqual(refusal("exists", "step"));
});
