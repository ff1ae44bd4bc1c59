import { expect, test } from "vitest";
import { readTranscript } from "../../src/hosts/transcripts/index.js";
import { ledgers, open, renderSlice } from "../../src/index.js";
import { given } from "../support/given.js";

const loop = { inner: {} };
loop.inner = { loop };
const nested = (depth) => Array.from({ length: depth }).reduce((value) => [value], 0);
const item = { id: "rollout", kind: "decision", text: "Frankfurt first." };

test.each([
  [{ relieson: ["region"] }, "invalid", 'no field "relieson". Did you mean "reliesOn"?'],
  [{ kind: "decison" }, "invalid", 'Did you mean "decision"?'],
  [
    { reliesOn: ["regoin"] },
    "unknown-item",
    '"rollout" relies on "regoin", which does not exist. Did you mean "region"?',
  ],
  [{ kind: undefined }, "invalid", "kind is missing. It must be one of observation,"],
  [{ seen: -1 }, "invalid", "In seen, expected number to be >=0"],
  [{ reliesOn: [{ id: "region", version: 2 }] }, "invalid", "version 2, which does not exist"],
  [{ supports: ["a", "b"] }, "invalid", 'reliesOn: ["a", "b"] for a and b, or supports: [["a"], ["b"]]'],
  [{ supports: [[]] }, "invalid", "cannot be empty"],
  [{ supports: [["region"]], reliesOn: ["region"] }, "invalid", "not both"],
  [{ data: { due: [new Date()] } }, "invalid", "data.due[0] is a Date"],
  [{ data: { ratio: Number.NaN } }, "invalid", "data.ratio is NaN"],
  [{ data: { "big one": 1n } }, "invalid", 'data["big one"] is a BigInt'],
  [{ data: loop }, "invalid", "data.inner.loop loops back"],
  [{ data: nested(100_000) }, "limit", "nested more than 128"],
  [{ text: "x".repeat(5_000_000) }, "limit", "text"],
  [{ id: "" }, "invalid", "id"],
  [{ id: "x".repeat(1025) }, "invalid", "1024"],
  [{ force: "must" }, "invalid", "Only an instruction has a force"],
  [{ scope: { region: [] } }, "invalid", "non-empty list"],
  [{ seen: 9 }, "invalid", "history ends at 1"],
  [{ kind: "instruction", authority: "tool" }, "authority", "cannot be an instruction"],
  [{ authority: "system" }, "authority", "cannot claim system"],
])("bad record %# is refused with its cause, and nothing is written", async (fields, code, message) => {
  const ledger = await given({ region: [] });
  await expect(ledger.record({ ...item, ...fields })).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
  });
  expect([ledger.seq, ledger.items().length, (await ledger.history()).length]).toEqual([1, 1, 1]);
});

test("input at the stated limits is taken", async () => {
  const ledger = await given();
  const fields = { id: "x".repeat(1024), text: "x".repeat(4 * 1024 * 1024), data: nested(128) };
  await ledger.record({ ...item, ...fields });
  expect(ledger.get(fields.id)).toMatchObject(fields);
});

test("a transaction past the limit is refused before any of it is read", async () => {
  await expect((await given()).apply(new Array(1_000_001))).rejects.toMatchObject({ code: "limit" });
});

test("a refusal says which command was at fault", async () => {
  const commands = [
    { op: "record", ...item },
    { op: "retract", id: "nothing" },
  ];
  await expect((await given()).apply(commands)).rejects.toMatchObject({ code: "unknown-item", command: 1 });
});

test("what the caller does with a value afterwards changes nothing", async () => {
  const ledger = await given();
  const data = { regions: ["EU"] };
  const written = ledger.record({ ...item, data });
  data.regions.push("US");
  await written;
  expect(ledger.get("rollout").data).toEqual({ regions: ["EU"] });
  expect(() => ledger.get("rollout").data.regions.push("US")).toThrow(TypeError);
});

test("an id that is cut short, joined to another, or a proposal's is told apart from one that is unknown", async () => {
  const ledger = await given({ "call-f80975e7b49899": [], "call-3eea95ee0c841d": [], region: [], team: [] });
  await ledger.propose([{ op: "retract", id: "team" }], { id: "drop" });
  expect(() => ledger.why("call-f809")).toThrow('Did you mean "call-f80975e7b49899"?');
  expect(() => ledger.why("call-")).toThrow(/does not exist\.$/);
  expect(() => ledger.why("drop")).toThrow("is a proposal");
  await expect(ledger.record({ ...item, reliesOn: ["region,team"] })).rejects.toThrow("Give each id on its own");
});

const run = () => {};

test.each([
  ["redact", (ledger, options) => ledger.redact("a", options)],
  ["revise", (ledger, options) => ledger.revise("a", { text: "b" }, options)],
  ["revise", (ledger, options) => ledger.revise("a", run, options)],
  ["recheck", (ledger, options) => ledger.recheck(["a"], options)],
  ["history", (ledger, options) => ledger.history("a", options)],
  ["search", (ledger, options) => ledger.search("a", options)],
  ["derive", (ledger, options) => ledger.derive("b", run, options)],
  ["repair", (ledger, options) => ledger.repair(run, options)],
  ["compensate", (ledger, options) => ledger.compensate("a", run, options)],
  ["unwind", (ledger, options) => ledger.unwind(["a"], run, options)],
  ["checkBoundary", async (ledger, options) => ledger.checkBoundary("a", options)],
  ["patchSummary", async (ledger, options) => ledger.patchSummary("a", options)],
  ["open", (_, options) => open(":memory:", options)],
  ["ledgers", (_, options) => ledgers(":memory:", options)],
  ["readTranscript", (_, options) => readTranscript("run.jsonl", options)],
])("%s says that its options go in an object", async (method, call) => {
  const ledger = await given({ a: [] });
  for (const options of ["a reason", ["a reason"], 5]) {
    const message = `${method} takes its options in an object.`;
    await expect(call(ledger, options)).rejects.toMatchObject({ code: "invalid", message });
  }
  expect(ledger.seq).toBe(1);
});

test.each([
  ["at", (ledger) => ledger.at(999), "There is no seq 999: history ends at 1."],
  ["why", (ledger) => ledger.why("nope"), '"nope" does not exist.'],
  ["versions", (ledger) => ledger.versions("nope"), '"nope" does not exist.'],
  ["toGraph", (ledger) => ledger.toGraph({ around: "nope" }), '"nope" does not exist.'],
  ["slice", (ledger) => ledger.slice({ for: ["nope"] }), '"nope" does not exist.'],
  ["result", (ledger) => ledger.result(), "This ledger has accepted no slice, so it has no result to give."],
  ["renderSlice", () => renderSlice("{}" as never), "This is not a slice: it is a string. Parse the JSON first."],
])("a refusal of %s does not speak of writing", async (_, read, message) => {
  const refused = given({ a: [] }).then(read);
  await expect(refused).rejects.toMatchObject({ message, stack: expect.not.stringContaining("written") });
});

test("a refused write still says that nothing was written", async () => {
  const ledger = await given();
  await expect(ledger.retract("nope")).rejects.toThrow('"nope" does not exist. Nothing was written.');
});
