import { expect, test } from "vitest";
import { type Command, importLedger, open, renderSlice } from "../../src/index.js";
import { opened } from "../support/given.js";

const marksIn = (value: unknown) => [...new Set(JSON.stringify(value).match(/ANN-[A-Z]+/g))].sort();
const fail = (message: string) => () => Promise.reject(new Error(message));
const PRICES: Command = { op: "record", id: "prices", kind: "decision", text: "The price list." };

/** Items of every sort that are one owner's, each tied to what is shared. */
async function fill(ledger, owner) {
  const { scope } = owner;
  const record = (id, kind, more = {}) => ({ op: "record", id, kind, text: id, ...owner, ...more });
  await ledger.apply([
    record("ANN-LOOKUP", "observation", { pinned: true }),
    record("ANN-QUESTION", "question"),
    record("ANN-BOOKING", "effect", { reliesOn: ["prices", "ANN-LOOKUP"], result: "ANN-RESULT" }),
    record("ANN-DOUBT", "effect", { reliesOn: ["prices"], phase: "in-doubt" }),
    ...(scope ? [record("ANN-RULE", "instruction"), record("ANN-GOAL", "criterion")] : []),
    { op: "record", id: "plan", kind: "decision", text: "A plan.", reliesOn: ["prices", "ANN-LOOKUP"] },
    { op: "dispute", id: "prices", reason: "ANN-DISPUTE", source: "ANN-LOOKUP" },
  ]);
  await ledger.revise("ANN-LOOKUP", { text: "ANN-NEWS", reason: "ANN-REASON" });
  await ledger.as("agent").propose([{ op: "retract", id: "ANN-QUESTION" }]);
  if (scope) await ledger.derive("ANN-STEP", { scope }, fail("ANN-ERROR")).catch(() => {});
}

const waysOut = (ledger, reader) => [
  ledger.brief(reader),
  ledger.slice({ for: ["plan", "prices"].filter((id) => ledger.isFor(id, reader)), ...reader }),
  ledger.patchSummary("Nothing.", reader),
];

const ANN = { scope: { conversation: "ann" } };
const BOB = { scope: { conversation: "bob" } };

test.each([
  ["a chat", ANN, [{}, BOB, { session: "run:bob" }]],
  ["a run", { session: "run:ann" }, [{}, BOB, { session: "run:bob" }]],
  ["a user", { scope: { user: "ann" } }, [{ session: "run:bob" }, BOB, { scope: { user: "bob" } }]],
  ["a tenant", { scope: { tenant: "ann" } }, [{ scope: { tenant: "bob" } }]],
])("what is %s's goes into its own briefs and slices, and into no other", async (_, owner, strangers) => {
  const ledger = await opened();
  await ledger.apply([PRICES]);
  await fill(ledger, owner);
  for (const reader of strangers) expect(marksIn(waysOut(ledger, reader))).toEqual([]);
  for (const own of waysOut(ledger, owner))
    expect(marksIn(own)).toEqual(expect.arrayContaining(["ANN-BOOKING", "ANN-DOUBT"]));
  expect(() => ledger.slice({ for: ["ANN-DOUBT"], ...strangers.at(-1) })).toThrow("cannot hold it");
  expect(marksIn(ledger.status())).toContain("ANN-DOUBT");
});

test("other chats change neither the text of a brief, nor a handoff that is for none of them", async () => {
  const ledger = await opened();
  await ledger.apply([PRICES]);
  await ledger.handoff({ id: "h", for: ["prices"], scope: { region: "EU" } });
  const before = ledger.brief(BOB).text;
  await ledger.record({ id: "r", kind: "instruction", text: "Never call.", ...ANN });
  await ledger.record({ id: "e", kind: "effect", text: "Paid.", phase: "in-doubt", session: "run:ann" });
  expect([ledger.brief(BOB).text, ledger.get("h").status]).toEqual([before, "valid"]);
});

test("work that was made from what one person said reaches no other, and the program still has its own notes", async () => {
  const ledger = await opened();
  await ledger.record({ id: "note", kind: "observation", text: "ANN-NOTE", scope: { user: "ann" } });
  await ledger.derive("letter", (use) => `ANN-LETTER on ${use("note").text}`);
  await ledger.derive("envelope", (use) => `ANN-ENVELOPE for ${use("letter").data}`);
  const seen = [BOB, { scope: { conversation: "c", user: "ann" } }, {}].map(
    (reader) => marksIn(ledger.brief(reader)).length,
  );
  expect(seen).toEqual([0, 3, 3]);
});

