import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { given, opened, scratch } from "../support/given.js";

const region = { kind: "instruction", text: "Ship to the EU only." };
const decision = (id, reliesOn) => ({ id, kind: "decision", text: id, reliesOn });

async function twoProcesses() {
  const file = join(scratch(), "ledger.db");
  const first = await opened(file);
  await first.record({ id: "region", ...region });
  return [first, await opened(file)];
}

test("work on a rule that someone else has changed meanwhile is born reopened", async () => {
  const [worker, user] = await twoProcesses();
  const heard = vi.fn();
  worker.subscribe(heard);
  await user.revise("region", { text: "The US too." });
  await vi.waitFor(() => expect(heard).toHaveBeenCalledOnce(), 10_000);

  // Catching up in the background is not seeing.
  expect(await worker.record(decision("early", ["region"]))).toMatchObject({ reopened: ["early"] });
  expect(await worker.record(decision("late", ["region"]))).toMatchObject({ reopened: [] });
});

test("sync moves what a bare id pins", async () => {
  const [worker, user] = await twoProcesses();
  await user.revise("region", { text: "The US too." });
  await worker.sync();
  expect(await worker.record(decision("plan", ["region"]))).toMatchObject({ reopened: [] });
});

test.each([{}, { ifSeq: undefined }])("racing recipes lose no update, with the options %o", async (options) => {
  const ledgers = await twoProcesses();
  await ledgers[0].record({ id: "tally", kind: "observation", data: { count: 0 } });
  const add = (ledger) => ledger.revise("tally", (draft) => draft.data.count++, options);
  await Promise.all([...ledgers, ...ledgers, ...ledgers].map(add));
  await ledgers[0].sync();
  expect(ledgers[0].get("tally").data).toEqual({ count: 6 });
});

test("a recipe may return the fields to replace, unless it has edited the draft", async () => {
  const ledger = await given();
  await ledger.record({ id: "load", kind: "observation", text: "Load", data: { rows: [{ text: "a" }] } });
  await ledger.revise("load", (draft) => ({ ...draft, text: "Peak" }));
  await ledger.revise("load", ({ data }) => ({ data: { rows: [...data.rows, { text: "b" }] } }));
  expect(ledger.get("load")).toMatchObject({ text: "Peak", data: { rows: [{ text: "a" }, { text: "b" }] } });
  await ledger.revise("load", (draft) => (draft.data = { text: "c" }));
  expect(ledger.get("load")).toMatchObject({ text: "Peak", data: { text: "c" }, version: 4 });
});

test.each([{ after: ["where"] }, { unread: true }, { session: "chat:a" }, { title: "Ship" }])(
  "a recipe that edits nothing, beside the mark %o, vouches for nothing",
  async (mark) => {
    const ledger = await given({
      load: [],
      where: { kind: "question" },
      goal: { kind: "criterion", reliesOn: ["load"] },
    });
    await ledger.revise("load", { text: "Twice as much." });
    await ledger.revise("goal", () => {}, mark);
    expect(ledger.get("goal")).toMatchObject({ ...mark, status: "reopened" });
  },
);

test("an async recipe is refused, since its later edits would be lost", async () => {
  const ledger = await given({ a: [] });
  const recipe = async (draft) => {
    draft.data = 1;
    draft.text = await "late";
  };
  await expect(ledger.revise("a", recipe)).rejects.toThrow("cannot be async");
  expect(ledger.seq).toBe(1);
});

test("subscribing takes a function", async () => {
  const ledger = await given();
  expect(() => ledger.subscribe("change")).toThrow("expected a function");
});

test("a listener hears each change once, may write, and cannot fail the write", async () => {
  const ledger = await given({ a: [], b: [["a"]] });
  const warned = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  const heard = [];
  ledger.subscribe(() => Promise.reject(new Error("broken")));
  const stop = ledger.subscribe(({ seq, reopened }) => heard.push(seq) && reopened.length > 0 && ledger.confirm("a"));
  await ledger.retract("a");
  await ledger.confirm("a");
  stop();
  await ledger.retract("a");
  expect(heard).toEqual([2, 3]);
  expect(warned).toHaveBeenCalledWith(expect.stringContaining("broken"));
  warned.mockRestore();
});

test("an agent proposes what it may not do, and only a person answers", async () => {
  const ledger = await given({ region, rollout: [["region"]] });
  const agent = ledger.as("agent");
  const commands = [{ op: "revise", id: "region", text: "The US too." }];
  await expect(agent.apply(commands)).rejects.toMatchObject({ code: "authority" });
  await expect(agent.propose([{ op: "retract", id: "regoin" }])).rejects.toMatchObject({ code: "unknown-item" });

  const { id } = await agent.propose(commands, { reason: "They said so." });
  expect(ledger.get("region")).toMatchObject({ version: 1, proposals: [id] });
  const [{ whatIf, needs }] = ledger.status().proposals;
  expect([whatIf.reopened, needs]).toEqual([["rollout"], "user"]);
  await expect(agent.approve(id)).rejects.toMatchObject({ code: "authority" });
  expect(await ledger.approve(id)).toEqual(whatIf);
  await expect(ledger.decline(id)).rejects.toMatchObject({ code: "conflict" });
  expect(ledger.get("region").proposals).toBeUndefined();
});

test("a handle cannot raise its own authority", async () => {
  const agent = (await given()).as({ name: "scout", authority: "agent" });
  expect(() => agent.as("user")).toThrow(expect.objectContaining({ code: "authority" }));
});

test("an old rule is never found bare", async () => {
  const ledger = await given({ region: { ...region, scope: { env: "prod" } } });
  await ledger.revise("region", { text: "Anywhere." });
  await ledger.retract("region");
  expect(await ledger.search("SHIP eu")).toMatchObject([
    { id: "region", version: 1, outdated: true, status: "retracted", authority: "user", scope: { env: ["prod"] } },
  ]);
});

test("a graph takes any id, and leaves Object.prototype alone", async () => {
  const ledger = await given();
  const ids = ["__proto__", "$__proto__", "constructor", "toString", "plain"];
  await ledger.apply(ids.map((id, at) => ({ op: "record", ...decision(id, ids.slice(0, at)) })));
  const graph = ledger.toGraph();
  expect(graph.mapNodes((_, { id }) => id)).toEqual(ids);
  expect([graph.size, graph.inDegree("plain"), Object.keys(Object.prototype)]).toEqual([10, 4, []]);
});

test("closing finishes the writes that were asked for, and refuses later ones", async () => {
  const [ledger, other] = await twoProcesses();
  const written = ledger.record(decision("plan", []));
  await ledger.close();
  await other.sync();
  expect([(await written).seq, other.seq]).toEqual([2, 2]);
  await expect(ledger.retract("plan")).rejects.toMatchObject({ code: "storage" });
});

test("an effect's key can be looked up while it is in doubt", async () => {
  const ledger = await given();
  const sent = await ledger.effect({ id: "pay", run: ({ key }) => Promise.reject(key) }).catch((key) => key);
  expect([ledger.key("pay"), ledger.get("pay").phase]).toEqual([sent, "in-doubt"]);
});

test("with create: false, a ledger that is not there is refused, and not made", async () => {
  const file = join(scratch(), "ledger.db");
  await expect(opened(file, { create: false })).rejects.toMatchObject({ code: "storage" });
  expect(existsSync(file)).toBe(false);
  await opened(file, { name: "launch" });
  await expect(opened(file, { name: "lanuch", create: false })).rejects.toThrow('Did you mean "launch"?');
});
