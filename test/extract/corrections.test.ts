import { expect, test } from "vitest";
import { triage } from "../../src/agent/index.js";
import { ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
import { isOnMessage, judgeOf } from "../agent/judge.js";
import { opened } from "../support/given.js";
import { agent, call, extracted, result, user } from "./runs.js";

const booking = [
  user("Book a flight to Rome on Monday, vegan meal."),
  call("search_flights", { to: "Rome", date: "2027-03-01" }),
  result("Fare F-100"),
  call("book_flight", { fare: "F-100" }),
  result("Booked."),
  call("order_meal", { meal: "vegan" }),
  result("Ordered."),
];
const change = user("Actually, make it Tuesday.");
const again = [call("search_flights", { to: "Rome", date: "2027-03-02" }), result("Fare F-200")];
const read = (ledger, messages, options?) => ingest(ledger, parseTranscript(JSON.stringify(messages)), options);
const outdated = (ledger) =>
  ledger
    .items()
    .flatMap(({ kind, text, status, stale }) => (stale || (kind === "decision" && status === "reopened") ? text : []));
const MONDAY = ['search_flights {"to":"Rome","date":"2027-03-01"}', 'book_flight {"fare":"F-100"}'];

test.each([
  ["at once", []],
  ["as it grows", [booking]],
])("a repeated call with the user's new value is a proposal, in a transcript read %s", async (_, earlier) => {
  const ledger = await opened();
  for (const messages of [...earlier, [...booking, change, ...again]]) await read(ledger, messages);
  expect(outdated(ledger)).toEqual([]);
  const [{ id, items }, ...others] = ledger.status().proposals;
  await ledger.approve(id);
  expect([outdated(ledger), others]).toEqual([MONDAY, []]);
  expect(ledger.versions(items[0]).map(({ text }) => text)).toEqual(["Monday", "Tuesday"]);
  const { seq } = ledger;
  await read(ledger, [...booking, change, ...again]);
  expect(ledger.seq).toBe(seq);
});

const twice = (name, first, second, words) => [
  user(`Start with ${Object.values(first).join(" and ")}.`),
  call(name, first),
  result("Fine."),
  user(words),
  call(name, second),
];

test.each([
  twice("get_order", { id: "#W1001" }, { id: "#W1002" }, "Now #W1002."),
  twice("get_weather", { city: "Rome" }, { city: "Oslo" }, "And Oslo too, please."),
  twice("find_bus", { from: "Rome", to: "Oslo" }, { from: "Oslo", to: "Rome" }, "Now from Oslo to Rome."),
  twice("pay", { to: "Ann" }, { to: "Bob" }, "Now pay Bob."),
  twice("Read", { file_path: "a.ts" }, { file_path: "b.ts" }, "Actually, b.ts."),
  twice("find_bus", { to: "Rome" }, { to: "Rome", seats: 2 }, "For two."),
])("a further task is no change of mind: %#", async (...messages) => {
  expect((await extracted(messages)).proposals).toEqual([]);
});

test.each([
  ["at once", []],
  ["as it grows", [booking]],
])("a judge's correction is a revision, and is paid for once, in a transcript read %s", async (_, earlier) => {
  const ledger = await opened();
  const judge = judgeOf({ changes: [["Monday", "Tuesday"]], affected: /_flight/ });
  for (const messages of [...earlier, [...booking, change]]) await read(ledger, messages, { judge });
  expect(outdated(ledger)).toEqual(MONDAY);
  await read(ledger, [...booking, change, ...again]);
  await read(ledger, [...booking, change, ...again], { judge });
  const asked = judge.mock.calls.filter(([question]) => isOnMessage(question));
  expect([outdated(ledger), ledger.status().proposals, asked.length]).toEqual([MONDAY, [], 2]);
});

test("what a judge found in a dry run applies to any ledger", async () => {
  const ledger = await opened();
  await ledger.record({ id: "other", kind: "observation", text: "It is not empty." });
  const judge = judgeOf({ changes: [["Monday", "Tuesday"]], affected: /_flight/ });
  await ledger.apply((await extracted([...booking, change], { judge })).commands);
  expect([outdated(ledger), ledger.status().review, ledger.status().unread]).toEqual([MONDAY, [], []]);
});

test("with no judge, ingest says that no model read the messages, and triage reads them later", async () => {
  const ledger = await opened();
  expect((await read(ledger, [...booking, change])).notes).toEqual([expect.stringContaining("No model read")]);
  await expect(ledger.complete()).rejects.toThrow(/Read by no model/);
  const judge = judgeOf({ changes: [["Monday", "Tuesday"]], affected: /_flight/ });
  expect(await triage(ledger, { judge })).toMatchObject({ left: [], notes: [] });
  expect(outdated(ledger)).toEqual(MONDAY);
});

test("two runs that begin alike do not share their later work", async () => {
  const ledger = await opened();
  const judge = judgeOf({ changes: [["Monday", "Tuesday"]], affected: /./ });
  await read(ledger, booking, { judge });
  await read(ledger, [booking[0], agent("Which airline?"), user("Monday, any."), change], { judge });
  expect(outdated(ledger)).toEqual([]);
});

test("a judge revises a rule that was only guessed, and proposes to change one that the person has confirmed", async () => {
  const rule = [user("Never fly at night."), agent("Noted.")];
  const judge = judgeOf({ rules: [["Red-eyes", "replaces", "Never fly"]] });
  for (const isConfirmed of [false, true]) {
    const ledger = await opened();
    await read(ledger, rule);
    const [{ id }] = ledger.items({ kind: "instruction" });
    if (isConfirmed) await ledger.confirm(id);
    await read(ledger, [...rule, user("Red-eyes suit me these days.")], { judge });
    expect(ledger.get(id)).toMatchObject(
      isConfirmed
        ? { text: "Never fly at night.", proposals: [expect.any(String)] }
        : { text: "Red-eyes suit me these days.", status: "unverified" },
    );
  }
});

test("where a judge fails, the messages stay unread and that is said", async () => {
  const ledger = await opened();
  const { notes } = await read(ledger, [...booking, change, ...again], {
    judge: () => Promise.reject(new Error("down")),
  });
  expect(notes).toEqual([expect.stringContaining("(down)"), expect.stringContaining("(down)")]);
  expect(ledger.unread().map(({ text }) => text)).toContain(change.content);
});

test("a question is bounded, whatever the conversation holds", async () => {
  const long = (at) => `Never use ${at}${" and so on".repeat(40)}. `;
  const messages = Array.from({ length: 40 }, (_, at) => [
    user(Array.from({ length: 30 }, (_, each) => long(at * 30 + each)).join("")),
    call("get", { text: long(at) }),
    result("Fine."),
  ]);
  const judge = judgeOf({ rules: [["Never use"]] });
  await extracted(messages.flat(), { judge });
  expect(judge.mock.calls.length).toBeGreaterThan(40);
  expect(Math.max(...judge.mock.calls.map(([{ prompt }]) => prompt.length))).toBeLessThan(30_000);
});

test("a call relies on the turn that the agent cites for it", async () => {
  const start = [
    user("Plan the party."),
    call("get_date", {}),
    result("Fine."),
    user("Never prepay a hotel. Call that rule-7."),
    user("Get a cake."),
  ];
  const { records } = await extracted([
    ...start,
    { ...call("order_cake", {}), content: "Ordering it, because rule-7 allows it." },
  ]);
  expect(records.at(-1).reliesOn.map(({ inferred }) => inferred.rule)).toEqual(["citation", "request", "constraint"]);
});

test("a turn that came in the middle of the work is the request only for a call that it speaks of", async () => {
  const start = [user("Plan the party."), call("get_date", {}), result("Fine.")];
  const aside = user("Hotels are paid on arrival.");
  expect((await extracted([...start, aside, call("order_cake", {})])).edges(4)).toEqual({ 0: "request" });
  expect((await extracted([...start, aside, call("book_hotel", {})])).edges(4)).toEqual({ 3: "request" });
  expect((await extracted([...start, agent("Done."), aside, call("order_cake", {})])).edges(5)).toEqual({
    4: "request",
  });
});
