import { describe, expect, test, vi } from "vitest";
import { NotPerformed } from "../../src/index.js";
import { onDurableStores, PADDING } from "../stores/places.js";
import { given, opened } from "../support/given.js";
import { paused, refusal, throwing } from "./support.js";

/** `send` mails a draft in a series, and `sent` is what really went out. */
function mailer(ledger, sent = []) {
  const run = ({ input }) => `receipt ${sent.push(input)}`;
  const send = (input, more = {}) => ledger.effect({ series: "mail", reliesOn: ["draft"], input, run, ...more });
  return { ledger, sent, send, edit: (text) => ledger.revise("draft", { text }) };
}
const scene = async (options = {}) => mailer(await given({ draft: [] }, options));
const phases = (ledger) => ledger.items({ kind: "effect" }).map(({ id, phase }) => `${id} ${phase}`);

test("A, B, A sends three times, each under a key of its own, and leaves nothing stale", async () => {
  const { ledger, send, sent, edit } = await scene();
  for (const input of ["A", "B", "A"]) {
    await edit(input);
    await send(input);
    await send(input);
  }
  expect(sent).toEqual(["A", "B", "A"]);
  expect(ledger.items({ kind: "effect" }).map(({ id, series, replacedBy }) => [id, series, replacedBy])).toEqual([
    ["mail#1", "mail", "mail#2"],
    ["mail#2", "mail", "mail#3"],
    ["mail#3", "mail", undefined],
  ]);
  await ledger.complete();
  expect((await ledger.retract("draft")).effects).toEqual(["mail#3"]);
});

test("an equal input stands on the present supports, and a further call writes nothing", async () => {
  const { ledger, send, sent, edit } = await scene();
  await send({ to: "a", body: "b" });
  expect((await edit("Other words.")).effects).toEqual(["mail#1"]);
  expect(await send({ body: "b", to: "a" })).toBe("receipt 1");
  expect(ledger.get("mail#1")).toMatchObject({ stale: false, supports: [[{ id: "draft", version: 2 }]] });
  const { seq } = ledger;
  await send({ to: "a", body: "b" });
  expect([sent.length, ledger.seq]).toEqual([1, seq]);
});

test("an equal input stays stale on supports that are out, and a slow worker's old pins do not make it so", async () => {
  const { ledger, send, edit } = await scene();
  const old = ledger.get("draft");
  await edit("New.");
  await send("A");
  await send("A", { reliesOn: [old] });
  expect(ledger.status().stale).toEqual([]);
  await ledger.retract("draft");
  expect(await send("A")).toBe("receipt 1");
  expect(ledger.status().stale).toEqual(["mail#1"]);
  await expect(send("B")).rejects.toEqual(refusal("unsupported"));
});

test("a failed attempt is not the latest sent, and replaces nothing", async () => {
  const { ledger, send, sent, edit } = await scene();
  const run = throwing(new NotPerformed("Busy."));
  await send("A");
  await edit("B");
  await expect(send("B", { run })).rejects.toThrow("Busy.");
  await expect(send("B", { run })).rejects.toThrow("Busy.");
  expect(ledger.status().stale).toEqual(["mail#1"]);
  expect(await send("A")).toBe("receipt 1");
  await send("C");
  expect([sent, phases(ledger)]).toEqual([
    ["A", "C"],
    ["mail#1 done", "mail#2 failed", "mail#3 done"],
  ]);
});

describe("one in doubt", () => {
  async function inDoubt() {
    const mail = await scene();
    await expect(mail.send("A", { run: throwing(new Error("Timed out.")) })).rejects.toThrow("Timed out.");
    return mail;
  }

  test.each([
    ["happened", "B", { reconcile: () => ({ done: true }) }, ["B"], ["mail#1 done", "mail#2 done"]],
    ["happened", "A", { reconcile: () => ({ done: true }) }, [], ["mail#1 done"]],
    ["did not happen", "B", { reconcile: () => ({ done: false }) }, ["B"], ["mail#1 failed", "mail#2 done"]],
    ["did not happen", "A", { reconcile: () => ({ done: false }) }, ["A"], ["mail#1 done"]],
    ["is idempotent", "A", { idempotent: true }, ["A"], ["mail#1 done"]],
  ])("that %s is dealt with before %s is sent on new supports", async (_, input, more, expected, outcome) => {
    const { ledger, send, sent, edit } = await inDoubt();
    await edit("New.");
    await send(input, more);
    expect([sent, phases(ledger)]).toEqual([expected, outcome]);
    await ledger.complete();
  });

  test("is repeated with its own input first, if it is idempotent and its supports hold", async () => {
    const { send, sent } = await inDoubt();
    expect(await send("B", { idempotent: true })).toBe("receipt 2");
    expect(sent).toEqual(["A", "B"]);
  });

  test.each([{}, { idempotent: true }])("stops the series when it cannot be resolved, with %o", async (more) => {
    const { send, sent, edit } = await inDoubt();
    await edit("B");
    await expect(send("B", more)).rejects.toEqual(refusal("in-doubt", '"mail#1"'));
    expect(sent).toEqual([]);
  });
});

