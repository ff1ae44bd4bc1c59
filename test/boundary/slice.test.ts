import { readFileSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import * as z from "zod";
import { sealed, sliceSchema } from "../../src/core/model/slice.js";
import { importLedger, renderSlice } from "../../src/index.js";
import { given, opened, statuses } from "../support/given.js";

const rule = (text, more = {}) => ({ kind: "instruction", text, ...more });
const ids = ({ items }) => items.map(({ id }) => id);
const sent = (value) => JSON.parse(JSON.stringify(value));
const resealed = ({ digest: _, ...body }) => sealed(body.type, body);

async function delegate(slice) {
  const child = await opened();
  await child.accept(sent(slice));
  return child;
}

test("a slice holds what the task rests on, the rules in its scope, and what was done outside", async () => {
  const ledger = await given({
    eu: rule("Keep data in the EU."),
    us: rule("File the US forms.", { scope: { region: "US" } }),
    lifted: rule("Use blue."),
    done: { kind: "criterion", text: "Three providers." },
    volume: { kind: "assumption" },
    plan: [["volume"]],
    later: [["plan"]],
    mail: { kind: "effect", reliesOn: ["later"] },
    bounced: { kind: "effect", phase: "failed", reliesOn: ["plan"] },
    unrelated: [],
  });
  await ledger.retract("lifted");
  const slice = ledger.slice({ task: "Research", for: ["plan"], scope: { region: "EU" } });
  expect(slice).toMatchObject({ task: "Research", seq: 2 });
  expect(ids(slice)).toEqual(["eu", "done", "volume", "plan", "mail"]);
  expect(sent(slice)).toStrictEqual(slice);
  expect(ids((await delegate(slice)).slice({ for: ["plan"] }))).toEqual(ids(slice));
});

test("of alternatives it carries those that hold, and all of them when none does", async () => {
  const ledger = await given({ a: [], b: [], c: [], choice: [["a"], ["b"], ["c"]] });
  await ledger.apply([
    { op: "retract", id: "a" },
    { op: "dispute", id: "b" },
  ]);
  expect(ids(ledger.slice({ for: ["choice"] }))).toEqual(["c", "choice"]);
  await ledger.apply([
    { op: "retract", id: "b" },
    { op: "retract", id: "c" },
  ]);
  expect(ids(ledger.slice({ for: ["choice"] }))).toEqual(["a", "b", "c", "choice"]);
});

test("the published schema is the one that slices are checked by", async () => {
  const published = JSON.parse(readFileSync("docs/slice.schema.json", "utf8"));
  expect(published).toEqual(z.toJSONSchema(sliceSchema(), { io: "input", unrepresentable: "any" }));
  const ledger = await given({
    eu: rule("EU only.", { scope: { env: "prod" } }),
    plan: { data: [1], reliesOn: ["eu"] },
  });
  const slice = sent(ledger.slice({ for: ["plan"], budget: { usd: 1 } }));
  expect(new Validator(published, "2020-12").validate(slice).errors).toEqual([]);
  slice.items[0].scope = { env: 1 };
  expect(new Validator(published, "2020-12").validate(slice).valid).toBe(false);
});

test("accepted items can only be disputed, which lowers what rests on them", async () => {
  const parent = await given({ price: [], plan: [["price"]] });
  const child = await delegate(parent.slice({ for: ["plan"] }));
  for (const op of ["retract", "reaffirm"])
    await expect(child[op]("price")).rejects.toMatchObject({ code: "authority" });
  await expect(child.revise("price", { text: "x" })).rejects.toMatchObject({ code: "authority" });
  expect(await child.dispute("price", { reason: "The page says 12." })).toMatchObject({ uncertain: ["plan"] });

  await parent.merge(child.result());
  expect(parent.get("price").disputes).toMatchObject([{ authority: "agent", reason: "The page says 12." }]);
});

test("a newer slice reopens the delegate's work, and lifts the rules that it lacks", async () => {
  const parent = await given({ eu: rule("EU only."), tone: rule("Be brief."), typo: rule("Cite sorces.") });
  const older = parent.slice();
  const child = await delegate(older);
  for (const id of ["eu", "tone", "typo"])
    await child.record({ id: `${id}-work`, kind: "artifact", text: id, reliesOn: [id] });
  await parent.revise("eu", { text: "EU or UK." });
  await parent.revise("typo", { text: "Cite sources.", material: false });
  await parent.retract("tone");

  expect(await child.accept(parent.slice())).toMatchObject({ reopened: ["eu-work", "tone-work"] });
  const { seq } = child;
  expect((await child.accept(parent.slice())).seq).toBe(seq);
  await expect(child.accept(older)).rejects.toMatchObject({ code: "conflict" });
});

test("a damaged, foreign or newer slice is refused, and nothing is written", async () => {
  const parent = await given({ eu: rule("EU only.") });
  const child = await given({ mine: [] });
  const slice = sent(parent.slice());
  const refused = (value, code, message, ledger = child) =>
    expect(ledger.accept(value)).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  await refused({ ...slice, items: [{ ...slice.items[0], force: "may" }] }, "invalid", "digest");
  await refused({ ...slice, items: [] }, "invalid", "digest");
  await refused({ ...slice, digest: undefined }, "invalid", "digest is missing");
  await refused({ ...slice, format: 4 }, "invalid", "newer format 4");
  await refused(JSON.stringify(slice), "invalid", "not a slice");
  await refused(slice, "authority", "user authority", child.as("agent"));
  await refused(slice, "invalid", "came from this ledger", parent);
  await refused((await given({ mine: [] })).slice({ for: ["mine"] }), "exists", '"mine"');
  expect(child.seq).toBe(1);
});

test("a correction reopens the handoff, and the work that comes back", async () => {
  const parent = await given({ eu: rule("EU only."), hint: rule("Prefer tables.", { force: "should" }) });
  const child = await delegate(await parent.handoff({ id: "research", to: "scout", task: "Research" }));
  await child.record({ id: "page", kind: "observation", text: "Hosted in Dublin." });
  await child.record({ id: "shortlist", kind: "decision", text: "One.", reliesOn: ["page"] });

  expect(await parent.revise("eu", { text: "Germany only." })).toMatchObject({ reopened: ["research"] });
  expect(parent.get("research").data.to).toBe("scout");
  expect(await parent.merge(sent(child.result()))).toMatchObject({ reopened: ["shortlist"] });
  expect(parent.get("shortlist").supports).toEqual([
    [
      { id: "page", version: 1 },
      { id: "eu", version: 1 },
    ],
  ]);

  // Told of the change, the delegate's untouched work is still of the old rule.
  await child.accept(await parent.handoff({ id: "research", to: "scout", task: "Research" }));
  await child.record({ id: "note", kind: "artifact", text: "Made after the change." });
  await parent.merge(child.result());
  expect(statuses(parent)).toMatchObject({ research: "valid", shortlist: "reopened", note: "valid" });

  await child.revise("shortlist", { text: "None." });
  expect(await parent.merge(child.result())).toMatchObject({ restored: ["shortlist"] });
});

test("merging twice writes once, and keeps the sender's corrections", async () => {
  const parent = await given({ eu: rule("EU only.") });
  const child = await delegate(parent.slice());
  await child.record({ id: "list", kind: "artifact", text: "Draft" });
  const first = child.result();
  await parent.merge(first);
  await parent.revise("list", { text: "Corrected" });
  await child.record({ id: "summary", kind: "artifact", text: "Of the draft", reliesOn: ["list"] });

  expect(await parent.merge(child.result())).toMatchObject({ reopened: ["summary"] });
  const { seq } = parent;
  await parent.merge(first);
  await parent.merge(child.result());
  expect([parent.seq, parent.get("list").text]).toEqual([seq, "Corrected"]);
});

test("a rule added meanwhile puts the work in review", async () => {
  const parent = await given({ elsewhere: rule("US forms.", { scope: { region: "US" } }) });
  const child = await delegate(parent.slice({ scope: { region: "EU" } }));
  await child.record({ id: "list", kind: "artifact", text: "Draft" });
  await child.record({ id: "test", kind: "artifact", text: "Draft", scope: { env: "test" } });
  await parent.record({ id: "audit", ...rule("Audited only.", { scope: { env: "prod" } }) });
  expect(await parent.merge(child.result())).toMatchObject({ reopened: [], review: ["list"] });
});

test("a colliding id is refused, and a prefix lets it in", async () => {
  const parent = await given({ list: [] });
  const child = await delegate(parent.slice());
  await child.record({ id: "list", kind: "decision", text: "list" });
  await child.record({ id: "pick", kind: "decision", text: "pick", reliesOn: ["list"] });
  await expect(parent.merge(child.result())).rejects.toMatchObject({ code: "exists" });
  await parent.merge(child.result(), { prefix: "a/" });
  expect(parent.get("a/pick").supports).toEqual([[{ id: "a/list", version: 1 }]]);
});

test("a delegate's effects and answers come back, and its rules have agent authority", async () => {
  const parent = await given({ done: { kind: "criterion" } });
  const child = await delegate(parent.slice());
  await child.record({ id: "own", ...rule("Use a table.") });
  await child.effect({ id: "mail", input: { to: "x" }, run: () => "sent" });
  await child.intend({ id: "pay" });
  await child.record({ id: "proof", kind: "observation", text: "Sent.", answers: "done", reliesOn: ["mail"] });
  await parent.merge(child.result());
  expect(parent.get("own").authority).toBe("agent");
  expect(parent.get("mail")).toMatchObject({ phase: "done", input: { to: "x" }, result: "sent" });
  expect(parent.status()).toMatchObject({ inDoubt: ["pay"], unmet: [] });
});

test("a result that this ledger cannot vouch for is refused, and nothing is written", async () => {
  const parent = await given({ eu: rule("EU only.") });
  const resultOf = async (slice) => {
    const child = await delegate(slice);
    await child.record({ id: "list", kind: "artifact", text: "Draft" });
    return sent(child.result());
  };
  const slice = sent(parent.slice());
  const result = await resultOf(slice);
  await parent.record({ id: "later", kind: "decision", text: "later" });
  const refused = (value, code, message) =>
    expect(parent.merge(value)).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  const withItem = (fields) => ({ ...result, items: [{ ...result.items[0], ...fields }] });

  await refused(await resultOf((await given({ eu: rule("EU only.") })).slice()), "invalid", "another ledger");
  await refused(await resultOf(resealed({ ...slice, seq: 9 })), "invalid", "seq 9");
  await refused(await resultOf(resealed({ ...slice, items: [] })), "invalid", "could not have issued");
  await refused(resealed(withItem({ authority: "user" })), "authority", "claims user");
  await refused(resealed(withItem({ supports: [[{ id: "eu", version: 7 }]] })), "invalid", "version 7");
  await refused(withItem({ text: "Changed" }), "invalid", "digest");
  await refused(slice, "invalid", "not a result");
  expect(parent.seq).toBe(2);
});

test("a result still merges after something in its slice was redacted", async () => {
  const parent = await given({ key: { text: "secret" } });
  const child = await delegate(parent.slice({ for: ["key"] }));
  await child.record({ id: "list", kind: "artifact", text: "Draft", reliesOn: ["key"] });
  await parent.redact("key");
  await parent.merge(child.result());
  expect(parent.get("list").status).toBe("valid");
});

test("a handoff sets a share of a budget aside, once, and the delegate cannot pass it", async () => {
  const parent = await given();
  await parent.budget("usd", 10);
  await parent.handoff({ id: "research", budget: { usd: 3 } });
  const child = await delegate(await parent.handoff({ id: "research", budget: { usd: 4 } }));
  expect(parent.status().budgets).toMatchObject([{ spent: 4 }]);
  await expect(child.spend("usd", 5)).rejects.toMatchObject({ code: "budget" });
  await expect(child.as("agent").budget("usd", 9)).rejects.toMatchObject({ code: "authority" });
  await expect(parent.handoff({ id: "more", budget: { usd: 7 } })).rejects.toMatchObject({ code: "budget" });
  expect(() => parent.slice({ budget: { usd: 7 } })).toThrow(/6 left/);
});

test("a delegate's ledger can be exported, with an effect's input and a rule whose support stayed behind", async () => {
  const parent = await given({
    law: [],
    eu: rule("EU only.", { reliesOn: ["law"] }),
    pay: { kind: "effect", input: 120 },
  });
  const child = await delegate(parent.slice({ for: ["pay"] }));
  const copy = await importLedger(":memory:", child.export());
  expect([copy.items(), copy.get("pay").input]).toEqual([child.items(), 120]);
  await copy.close();
});

test("an order travels among the items that do, both ways, and changing it reopens nothing", async () => {
  const parent = await given({
    cause: { kind: "question" },
    paid: { kind: "criterion", after: ["cause", "booked"] },
    booked: { kind: "criterion" },
  });
  const due = (ledger) => ledger.status().next.map(({ id }) => id);
  const slice = await parent.handoff({ id: "trip" });
  expect(slice.format).toBe(3);
  expect(renderSlice(slice)).toContain("- paid is best taken after booked.\n");
  const child = await delegate(slice);
  expect(due(child)).toEqual(["booked"]);
  expect((await child.accept(sent(slice))).seq).toBe(1);
  expect((await child.verify()).problems).toEqual([]);

  await child.record({ id: "where", kind: "question", text: "Where?" });
  await child.record({ id: "when", kind: "question", text: "When?", after: ["where", "booked"] });
  await parent.merge(child.result(), { prefix: "trip/" });
  expect(parent.get("trip/when").after).toEqual(["trip/where", "booked"]);

  await parent.revise("paid", { after: [] });
  expect((await child.accept(await parent.handoff({ id: "trip" }))).reopened).toEqual([]);
  expect(due(child)).toEqual(["paid", "booked", "where"]);

  for (const after of [["paid"], ["stranger"]]) {
    const forged = sent(slice);
    forged.items[1].after = after;
    await expect(delegate(resealed(forged))).rejects.toThrow(/ring|stranger/);
  }
});
