import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { given, statuses } from "../support/given.js";
import { jump, paused, refusal, throwing } from "./support.js";

/** A draft, and `send`, which calls one effect on it. Its `run` is counted unless the test gives another. */
async function invoice(draft = {}) {
  const ledger = await given({ draft });
  const run = vi.fn(() => "sent");
  const send = (more) => ledger.effect({ id: "invoice", reliesOn: ["draft"], input: { amount: 120 }, run, ...more });
  return { ledger, run, send, state: () => ledger.get("invoice") };
}

async function inDoubt(draft) {
  const scene = await invoice(draft);
  const first = throwing(new Error("Timed out."));
  await expect(scene.send({ run: first })).rejects.toThrow("Timed out.");
  return { ...scene, key: first.mock.calls[0][0].key };
}

/** The first attempt is still in `run`, and its lease has lapsed. */
async function stalled() {
  const [scene, first] = [await invoice(), paused()];
  const late = scene.send({ run: first.run });
  await first.started;
  jump(31_000);
  return { ...scene, first, late };
}

describe("running", () => {
  test("is on record before run, and is doubtful", async () => {
    const [{ ledger, send, state }, slow] = [await invoice(), paused()];
    const sent = send({ run: slow.run });
    expect(await slow.started).toMatchObject({ fence: 1, input: { amount: 120 } });
    expect(state()).toMatchObject({ phase: "running", status: "uncertain" });
    expect((await ledger.resume()).inDoubt).toEqual(["invoice"]);
    slow.resolve();
    await sent;
  });

  test("renews its lease, and a second call waits for the outcome", async () => {
    const [{ send, run }, reconcile] = [await invoice(), vi.fn()];
    const calls = [send({ run: () => sleep(2000, "first"), leaseMs: 900 }), send({ idempotent: true, reconcile })];
    expect(await Promise.all(calls)).toEqual(["first", "first"]);
    expect([run.mock.calls, reconcile.mock.calls]).toEqual([[], []]);
  });

  test("a second call waits only until the lease lapses", async () => {
    const { ledger, send, run } = await invoice();
    await ledger.intend({ id: "invoice", leaseMs: 50 });
    await expect(send()).rejects.toEqual(refusal("in-doubt"));
    expect(run).not.toHaveBeenCalled();
  });

  test("its signal aborts when the lease is lost", async () => {
    const [{ ledger, send }, slow] = [await invoice(), paused()];
    const sent = send({ run: slow.run, leaseMs: 30 });
    const { signal } = await slow.started;
    expect(signal.aborted).toBe(false);
    await ledger.settle("invoice", { phase: "in-doubt" });
    await vi.waitUntil(() => signal.aborted, { timeout: 30_000 });
    slow.resolve("sent");
    expect(await sent).toBe("sent");
  });
});

