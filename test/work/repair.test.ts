import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { given } from "../support/given.js";
import { refusal } from "./support.js";

async function corrected(items) {
  const ledger = await given({ rule: [], ...items });
  await ledger.revise("rule", { text: "Changed." });
  const seen = [];
  const repair = (look, options, as = ledger) =>
    as.repair((item, context) => seen.push(item.id) && look(item, context), options);
  return { ledger, seen, repair };
}

test("walks the agenda supports first, and leaves other work alone", async () => {
  const { ledger, repair } = await corrected({ c: [["b"]], b: [["a"]], a: [["rule"]], apart: [] });
  const outcome = await repair(({ id }) => ledger.revise(id, { text: "Redone." }), { concurrency: 4 });
  expect(outcome).toEqual({ repaired: ["a", "b", "c"], failed: [], left: [] });
});

test("does not visit what came back by itself", async () => {
  const { ledger, seen, repair } = await corrected({ a: [["rule"]], b: [["a"]] });
  await repair(({ id }, { why }) => ledger.reaffirm(id, { reason: why.at(-1).id }));
  expect(seen).toEqual(["a"]);
  expect(ledger.agenda()).toEqual([]);
});

test("runs as many at once as it may, and no more", async () => {
  const { ledger, repair } = await corrected(Object.fromEntries([..."abcdefg"].map((id) => [id, [["rule"]]])));
  let [running, most] = [0, 0];
  const look = async ({ id }) => {
    most = Math.max(most, ++running);
    await vi.waitUntil(() => most >= 3, { timeout: 30_000, interval: 5 });
    await ledger.reaffirm(id);
    running--;
  };
  expect((await repair(look, { concurrency: 3 })).repaired).toHaveLength(7);
  expect(most).toBe(3);
});

test("a failure holds back only what rests on it, and resume lists it", async () => {
  const { ledger, seen, repair } = await corrected({ a: [["rule"]], b: [["a"]], c: [["rule"]] });
  const error = new Error("No.");
  const outcome = await repair(({ id }) => (id === "a" ? Promise.reject(error) : ledger.reaffirm(id)));
  expect(outcome).toEqual({ repaired: ["c"], failed: [{ id: "a", error }], left: ["a", "b"] });
  expect(seen).toEqual(["a", "c"]);
  expect((await ledger.resume()).failed).toMatchObject([{ id: "a" }]);
  await repair(({ id }) => ledger.reaffirm(id));
  expect((await ledger.resume()).failed).toEqual([]);
});

test("ends when nothing is repaired, and skips what is claimed or above the actor", async () => {
  const items = {
    a: [["rule", "b"]],
    b: [["a"]],
    claimed: [["rule"]],
    high: { reliesOn: ["rule"], authority: "user" },
  };
  const { ledger, seen, repair } = await corrected(items);
  await ledger.claim("claimed");
  const { left } = await repair(() => {}, {}, ledger.as("agent"));
  expect(left).toEqual(["a", "b", "claimed", "high"]);
  expect(seen).toEqual(["a", "b"]);
});

test("two walks at once repair each item once", async () => {
  const { ledger, seen, repair } = await corrected({ a: [["rule"]], b: [["rule"]], c: [["rule"]] });
  const look = ({ id }) => sleep(5).then(() => ledger.reaffirm(id));
  await Promise.all([repair(look), repair(look)]);
  expect(seen.sort()).toEqual(["a", "b", "c"]);
});

test("a repair may derive its item, and that is still one call at a time", async () => {
  const { ledger, repair } = await corrected({ a: [["rule"]] });
  const compute = vi.fn((use) => sleep(5, use("rule").text));
  const outcome = await repair(async ({ id }) => {
    await Promise.all([ledger.derive(id, compute), ledger.derive(id, compute)]);
    expect(compute).toHaveBeenCalledOnce();
    await ledger.derive(id, compute, { again: true });
  });
  expect(outcome).toEqual({ repaired: ["a"], failed: [], left: [] });
});

test("bad arguments are invalid", async () => {
  const ledger = await given();
  await expect(ledger.repair()).rejects.toEqual(refusal("invalid", "repairer"));
  await expect(ledger.repair(() => {}, { concurrency: 0 })).rejects.toEqual(refusal("invalid", "concurrency"));
});
