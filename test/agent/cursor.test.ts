import { describe, expect, test } from "vitest";
import { Cursor } from "../../src/agent/cursor.js";
import { agentIn, pay } from "../adapters/agent.js";
import { DRIVERS } from "../adapters/frameworks.mjs";
import { agent, contextOf } from "../hooks/agent.js";
import { connect, hosted, listening, overHttp } from "../mcp/host.js";
import { cli } from "../support/cli.js";
import { given, opened } from "../support/given.js";

/** Ways for a rule to leave and come back. The reader is shown the rules in between. */
const RETURNS = {
  confirm: [(ledger, id) => ledger.retract(id), (ledger, id) => ledger.confirm(id)],
  "confirm, after it was superseded": [
    (ledger, id) => ledger.record({ kind: "decision", text: "Anything goes.", supersedes: [id] }),
    (ledger, id) => ledger.confirm(id),
  ],
  "an undone revision": [
    (ledger, id) => ledger.revise(id, { text: "Anything goes." }),
    (ledger, id) => ledger.revise(id, { text: ledger.versions(id)[0].text }),
  ],
};

describe.each(Object.entries(RETURNS))("a rule that comes back through %s", (_, [lift, restore]) => {
  test("is unread over MCP", async () => {
    const { call, person } = await hosted();
    await lift(person, "region");
    expect((await call("brief")).unread).toBeUndefined();
    await restore(person, "region");
    expect((await call("search", { words: "nothing" })).unread.ids).toEqual(["region"]);
    expect(Object.keys(await call("brief"))).toEqual(["text", "seq", "omitted"]);
  });

  test.each(Object.keys(DRIVERS))("stops an effect that was decided without it, in %s", async (framework) => {
    const { results, person, paid } = await agentIn(framework);
    await lift(person, "limit");
    const whileThinking = async () => (await restore(person, "limit")) && [pay("acme", 9000)];
    expect(await results([whileThinking, [pay("globex")]])).toEqual([
      expect.stringContaining('"limit" changed'),
      "receipt-1",
    ]);
    expect(paid).toEqual(["globex"]);
  });

  test("is told at the next prompt, once, by the hooks", async () => {
    const { ledger, prompt, start } = await agent();
    await prompt("rule region: Serve Europe only.");
    await lift(ledger, "region");
    await start();
    expect(await prompt("Go on.")).toEqual({});
    await restore(ledger, "region");
    expect(contextOf(await prompt("Go on."))).toMatch(/have changed.*\n- MUST .*Serve Europe only\.$/);
    expect(await prompt("Go on.")).toEqual({});
  });
});

test("each session hears of another's rule, and of a lifted one without its wording", async () => {
  const { ledger, prompt } = await agent();
  await prompt("rule old: Use tabs.");
  await prompt("rule new: Be brief.", { session_id: "s2" });
  await ledger.retract("old");
  const told = contextOf(await prompt("Go on."));
  expect(told).toMatch(/Be brief\.\n- "old" no longer applies\.$/);
  expect(contextOf(await prompt("Go on.", { session_id: "s2" }))).not.toContain("Be brief.");
});

test("rules that do not fit in one answer come with the next", async () => {
  const { ledger, prompt } = await agent();
  await prompt("Hello.");
  const texts = ["a", "b", "c"].map((letter) => letter.repeat(4000));
  await ledger.apply(texts.map((text) => ({ op: "record", kind: "instruction", text })));
  const told = [contextOf(await prompt("One.")), contextOf(await prompt("Two."))];
  expect(told.map((context) => texts.filter((text) => context.includes(text)).length)).toEqual([2, 1]);
});

test("a client with an address of its own keeps its place when the server starts again", async () => {
  const project = cli();
  const person = await opened(project.db);
  await person.record({ id: "region", kind: "instruction", text: "EU." });
  const client = async () => connect(overHttp(`${(await listening(project)).url}?client=reviewer`));
  await (await client()).call("brief");
  await person.revise("region", { text: "US." });
  const { call } = await client();
  expect((await call("record", { id: "a", kind: "decision", text: "a", reliesOn: ["region"] })).reopened).toEqual([
    "a",
  ]);
});

test("a reader's own write is not news, but another's just before it is", async () => {
  const ledger = await given({ a: [], b: [] });
  const cursor = new Cursor(ledger, ledger.seq);
  await cursor.write(async () => {
    await ledger.as("agent").revise("b", { text: "Theirs." });
    return ledger.apply(["a", "b"].map((id) => ({ op: "dispute", id })));
  });
  expect([cursor.corrections, cursor.versionShown("b")]).toEqual([["b"], 1]);
});

test("a stored cursor holds what is unread, and is not written again for nothing", async () => {
  const ledger = await given({ a: [], b: [] });
  const stored = () => new Cursor(ledger, ledger.seq, { name: "reader" });
  await stored().save();
  await ledger.apply(["a", "b"].map((id) => ({ op: "revise", id, text: "New." })));
  const cursor = stored();
  cursor.showVersions([
    { id: "a", version: 2 },
    { id: "b", version: 1 },
  ]);
  await cursor.save();
  const { seq } = ledger;
  await stored().save();
  expect([stored().corrections, ledger.seq]).toEqual([["b"], seq]);
});

test("over MCP a selection waits until its matches have been read, and conflicts are reported", async () => {
  const { call, refused, person } = await hosted();
  const plan = { id: "plan", kind: "decision", text: "A plan.", reliesOn: [{ all: { kind: "instruction" } }] };
  await person.record({ id: "cap", kind: "instruction", text: "Spend nothing." });
  expect((await refused("record", plan)).message).toContain('"cap"');
  await call("brief");
  await call("record", plan);
  expect((await person.record({ kind: "instruction", text: "Be brief." })).reopened).toEqual(["plan"]);
  for (const text of ["90", "120"]) await call("record", { id: text, kind: "observation", text, about: "price" });
  expect(await call("resume")).toMatchObject({
    conflicts: [{ about: "price" }],
    next: expect.stringContaining("conflicts"),
  });
});

test("an adapter's effect does not run on a selection that has changed since the model's brief", async () => {
  const { results, person, paid } = await agentIn("ai");
  const quote = (id) => person.record({ id, kind: "observation", text: id });
  const whileThinking = async () => (await quote("quote/1")) && [pay("acme")];
  const effects = { pay: { reliesOn: [{ all: { prefix: "quote/" } }] } };
  const [first] = await results([whileThinking, [pay("globex")]], { effects });
  expect([first, paid]).toEqual([expect.stringContaining('"quote/1" changed'), ["globex"]]);
  expect((await quote("quote/2")).effects).toEqual(["job/pay/1"]);
});