describe("in doubt", () => {
  test("with no way to ask, it throws and does not run", async () => {
    const { send, run, state } = await inDoubt();
    expect(state()).toMatchObject({ phase: "in-doubt", status: "uncertain", error: "Timed out." });
    await expect(send()).rejects.toEqual(refusal("in-doubt"));
    expect(state()).toMatchObject({ phase: "in-doubt", fence: 2 });
    expect(run).not.toHaveBeenCalled();
  });

  test("takes the next fence before it asks, and `done` is stored without a run", async () => {
    const { ledger, send, run, state, key } = await inDoubt();
    await ledger.retract("draft");
    const reconcile = (attempt) => ({ done: true, result: [attempt.key, attempt.fence, state().fence] });
    expect(await send({ reconcile, idempotent: true })).toEqual([key, 2, 2]);
    expect(state()).toMatchObject({ phase: "done", stale: true });
    expect(run).not.toHaveBeenCalled();
  });

  test.each([
    ["it did not happen", { reconcile: async () => ({ done: false }) }],
    ["it is idempotent", { idempotent: true }],
    ["it is idempotent and nobody can tell", { idempotent: true, reconcile: () => undefined }],
  ])("runs again if %s, with the first key, input and pins", async (_, more) => {
    const { send, run, state, key } = await inDoubt();
    const other = send({ ...more, input: { amount: 999 }, reliesOn: [] });
    await expect(other).rejects.toMatchObject({ code: "conflict", result: "sent" });
    expect(run.mock.calls).toMatchObject([[{ key, fence: 2, input: { amount: 120 } }]]);
    expect(state().supports).toEqual([[{ id: "draft", version: 1 }]]);
  });

  test.each([
    ["cannot tell", () => undefined],
    ["throws", () => Promise.reject(new NotPerformed("Down."))],
    ["answers something else", () => false],
  ])("stays so if reconcile %s", async (_, reconcile) => {
    const { send, run, state } = await inDoubt();
    await expect(send({ reconcile })).rejects.toEqual(refusal("in-doubt", "could not tell"));
    expect(state().phase).toBe("in-doubt");
    expect(run).not.toHaveBeenCalled();
  });

  test.each([
    [{ idempotent: true }, "in-doubt"],
    [{ reconcile: () => ({ done: false }) }, "failed"],
  ])("a retry by %o whose first pins are outdated does not run, and is %s", async (more, phase) => {
    const { ledger, send, run, state } = await inDoubt();
    await ledger.revise("draft", { text: "Other." });
    await expect(send(more)).rejects.toEqual(refusal("unsupported", '"draft" has changed'));
    expect(state().phase).toBe(phase);
    expect(run).not.toHaveBeenCalled();
  });

  test("a retry that did nothing does not clear the doubt", async () => {
    const { send, state } = await inDoubt();
    await expect(send({ idempotent: true, run: throwing(new NotPerformed("Busy.")) })).rejects.toThrow("Busy.");
    expect(state().phase).toBe("in-doubt");
  });

  test("a lapsed lease is put on record by resume, and a late `done` still counts", async () => {
    const { ledger, first, late, state } = await stalled();
    await ledger.resume();
    expect(state().phase).toBe("in-doubt");
    first.resolve("late");
    expect(await late).toBe("late");
    expect(state()).toMatchObject({ phase: "done", result: "late" });
  });

  test("a `done` that arrives while reconcile is thinking stops the retry", async () => {
    const { send, run, first, late } = await stalled();
    const reconcile = async () => void (await Promise.all([first.resolve("late"), late]));
    expect(await send({ reconcile, idempotent: true })).toBe("late");
    expect(run).not.toHaveBeenCalled();
  });

  test("an overtaken attempt cannot call the effect failed", async () => {
    const [{ send, first, late, state }, second] = [await stalled(), paused()];
    const retry = send({ idempotent: true, run: second.run });
    await second.started;
    first.reject(new NotPerformed("Busy."));
    await expect(late).rejects.toThrow("Busy.");
    expect(state()).toMatchObject({ phase: "running", fence: 2 });
    second.resolve();
    await retry;
  });
});

describe("done", () => {
  test("returns the stored result whatever the arguments and supports, and writes nothing", async () => {
    const { ledger, send, run, state } = await invoice();
    await send();
    await ledger.retract("draft");
    await ledger.budget("usd", 0);
    const { seq } = ledger;
    expect(await send({ input: 1, text: "Other.", reliesOn: ["nothing"], cost: { usd: 1 } })).toBe("sent");
    expect(run).toHaveBeenCalledOnce();
    expect([ledger.seq, state().status]).toEqual([seq, "valid"]);
  });

  test.each([
    ["a BigInt", 1n],
    ["too large", "x".repeat(5 << 20)],
  ])("is done even if its result is %s", async (_, result) => {
    const { send, run, state } = await invoice();
    expect((await send({ run: () => result })) === result).toBe(true);
    expect(state()).toMatchObject({ phase: "done", error: expect.stringContaining("not kept") });
    expect(await send()).toBeUndefined();
    expect(run).not.toHaveBeenCalled();
  });

  test("is never reopened: it goes stale, and repair stops at it, until it is reaffirmed", async () => {
    const { ledger, send } = await invoice();
    await send();
    await ledger.record({ id: "books", kind: "artifact", text: "Booked.", reliesOn: ["invoice"] });
    expect(await ledger.revise("draft", { text: "Other." })).toMatchObject({ reopened: [], effects: ["invoice"] });
    expect(statuses(ledger)).toMatchObject({ invoice: "valid", books: "valid" });
    expect((await ledger.resume()).stale).toEqual(["invoice"]);
    await ledger.reaffirm("invoice");
    expect((await ledger.resume()).stale).toEqual([]);
  });
});