test("a lasting rule reaches its user's chats alone", async () => {
  const ledger = await opened();
  await ledger.record({ id: "r", kind: "instruction", text: "ANN-RULE", scope: { user: "ann" }, session: "chat:1" });
  const seen = [{ conversation: "2", user: "ann" }, { conversation: "2" }, undefined].map((scope) =>
    marksIn(ledger.brief({ scope })),
  );
  expect(seen).toEqual([["ANN-RULE"], [], []]);
});

test("a run's items are known by their ids where an earlier release stored them", async () => {
  const present = await opened();
  await present.apply([
    { op: "record", id: "note", kind: "artifact", text: "A reply", data: { speaker: "agent" } },
    { op: "record", id: "a/b/look/result-0123456789ab", kind: "observation", text: "ANN-IBAN", data: { tool: "look" } },
    { op: "record", id: "a/b/pay/1", kind: "effect", text: 'pay {"to":"ANN-PAYEE"}', input: {}, phase: "in-doubt" },
    { op: "record", id: "orders/pay/1", kind: "effect", text: "pay the rent", input: {}, phase: "in-doubt" },
  ]);
  const linesOf = async (source) => {
    let text = "";
    for await (const line of source.export()) text += line;
    return text;
  };
  await using older = await importLedger(":memory:", (await linesOf(present)).replace('"format":3', '"format":2'));
  // An export is in the present format, and must not lose what the older one implied.
  await using ledger = await importLedger(":memory:", await linesOf(older));
  const rule = { id: "rule", kind: "instruction", text: "Be brief." } as const;
  expect([(await present.record(rule)).review, (await ledger.record(rule)).review]).toEqual([["note"], []]);
  expect(marksIn(present.brief().text)).toEqual(["ANN-IBAN", "ANN-PAYEE"]);
  expect(marksIn(older.brief().text)).toEqual([]);
  await older.redact("a/b/pay/1");
  expect((await older.verify()).problems).toEqual([]);
  const seen = ["run:a/b", "run:a", undefined].map((session) => ledger.brief({ session }).text);
  expect(seen.map(marksIn)).toEqual([["ANN-IBAN", "ANN-PAYEE"], [], []]);
  expect(seen[2]).toContain("pay the rent");
  expect((await ledger.forget({ run: "a/b" })).forgotten).toHaveLength(2);
  expect(ledger.brief().text).not.toContain("a/b");
});

test.each([ANN, { session: "run:ann" }])(
  "a delegate sees what it was sent for %o, and its work comes back as theirs",
  async (owner) => {
    const [ledger, delegate] = [await opened(), await opened()];
    await ledger.record({ id: "wish", kind: "observation", text: "ANN-WISH", ...owner });
    await delegate.accept(await ledger.handoff({ id: "h", for: ["wish"] }));
    await delegate.as("agent").record({ id: "hotel", kind: "decision", text: "ANN-HOTEL", reliesOn: ["wish"] });
    expect(marksIn(delegate.brief())).toEqual(["ANN-HOTEL", "ANN-WISH"]);
    await ledger.merge(delegate.result());
    expect([marksIn(ledger.brief(owner)), marksIn(ledger.brief(BOB))]).toEqual([["ANN-HOTEL", "ANN-WISH"], []]);
    await delegate.accept(ledger.slice({ for: ["hotel"] }));
    expect(delegate.get("hotel").version).toBe(1);
  },
);

test("an effect replays its credential whole, and no brief, slice or result shows it", async () => {
  await using ledger = await open(":memory:");
  await ledger.apply([PRICES, { op: "record", id: "r", kind: "instruction", text: "Never print API_KEY=ANN-KEY" }]);
  const login = (on) =>
    on.effect({
      id: "login",
      reliesOn: ["prices"],
      input: { password: "ANN-WORD" },
      run: () => ({ apiKey: "ANN-NEW" }),
    });
  const delegate = await opened();
  await delegate.accept(ledger.slice({ for: ["prices"] }));
  await Promise.all([login(ledger), login(delegate)]);
  const slice = ledger.slice({ for: ["prices"], task: "Use API_KEY=ANN-TASK" });
  expect(marksIn([ledger.brief(), slice, renderSlice(slice), delegate.result()])).toEqual([]);
  expect(ledger.checkBoundary(ledger.brief().text).ok).toBe(true);
  expect(await login(ledger)).toEqual({ apiKey: "ANN-NEW" });
});
