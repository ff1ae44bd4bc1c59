import { expect, test, vi } from "vitest";
import { importLedger, NotPerformed } from "../../src/index.js";
import { exported, onDurableStores } from "../stores/places.js";
import { given, opened } from "../support/given.js";
import { refusal, throwing } from "./support.js";

/** An agent that wants to refund, and the user who must agree. `ask` gives the id of the proposal that stopped it. */
function desk(ledger, name: object = { id: "refund" }) {
  const [agent, run] = [ledger.as("agent"), vi.fn(({ input }) => `paid ${input}`)];
  const refund = (input, more = {}) =>
    agent.effect({ ...name, approval: "user", reliesOn: ["policy"], input, cost: { usd: 1 }, run, ...more });
  const ask = async (input, more = {}) => {
    const error = await refund(input, more).catch((thrown) => thrown);
    expect(error).toEqual(refusal("authority", error.proposal));
    return error.proposal;
  };
  return { ledger, agent, run, refund, ask, open: () => ledger.status().proposals.map(({ id }) => id) };
}
const scene = async (name?: object) => desk(await given({ policy: [] }), name);

test("it is proposed once, holds up completion until it has run, and is charged only then", async () => {
  const { ledger, agent, run, refund, ask } = await scene();
  const proposal = await ask(120);
  const { seq } = ledger;
  expect([await ask(120), ledger.seq, ledger.get("refund")]).toEqual([proposal, seq, undefined]);
  expect(ledger.status()).toMatchObject({
    awaiting: [{ id: "refund", proposal, approved: false }],
    proposals: [{ id: proposal, needs: "user", commands: [{ op: "allow", id: "refund", input: 120 }] }],
    budgets: [],
  });
  await expect(ledger.complete()).rejects.toEqual(refusal("incomplete", 'await approval: "refund"'));
  await expect(agent.approve(proposal)).rejects.toEqual(refusal("authority"));
  await expect(agent.apply(ledger.status().proposals[0].commands)).rejects.toEqual(refusal("authority"));

  await ledger.approve(proposal);
  await expect(ledger.complete()).rejects.toEqual(refusal("incomplete", "have not run"));
  expect([await refund(120), await refund(120), run.mock.calls.length]).toEqual(["paid 120", "paid 120", 1]);
  expect(await ledger.complete()).toMatchObject({ awaiting: [], proposals: [], budgets: [{ spent: 1 }] });
});

test("another input or other pins withdraw the request, even an approved one", async () => {
  const { ledger, run, ask, open } = await scene();
  const first = await ask(120);
  const second = await ask(9000);
  expect(open()).toEqual([second]);
  await expect(ledger.approve(first)).rejects.toEqual(refusal("conflict", "withdrawn"));
  await ledger.approve(second);
  await ledger.revise("policy", { text: "New." });
  const third = await ask(9000);
  expect(ledger.status().awaiting).toEqual([{ id: "refund", proposal: third, approved: false }]);
  expect(run).not.toHaveBeenCalled();
});

test.each(["revise", "retract"])("a request cannot be approved once its grounds have met a %s", async (op) => {
  const { ledger, ask } = await scene();
  const proposal = await ask(120);
  await ledger[op]("policy", op === "revise" ? { text: "No refunds." } : {});
  expect(ledger.status().proposals[0].refusal).toMatchObject({ code: "conflict" });
  await expect(ledger.approve(proposal)).rejects.toEqual(refusal("conflict", '"policy"'));
  await ledger.decline(proposal);
  await ledger.complete();
});

test("nobody is asked about what could not run anyway", async () => {
  const { ledger, refund, open } = await scene();
  await ledger.budget("usd", 0);
  await expect(refund(1)).rejects.toEqual(refusal("budget"));
  await ledger.dispute("policy");
  await expect(refund(1, { cost: {} })).rejects.toEqual(refusal("unsupported"));
  expect(open()).toEqual([]);
});

