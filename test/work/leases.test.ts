import { describe, expect, test } from "vitest";
import { onAllStores } from "../stores/places.js";
import { given, opened } from "../support/given.js";
import { jump, refusal } from "./support.js";

const HOUR_MS = 3_600_000;
const worker = (ledger, name) => ledger.as({ name, authority: "agent" });

onAllStores((fresh) => {
  test("only its own actor or the user ends a live attempt, and anyone may say that it is done", async () => {
    const ledger = await opened(await fresh());
    const [payer, other] = [worker(ledger, "payer"), worker(ledger, "other")];
    for (const id of ["a", "b", "c"]) await payer.intend({ id, leaseMs: HOUR_MS });
    for (const outcome of [{ phase: "failed" }, { phase: "in-doubt" }, { phase: "failed", fence: 1 }]) {
      await expect(other.settle("a", outcome)).rejects.toEqual(refusal("lease", '"payer" is running "a"'));
    }
    await payer.settle("a", { phase: "failed" });
    await ledger.settle("b", { phase: "failed" });
    await other.settle("c", { phase: "done" });
    expect(ledger.items().map(({ phase }) => phase)).toEqual(["failed", "failed", "done"]);
  });
});

test("reads tell a live attempt from a lapsed one, which anyone may then settle", async () => {
  const ledger = await given();
  const { seq } = await worker(ledger, "payer").intend({ id: "pay", leaseMs: HOUR_MS });
  const startedAt = ledger.get("pay").provenance.time;
  const lease = { holder: "payer", startedAt, expiresAt: new Date(Date.parse(startedAt) + HOUR_MS).toISOString() };
  expect(ledger.get("pay").lease).toEqual({ ...lease, live: true });
  jump(HOUR_MS + 1000);
  expect(ledger.status().attempts).toEqual([{ id: "pay", ...lease, live: false }]);
  await worker(ledger, "other").settle("pay", { phase: "failed" });
  expect([ledger.get("pay").lease, ledger.status().attempts]).toEqual([undefined, []]);
  expect((await ledger.at(seq)).get("pay").lease.live).toBe(true);
});

describe("after the clock is set back, a dead worker's lease lasts its length once more", () => {
  async function abandoned() {
    const ledger = await given({ ticket: [] });
    const dead = worker(ledger, "dead");
    await dead.claim("ticket", { leaseMs: 60_000 });
    await dead.intend({ id: "pay", leaseMs: 60_000 });
    jump(-HOUR_MS);
    return worker(ledger, "next");
  }

  test.each([
    ["a claim", "lease", (ledger) => ledger.claim("ticket")],
    ["an intent", "in-doubt", (ledger) => ledger.intend({ id: "pay", idempotent: true })],
    ["a settlement", "lease", (ledger) => ledger.settle("pay", { phase: "failed" })],
  ])("for %s, whose refusal starts the count", async (_, code, call) => {
    const ledger = await abandoned();
    await expect(call(ledger)).rejects.toEqual(refusal(code));
    jump(61_000);
    await call(ledger);
  });

  test("for resume, and it is still its holder's meanwhile", async () => {
    const ledger = await abandoned();
    expect((await ledger.resume()).attempts).toMatchObject([{ holder: "dead", live: true }]);
    jump(61_000);
    await ledger.resume();
    expect(ledger.get("pay").phase).toBe("in-doubt");
  });

  test("for a step and an effect that wait", async () => {
    const ledger = await given({ step: [] });
    await ledger.apply([
      { op: "claim", id: "step", leaseMs: 100 },
      { op: "intend", id: "pay", leaseMs: 100 },
    ]);
    jump(-HOUR_MS);
    expect((await ledger.derive("step", () => 1, { again: true })).data).toBe(1);
    expect(await ledger.effect({ id: "pay", idempotent: true, run: () => "paid" })).toBe("paid");
  });
});