test("failed is out, and runs again with the new input and pins, under the same key", async () => {
  const { ledger, send, run, state } = await invoice();
  const first = throwing(new NotPerformed("Busy."));
  await expect(send({ run: first })).rejects.toBeInstanceOf(NotPerformed);
  expect(state()).toMatchObject({ phase: "failed", status: "retracted", error: "Busy." });
  await ledger.revise("draft", { text: "Other." });
  const reconcile = vi.fn();
  await send({ input: 5, reconcile });
  expect(run.mock.calls).toMatchObject([[{ key: first.mock.calls[0][0].key, fence: 2, input: 5 }]]);
  expect(state()).toMatchObject({ phase: "done", stale: false, supports: [[{ id: "draft", version: 2 }]] });
  expect(reconcile).not.toHaveBeenCalled();
});

describe("before every run", () => {
  test.each(["retract", "dispute"])("support must hold, which it does not after %s", async (op) => {
    const { ledger, send, run, state } = await invoice();
    const { seq } = await ledger[op]("draft");
    await expect(send({ cost: { usd: 1 } })).rejects.toEqual(refusal("unsupported", '"draft" is'));
    expect([run.mock.calls, state(), ledger.seq]).toEqual([[], undefined, seq]);
  });

  test("an item that was read before a correction does not count", async () => {
    const { ledger, send, run } = await invoice();
    const draft = ledger.get("draft");
    await ledger.revise("draft", { text: "Other." });
    await expect(send({ reliesOn: [draft] })).rejects.toEqual(refusal("unsupported"));
    expect(run).not.toHaveBeenCalled();
  });

  test("expiry is applied, even if it passes while reconcile is thinking", async () => {
    const { ledger, send, run } = await inDoubt({ expiresAt: Date.now() + 3_600_000 });
    const reconcile = () => jump(3_600_000) ?? { done: false };
    await expect(send({ reconcile })).rejects.toEqual(refusal("unsupported", "unverified"));
    expect(ledger.get("draft").status).toBe("unverified");
    expect(run).not.toHaveBeenCalled();
  });

  test("the cost is charged", async () => {
    const { ledger, send, run } = await invoice();
    await ledger.budget("usd", 1);
    await send({ cost: { usd: 1 }, run: throwing(new Error("Timed out.")) }).catch(() => {});
    await expect(send({ cost: { usd: 1 }, idempotent: true })).rejects.toEqual(refusal("budget"));
    expect(run).not.toHaveBeenCalled();
  });
});

test("each effect of each ledger has a key of its own", async () => {
  const keyOf = (ledger, id) => ledger.effect({ id, run: ({ key }) => key });
  const [one, other] = [await given(), await given()];
  expect(new Set([await keyOf(one, "a"), await keyOf(one, "b"), await keyOf(other, "a")]).size).toBe(3);
});

test.each([
  ["invalid", "needs a run function", { run: undefined }],
  ["invalid", "reconcile must be a function", { reconcile: { done: true } }],
  ["invalid", "In effect, id is missing", { id: undefined }],
  ["invalid", '"idempotent"?', { idempotant: true }],
  ["invalid", "input.at is a Date", { input: { at: new Date() } }],
  ["invalid", "leaseMs", { leaseMs: 0 }],
  ["unknown-item", '"draft"?', { reliesOn: ["drafft"] }],
  ["exists", "its kind is decision", { id: "draft" }],
])("a bad effect is %s, and says: %s", async (code, words, more) => {
  const { send, run } = await invoice();
  await expect(send(more)).rejects.toEqual(refusal(code, words));
  expect(run).not.toHaveBeenCalled();
});
