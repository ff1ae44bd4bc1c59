import { expect, test, vi } from "vitest";
import { ingest, parseTranscript } from "../../src/hosts/transcripts/index.js";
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
  const corrections = [{ was: "Monday", now: "Tuesday", work: ["W1"] }];
  const judge = vi.fn(({ prompt }) => ({ corrections: prompt.includes("Tuesday") ? corrections : [] }));
  for (const messages of [...earlier, [...booking, change]]) await read(ledger, messages, { judge });
  expect(outdated(ledger)).toEqual(MONDAY);
  await read(ledger, [...booking, change, ...again]);
  await read(ledger, [...booking, change, ...again], { judge });
  expect([outdated(ledger), ledger.status().proposals, judge.mock.calls.length]).toEqual([MONDAY, [], 2]);
});

test("a judge revises a rule that was only guessed, and proposes to change one that the person has confirmed", async () => {
  const rule = [user("Never fly at night."), agent("Noted.")];
  const judge = ({ prompt }) => ({
    corrections: prompt.includes("R1 rule") ? [{ was: "R1", now: "S1", work: [] }] : [],
  });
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

test("where a judge fails, the rules' result stands and that is said", async () => {
  const ledger = await opened();
  const { notes } = await read(ledger, [...booking, change, ...again], {
    judge: () => Promise.reject(new Error("down")),
  });
  expect(notes).toEqual([expect.stringContaining("#0 (down)"), expect.stringContaining("#7 (down)")]);
  expect(ledger.status().proposals).toHaveLength(1);
});

test("a question is bounded, whatever the conversation holds", async () => {
  const long = (at) => `Never use ${at}${" and so on".repeat(40)}. `;
  const messages = Array.from({ length: 40 }, (_, at) => [
    user(Array.from({ length: 30 }, (_, each) => long(at * 30 + each)).join("")),
    call("get", { text: long(at) }),
    result("Fine."),
  ]);
  const judge = vi.fn(() => ({ rules: [] }));
  await extracted(messages.flat(), { judge });
  expect(judge).toHaveBeenCalledTimes(40);
  expect(Math.max(...judge.mock.calls.map(([{ prompt }]) => prompt.length))).toBeLessThan(30_000);
});

test("a turn that only sets terms supports the work that shows a sign of it", async () => {
  const start = [
    user("Plan the party."),
    call("get_date", {}),
    result("Fine."),
    user("Never prepay a hotel. Call that rule-7."),
  ];
  const edgesOf = async (last) =>
    (await extracted([...start, last])).at(4).reliesOn.map(({ inferred }) => inferred.rule);
  const [unrelated, related] = [call("order_cake", {}), call("book_hotel", {})];
  expect((await extracted([...start, unrelated])).edges(4)).toEqual({ 0: "request" });
  expect(await edgesOf(related)).toEqual(["request", "constraint"]);
  expect(await edgesOf({ ...unrelated, content: "Ordering it, because rule-7 allows it." })).toEqual([
    "request",
    "citation",
    "constraint",
  ]);
});
