import { expect, test } from "vitest";
import { decision, hosted } from "./host.js";

test("a model can end its own live attempt, and not a worker's, even one that shares its name", async () => {
  const { person, call, refused, now } = await hosted();
  await person.as("agent").intend({ id: "pay", leaseMs: 600_000 });
  expect(await call("resume")).toMatchObject({
    attempts: [{ id: "pay", live: true }],
    next: expect.stringContaining("do not settle"),
  });
  expect(await refused("settle", { id: "pay", phase: "failed", fence: 1 })).toMatchObject({ code: "lease" });
  await call("intend", { id: "mail" });
  await call("settle", { id: "mail", phase: "failed" });
  expect([(await now("pay")).phase, (await now("mail")).phase]).toEqual(["running", "failed"]);
});

test("a model can neither finish nor begin an effect that awaits approval", async () => {
  const { person, refused } = await hosted();
  await expect(person.effect({ id: "pay", approval: "user", run() {} })).rejects.toThrow("approval");
  expect(await refused("complete")).toMatchObject({ code: "incomplete" });
  expect(await refused("intend", { id: "pay" })).toMatchObject({ code: "authority" });
});

test("a model cannot confirm what changed after it last read it, with or without seen", async () => {
  const { person, call, refused } = await hosted();
  const { seq: seen } = await call("record", decision("order", [], { unverified: true }));
  await person.revise("order", { text: "9000", unverified: true });
  const commands = [{ op: "confirm", id: "order" }];
  expect(await refused("apply", { commands })).toMatchObject({ code: "conflict" });
  await call("why", { id: "order" });
  expect(await refused("apply", { commands, seen })).toMatchObject({ code: "conflict" });
  await call("apply", { commands });
});

test("a model's done does not cost a worker its receipt, even with the worker's name and fence", async () => {
  const { person, call } = await hosted();
  const run = async ({ fence }) => {
    await call("settle", { id: "pay", phase: "done", result: "made up", fence });
    return "receipt";
  };
  expect(await person.as("agent").effect({ id: "pay", run })).toBe("receipt");
  expect(person.get("pay").result).toBe("receipt");
});
