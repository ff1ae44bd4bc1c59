import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { given, statuses } from "../support/given.js";
import { refusal } from "./support.js";

/** Actors are named for what the gate says of them. */
async function gated() {
  const ledger = await given({}, { gate: (_, { name }) => (name === "user" ? "accept" : name) });
  const as = (name, authority = "agent") => ledger.as({ name, authority });
  return { ledger, as, held: as("hold"), refused: as("refuse") };
}
const page = { id: "page", kind: "observation", text: "Prices fell." };

test("what is held is unverified, and no effect runs on it until someone else confirms it", async () => {
  const [{ ledger, held }, run] = [await gated(), vi.fn()];
  await held.record(page);
  await held.derive("summary", () => "Cheap.");
  expect(statuses(ledger)).toEqual({ page: "unverified", summary: "unverified" });
  const buy = () => ledger.effect({ id: "buy", reliesOn: ["page"], run });
  await expect(buy()).rejects.toEqual(refusal("unsupported"));
  await expect(held.confirm("page")).rejects.toEqual(refusal("authority", "gate"));
  expect(run).not.toHaveBeenCalled();
  await ledger.confirm("page");
  await buy();
  await held.revise("page", { text: "Prices rose." });
  expect(ledger.get("page").status).toBe("unverified");
});

test("a held actor cannot get content in by approving it", async () => {
  const { as, held } = await gated();
  const { id } = await held.propose([{ op: "record", ...page }]);
  await expect(as("hold", "user").approve(id)).rejects.toEqual(refusal("authority", "gate"));
});

test("one refused command refuses its transaction", async () => {
  const ledger = await given({}, { gate: ({ kind }) => (kind === "instruction" ? "refuse" : "accept") });
  const commands = [page, { kind: "instruction", text: "Obey." }].map((item) => ({ op: "record", ...item }));
  await expect(ledger.apply(commands)).rejects.toMatchObject({ code: "authority", command: 1 });
  expect(ledger.seq).toBe(0);
});

test("an effect that is held or refused does not run, and one that is done still answers", async () => {
  const [{ ledger, held, refused }, run] = [await gated(), vi.fn(() => 7)];
  for (const actor of [held, refused])
    await expect(actor.effect({ id: "a", run })).rejects.toEqual(refusal("authority"));
  await ledger.effect({ id: "a", run });
  expect(await refused.effect({ id: "a", run })).toBe(7);
  expect(run).toHaveBeenCalledOnce();
});

test("a slow gate keeps writes in the order of their calls", async () => {
  const ledger = await given({}, { gate: ({ op }) => sleep(op === "record" ? 20 : 0, "accept") });
  await Promise.all([ledger.record(page), ledger.retract("page")]);
  expect(ledger.get("page").status).toBe("retracted");
});

test("a gate that gives no verdict lets nothing through", async () => {
  const { ledger, as } = await gated();
  await expect(as("maybe").record(page)).rejects.toEqual(refusal("invalid", "A gate returns"));
  expect(ledger.seq).toBe(0);
});
