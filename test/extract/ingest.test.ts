import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { extract, ingest, parseTranscript, readTranscript } from "../../src/hosts/transcripts/index.js";
import { opened } from "../support/given.js";
import { sharedData } from "../support/needs.js";
import { agent, call, result, transcriptOf, user } from "./runs.js";

const BOOKING = [
  user("Book a room for the 3rd of March. Never spend more than 200 euros."),
  call("search_rooms", { date: "2027-03-03" }),
  result("R-310 is free."),
  call("book_room", { room: "R-310", date: "2027-03-03" }),
  result("Booked."),
];

const only = (ledger, kind) => ledger.items({ kind })[0];
/** All that the ledger says, apart from when it was written. */
const contents = (ledger) =>
  Object.fromEntries(ledger.items().map(({ provenance: _, underRules: __, ...item }) => [item.id, item]));

async function ledgerOf(messages) {
  const ledger = await opened();
  await ingest(ledger, transcriptOf(messages));
  return ledger;
}

test("a wrong lookup makes the booking stale, and why gives the rule and the evidence", async () => {
  const ledger = await ledgerOf(BOOKING);
  const lookup = ledger.items().find(({ text }) => text === "R-310 is free.");
  const { id } = only(ledger, "effect");
  expect((await ledger.retract(lookup.id)).effects).toEqual([id]);
  expect(ledger.why(id)[0].because).toMatchObject([
    [{ id: lookup.id, inferred: { rule: "subject", evidence: expect.stringContaining("R-310") } }],
  ]);
});

test("ingesting again keeps every kind of correction", async () => {
  const run = [...BOOKING, user("Actually, never spend more than 300 euros.")];
  const ledger = await ledgerOf(run);
  const [request] = ledger.items();
  const [rule, later] = ledger.items({ kind: "instruction" });
  await ledger.apply([
    { op: "confirm", id: rule.id },
    { op: "revise", id: rule.id, text: "Never spend more than 250 euros." },
    { op: "retract", id: later.id },
    { op: "reaffirm", id: only(ledger, "decision").id, reliesOn: [request.id] },
    { op: "settle", id: only(ledger, "effect").id, phase: "failed" },
  ]);
  await ledger.redact(request.id);
  const { seq } = ledger;
  await ingest(ledger, transcriptOf(run));
  expect(ledger.seq).toBe(seq);
  expect((await ingest(ledger, transcriptOf([...run, agent("Noted.")]))).repair.changed).toHaveLength(1);
});

test.each([
  ["in-doubt", "Booked.", "done"],
  ["in-doubt", "Error: it is taken.", "failed"],
  ["done", "Error: it is taken.", "done"],
  ["failed", "Booked.", "done"],
])("an effect that stands as %s, whose result turns out to be %j, is %s", async (before, text, after) => {
  const ledger = await ledgerOf(BOOKING.slice(0, -1));
  const { id } = only(ledger, "effect");
  expect(ledger.status().inDoubt).toEqual([id]);
  await ledger.settle(id, { phase: before });
  await ingest(ledger, transcriptOf([...BOOKING.slice(0, -1), result(text)]));
  expect(ledger.get(id).phase).toBe(after);
});

test("what happened is recorded even though its support is out, and is then stale", async () => {
  const ledger = await ledgerOf(BOOKING.slice(0, 3));
  await ledger.retract(ledger.items().at(-1).id);
  const { repair } = await ingest(ledger, transcriptOf(BOOKING));
  expect(repair.effects).toEqual([only(ledger, "effect").id]);
});

test("a run that is all on record is not replayed, unless its commands are asked for", async () => {
  const [ledger, isEffect] = [await opened(), vi.fn()];
  const idsOf = ({ commands }) => commands.map(({ id }) => id);
  const first = await ingest(ledger, transcriptOf([user("Look."), call("get_page", {}), result("Fine.")]));
  const again = await ingest(ledger, transcriptOf([user("Look."), call("get_page", {}), result("Fine.")]), {
    isEffect,
  });
  expect(isEffect).not.toHaveBeenCalled();
  expect(idsOf(again)).toEqual(idsOf(first));
  expect(isEffect).toHaveBeenCalledOnce();
});

test("a long run that is cut off between its transactions says so, and ingesting again gives what one go does", async () => {
  const turn = (at) => [
    user(`Pay bill ${at}. Never pay ${at} twice. Never split ${at}.`),
    call("pay", { bill: at }),
    result(at % 2 ? "Paid." : "Error: declined"),
  ];
  const run = Array.from({ length: 200 }, (_, at) => turn(at + 1000)).flat();
  const unsound = { op: "record", id: "note", kind: "decision", text: "A note", reliesOn: ["nothing"] };
  const cut = await opened();
  await expect(ingest(cut, transcriptOf(run), { extractor: () => [unsound] })).rejects.toThrow(
    /"nothing".* The start of the transcript was recorded/,
  );
  expect(cut.seq).toBe(1);
  await ingest(cut, transcriptOf(run));
  const whole = await opened();
  const { repair } = await ingest(whole, transcriptOf(run));
  expect(contents(cut)).toEqual(contents(whole));
  expect(repair).toEqual({ ...(await (await opened()).apply((await extract(transcriptOf(run))).commands)), seq: 2 });
});

test("an agent's handle cannot put words in the user's mouth", async () => {
  const ledger = await opened();
  await expect(ingest(ledger.as("agent"), transcriptOf(BOOKING))).rejects.toMatchObject({ code: "authority" });
  expect(ledger.seq).toBe(0);
});

const samples = sharedData("transcripts");
const names = samples ? readdirSync(samples, { recursive: true }).filter((name) => /^[^.]+\.jsonl?$/.test(name)) : [];

describe.runIf(samples)("real transcripts", () => {
  test.each(names)("%s applies once, with nothing reopened, and the same a few lines at a time", async (name) => {
    const text = readFileSync(`${samples}/${name}`, "utf8");
    const parts = name.endsWith("l") ? text.trimEnd().split("\n") : JSON.parse(text);
    const upTo = (end) =>
      parseTranscript(name.endsWith("l") ? parts.slice(0, end).join("\n") : JSON.stringify(parts.slice(0, end)));
    const [whole, grown] = [await opened(), await opened()];
    const transcript = upTo(parts.length);
    const { commands, repair } = await ingest(whole, transcript);
    expect(whole.items()).toHaveLength(commands.filter(({ op }) => op === "record").length);
    expect([repair.reopened, repair.effects]).toEqual([[], []]);
    expect((await ingest(whole, transcript)).repair.seq).toBe(repair.seq);
    expect((await whole.apply(commands)).seq).toBe(repair.seq);
    const stride = Math.ceil(parts.length / 12);
    for (let end = 1; end < parts.length + stride; end += stride) await ingest(grown, upTo(end));
    expect(contents(grown)).toEqual(contents(whole));
  });
});

test("a path, bare messages, a folder and a misspelt option are each refused with the way to do it", async () => {
  const ledger = await opened();
  for (const wrong of ["run.jsonl", [{ role: "user", content: "Hello" }], undefined]) {
    await expect(ingest(ledger, wrong)).rejects.toThrow("await readTranscript(path)");
  }
  await expect(readTranscript("fixtures")).rejects.toThrow("it is a folder");
  await expect(ingest(ledger, transcriptOf(BOOKING), { isEfect: () => true })).rejects.toThrow('mean "isEffect"');
  expect(ledger.seq).toBe(0);
});
