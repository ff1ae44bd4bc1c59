// Faults that users have reported in other memory and dependency systems.
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expectEqual } from "../properties/play.js";
import { given, opened, scratch, statuses } from "../support/given.js";

const names = (prefix: string, length: number) => Array.from({ length }, (_, at) => `${prefix}${at}`);

test("two items that support each other do not outlive their only ground", async () => {
  const ledger = await given({ ground: [], a: [["ground"], ["b"]], b: [["a"]] });
  expect(await ledger.retract("ground")).toMatchObject({ reopened: ["a", "b"], preserved: [] });
  expect(await ledger.confirm("ground")).toMatchObject({ restored: ["ground", "a", "b"] });
});

test("removing one of two sources leaves the fact, and removing both reopens it", async () => {
  const ledger = await given({ email: [], call: [], fact: [["email"], ["call"]] });
  expect(await ledger.retract("email")).toMatchObject({ reopened: [], preserved: ["fact"] });
  expect(await ledger.retract("call")).toMatchObject({ reopened: ["fact"], preserved: [] });
});

test("adding a fact twice, or its support twice, neither removes it nor makes it harder to remove", async () => {
  const ledger = await given({ source: [] });
  const fact = { id: "fact", kind: "observation", text: "The office is in Lyon.", reliesOn: ["source", "source"] };
  const { seq } = await ledger.record(fact);
  await ledger.record(fact);
  await ledger.put(fact);
  await ledger.justify("fact", { reliesOn: ["source"] });
  expect([ledger.seq, ledger.get("fact").status]).toEqual([seq, "valid"]);
  expect((await ledger.retract("source")).reopened).toEqual(["fact"]);
});

test("a similar but unlinked fact is left alone", async () => {
  const text = "The office is in Lyon.";
  const ledger = await given({ ours: { text }, theirs: { text }, trip: [["ours"]], visit: [["theirs"]] });
  await ledger.revise("ours", { text: "The office is in Lille." });
  expect(statuses(ledger)).toEqual({ ours: "valid", theirs: "valid", trip: "reopened", visit: "valid" });
});

test.each([
  ["both sides", (left, right) => [[left, right]]],
  ["either side", (left, right) => [[left], [right]]],
])("stacked diamonds that need %s are walked once, not once for each of 2^500 paths", async (_, setsOf) => {
  const items = { top0: [] };
  for (let at = 0; at < 500; at++) {
    items[`left${at}`] = items[`right${at}`] = [[`top${at}`]];
    items[`top${at + 1}`] = setsOf(`left${at}`, `right${at}`);
  }
  const ledger = await given(items);
  expect(ledger.why("top500").at(-1).id).toBe("top0");
  expect((await ledger.retract("top0")).reopened).toHaveLength(1500);
  expect(ledger.why("top500")).toHaveLength(1501);
  expect((await ledger.confirm("top0")).restored).toHaveLength(1501);
});

test.each([
  ["supports first", (entries) => entries],
  ["dependents first", (entries) => entries.reverse()],
])("a chain 100,000 deep, recorded %s, is repaired, ordered and explained", async (_, order) => {
  const chain = names("link", 100_000);
  const ledger = await given(Object.fromEntries(order(chain.map((id, at) => [id, at > 0 ? [[chain[at - 1]]] : []]))));
  const explained = () => ledger.why("link99999").map(({ id }) => id);
  expectEqual(explained(), chain.toReversed());
  expectEqual((await ledger.revise("link0", { text: "Changed." })).reopened, chain.slice(1));
  expectEqual(explained(), chain.toReversed());
  expect(ledger.agenda().filter(({ ready }) => ready)).toEqual([{ id: "link1", ready: true, needs: "agent" }]);
  expect((await ledger.reaffirm("link1")).restored).toHaveLength(99_999);
});

test("a cycle 100,000 long falls as one", async () => {
  const ring = names("link", 100_000);
  const items = Object.fromEntries(ring.map((id, at) => [id, [[ring.at(at - 1)]]]));
  const ledger = await given({ ground: [], ...items, link0: [["link99999"], ["ground"]] });
  expectEqual((await ledger.retract("ground")).reopened, ring);
  expect(ledger.agenda().every(({ ready }) => ready)).toBe(true);
});

test("a large item is stored once, however many events name it", async () => {
  const file = join(scratch(), "ledger.db");
  const ledger = await opened(file, { synchronous: "off" });
  await ledger.record({ id: "report", kind: "artifact", text: "The report.", data: "x".repeat(1_000_000) });
  for (const reader of names("reader", 20)) {
    await ledger.record({ id: reader, kind: "decision", text: "Read it.", reliesOn: [ledger.get("report")] });
    await ledger.dispute("report");
    await ledger.retract("report");
    await ledger.confirm("report");
    await ledger.revise("report", { text: `The report, for ${reader}.`, scope: { reader } });
  }
  await ledger.close();
  expect(statSync(file).size).toBeLessThan(1_200_000);
});

test("an item that falls and comes back again and again is known as it was at each position", async () => {
  const ledger = await given({ flag: [] });
  const start = ledger.seq;
  for (let round = 0; round < 200; round++) await ledger[round % 2 ? "confirm" : "retract"]("flag");
  ledger.whatIf([{ op: "retract", id: "flag" }]);
  const since = [0, 1, 198, 199].map((turns) => ledger.changesSince(start + turns)[0].what);
  expect(since).toEqual([[], ["reinstated"], [], ["reinstated"]]);
});