test("an input that was compensated refuses, and another goes out", async () => {
  const { ledger, send, sent } = await scene();
  await send("A");
  await send("B");
  await ledger.compensate("mail#2", () => {});
  await expect(send("B")).rejects.toEqual(refusal("unsupported", "compensated"));
  await send("A");
  expect(sent).toEqual(["A", "B", "A"]);
});

test("taking back a done makes the one before the latest again, and a late done changes no order", async () => {
  const { ledger, send, sent, edit } = await scene();
  await send("A");
  await edit("B");
  await send("B");
  await ledger.settle("mail#2", { phase: "failed" });
  expect(ledger.status().stale).toEqual(["mail#1"]);
  await edit("C");
  await send("C");
  await ledger.settle("mail#2", { phase: "done" });
  await send("C");
  expect([sent, ledger.status().stale]).toEqual([["A", "B", "C"], []]);
});

test("a redacted input is still recognised, and does not come back", async () => {
  const { ledger, send, sent } = await scene();
  await send("secret");
  await ledger.redact("mail#1");
  await send("secret");
  expect(JSON.stringify(await ledger.history())).not.toContain("secret");
  await send("other");
  expect(sent).toEqual(["secret", "other"]);
});

test("the gate sees each new member once, and no repeat", async () => {
  const gate = vi.fn(() => "accept");
  const { send } = await scene({ gate });
  gate.mockClear();
  for (const input of ["A", "A", "B"]) await send(input);
  expect(gate.mock.calls.map(([{ op, id }]) => `${op} ${id}`)).toEqual(["intend mail#1", "intend mail#2"]);
});

test("a series goes on in a delegate and after a merge, where what was replaced is not stale", async () => {
  const { ledger, send, sent, edit } = await scene();
  const delegate = mailer(await given(), sent);
  await send("A", { reliesOn: [] });
  await edit("B");
  await send("B");
  await delegate.ledger.accept(await ledger.handoff({ id: "job", task: "Mail.", for: ["draft"] }));
  await delegate.send("B");
  await delegate.ledger.record({ id: "note", kind: "observation", text: "C" });
  await delegate.send("C", { reliesOn: ["note"] });
  await delegate.ledger.revise("note", { text: "D" });
  await delegate.send("D", { reliesOn: ["note"] });
  await ledger.merge(delegate.ledger.result());
  await send("D");
  expect([sent, ledger.status().stale]).toEqual([["A", "B", "C", "D"], []]);
});

test.each([
  ["invalid", "not both", { id: "x" }],
  ["invalid", "needs an input", { input: undefined }],
  ["invalid", "series", { series: "" }],
  ["exists", '"taken#1"', { series: "taken" }],
])("a bad series is %s, and says: %s", async (code, words, more) => {
  const { ledger, send, sent } = await scene();
  await ledger.record({ id: "taken#1", kind: "decision", text: "Mine." });
  await expect(send("A", more)).rejects.toEqual(refusal(code, words));
  expect(sent).toEqual([]);
});

onDurableStores((fresh) => {
  test("two workers that race send once, and a replay or a snapshot finds nothing stale", async () => {
    const [location, sent, slow] = [await fresh(), [], paused()];
    const first = mailer(await opened(location), sent);
    await first.ledger.apply([{ op: "record", id: "draft", kind: "decision", text: "A" }, ...PADDING]);
    const second = mailer(await opened(location), sent);
    await Promise.all([first.send("A"), second.send("A")]);
    await first.edit("B");
    const running = first.send("B", { run: slow.run });
    await slow.started;
    await second.ledger.sync();
    const waiting = second.send("B");
    slow.resolve("slow");
    expect([await running, await waiting, sent]).toEqual(["slow", "slow", ["A"]]);
    await first.ledger.close();
    const again = await opened(location);
    expect([again.status().stale, (await again.verify()).ok]).toEqual([[], true]);
  });
});

test("on a selection, a new match makes the latest stale, until an equal input stands on that too", async () => {
  const { ledger, send, sent } = await scene();
  const all = { reliesOn: [{ all: { prefix: "draft" } }] };
  await send("A", all);
  const { seq: seen } = ledger;
  expect((await ledger.record({ id: "draft2", kind: "decision", text: "More." })).effects).toEqual(["mail#1"]);
  await expect(send("B", { ...all, seen })).rejects.toEqual(refusal("unsupported"));
  await send("A", all);
  const { seq } = ledger;
  await send("A", all);
  expect([sent, ledger.status().stale, ledger.seq]).toEqual([["A"], [], seq]);
});
