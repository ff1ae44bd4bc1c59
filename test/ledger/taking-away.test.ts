import { expect, test } from "vitest";
import { given } from "../support/given.js";

const fail = () => Promise.reject(new Error("No answer."));

test("noData takes data away, which brings back the meaning that the item had without it", async () => {
  const ledger = await given({ bid: [], plan: [["bid"]] });
  await ledger.revise("bid", { data: { eur: 1 } });
  await expect(ledger.revise("bid", { data: 1, noData: true })).rejects.toMatchObject({ code: "invalid" });
  expect((await ledger.revise("bid", { data: null })).restored).toEqual([]);
  const { id } = await ledger.as("agent").propose([{ op: "revise", id: "bid", noData: true }]);
  expect((await ledger.approve(id)).restored).toEqual(["plan"]);
  expect(ledger.get("bid")).not.toHaveProperty("data");
});

test("retracting a step that has only ever failed drops the failure, unless it is running again", async () => {
  const ledger = await given({ bid: [] });
  await expect(ledger.derive("translate", fail)).rejects.toThrow();
  const retry = ledger.derive("translate", async () => {
    const refusal = await ledger.retract("translate").catch((error) => error);
    throw new Error(refusal.code);
  });
  await expect(retry).rejects.toThrow("lease");

  await ledger.retract("translate");
  expect(ledger.status().failed).toEqual([]);
  await expect(ledger.retract("translate")).rejects.toMatchObject({ code: "unknown-item" });
  expect((await ledger.derive("translate", () => "Hallo")).data).toBe("Hallo");
});