test("a no stands without asking again, until the input changes or the user allows it after all", async () => {
  const { ledger, refund, ask, open } = await scene();
  const proposal = await ask(120);
  const [{ commands }] = ledger.status().proposals;
  await ledger.decline(proposal);
  await expect(refund(120)).rejects.toEqual(refusal("authority", "declined"));
  expect(open()).toEqual([]);
  await ledger.complete();
  await expect(ledger.apply([{ ...commands[0], input: 9000 }])).rejects.toEqual(refusal("conflict"));
  await ledger.apply(commands);
  expect(await refund(120)).toBe("paid 120");
});

test("the user can take a yes back until it is used", async () => {
  const { ledger, agent, refund, ask } = await scene();
  const proposal = await ask(120);
  await ledger.approve(proposal);
  await expect(agent.decline(proposal)).rejects.toEqual(refusal("authority"));
  await ledger.decline(proposal);
  await expect(refund(120)).rejects.toEqual(refusal("authority", "declined"));
  await ledger.complete();
});

test("a yes covers the retries of that input, and no other", async () => {
  const { ledger, refund, ask } = await scene();
  await ledger.approve(await ask(120));
  await expect(refund(120, { run: throwing(new NotPerformed("Busy.")) })).rejects.toThrow("Busy.");
  await ledger.approve(await ask(130));
  await expect(refund(130, { run: throwing(new Error("Timed out.")) })).rejects.toThrow("Timed out.");
  await expect(refund(9000, { idempotent: true })).rejects.toMatchObject({ code: "conflict", result: "paid 130" });
});

test("an agent cannot go round an open request, but a call that needs no approval drops it", async () => {
  const { ledger, agent, refund, ask } = await scene();
  await ask(120);
  await expect(agent.intend({ id: "refund", input: 5 })).rejects.toEqual(refusal("authority"));
  await expect(refund(120, { approval: undefined })).rejects.toEqual(refusal("authority"));
  expect(await refund(5, { approval: undefined })).toBe("paid 5");
  expect((await ledger.complete()).proposals).toEqual([]);
});

test("in a series each sending is approved, and going back to what was sent drops the request", async () => {
  const { ledger, refund, ask, open } = await scene({ series: "refund" });
  await ledger.approve(await ask("A"));
  await refund("A");
  await ask("B");
  await refund("A");
  expect(open()).toEqual([]);
  await ledger.approve(await ask("B"));
  await refund("B");
  await ask("A");
  expect(ledger.status().awaiting).toMatchObject([{ id: "refund#3" }]);
});

onDurableStores((fresh) => {
  test("two workers ask once, and the yes survives a restart, an export and an import", async () => {
    const [location, copy] = [await fresh(), await fresh()];
    const first = desk(await opened(location));
    await first.ledger.record({ id: "policy", kind: "instruction", text: "Refund." });
    const second = desk(await opened(location));
    await first.ask(1);
    const proposals = await Promise.all([first.ask(120), second.ask(120)]);
    expect(proposals[0]).toBe(proposals[1]);
    await first.ledger.approve(proposals[0]);
    await (await importLedger(copy, [await exported(first.ledger)])).close();
    const third = desk(await opened(copy));
    expect([await third.refund(120), (await third.ledger.verify()).ok]).toEqual(["paid 120", true]);
  });
});

test("on a selection, a new match needs a new approval, and an unrelated write does not", async () => {
  const { ledger, refund, ask } = await scene();
  const all = { reliesOn: [{ all: { prefix: "policy" } }] };
  const add = (id) => ledger.record({ id, kind: "decision", text: id });
  await ledger.approve(await ask(120, all));
  await add("policy2");
  const second = await ask(120, all);
  await add("policy3");
  await expect(ledger.approve(second)).rejects.toEqual(refusal("conflict"));
  await ledger.approve(await ask(120, all));
  await add("other");
  expect(await refund(120, all)).toBe("paid 120");
});
