import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { importLedger } from "../../src/index.js";
import { given, opened } from "../support/given.js";
import { refusal } from "../work/support.js";
import { exported, note, onDurableStores, stateOf } from "./places.js";

const SECRET = "hunter2";
const propose = (ledger, command) => ledger.as("agent").propose([command], { id: "wish", reason: SECRET });
const NEW = { op: "record", kind: "observation", text: SECRET, data: SECRET, reason: SECRET };
const EDIT = { op: "revise", id: "plan", text: SECRET };

/** Each puts the secret in the ledger, and names what to redact. */
const LEAKS = {
  "an open proposal": ["wish", (ledger) => propose(ledger, NEW)],
  "a declined proposal, and the reason for that": [
    "wish",
    (ledger) => propose(ledger, EDIT).then(() => ledger.decline("wish", { reason: SECRET })),
  ],
  "the reason for approving a change to an item": [
    "plan",
    (ledger) => propose(ledger, EDIT).then(() => ledger.approve("wish", { reason: SECRET, source: SECRET })),
  ],
  "an item that was only ever proposed": [
    "idea",
    (ledger) => propose(ledger, { ...NEW, id: "idea" }).then(() => ledger.decline("wish", { reason: SECRET })),
  ],
  "an effect that awaits approval": [
    "pay",
    (ledger) => ledger.effect({ id: "pay", approval: "user", text: SECRET, input: SECRET, run() {} }).catch(() => {}),
  ],
  "a step that never succeeded": [
    "step",
    (ledger) => ledger.derive("step", () => Promise.reject(new Error(SECRET))).catch(() => {}),
  ],
  "the reason for giving up a failed step": [
    "step",
    (ledger) =>
      ledger.derive("step", () => Promise.reject(new Error())).catch(() => ledger.retract("step", { reason: SECRET })),
  ],
  "the reason for a review of the work under an item": [
    "plan",
    (ledger) => ledger.reviewed("plan", { reason: SECRET, source: SECRET }),
  ],
};

onDurableStores((fresh) => {
  test.each(Object.entries(LEAKS))("redact reaches %s", async (_, [id, leak]) => {
    const location = await fresh();
    const ledger = await opened(location);
    await ledger.record(note("plan"));
    await leak(ledger);
    const follower = await opened(location);
    expect(await exported(ledger)).toContain(SECRET);
    await expect(ledger.as("agent").redact(id)).rejects.toEqual(refusal("authority"));
    await ledger.redact(id);
    await follower.sync();
    const text = await exported(ledger);
    expect(text + JSON.stringify(stateOf(follower))).not.toContain(SECRET);
    if (!location.startsWith("postgres:")) expect(readFileSync(location).includes(SECRET)).toBe(false);
    await using copy = await importLedger(":memory:", [text]);
    expect(stateOf(follower)).toEqual(stateOf(copy));
    expect(await ledger.resume()).toMatchObject({ inDoubt: [], agenda: [], proposals: [], awaiting: [] });
  });
});

test("redacting a proposal leaves its items, and other proposals, as they were", async () => {
  const ledger = await given({ plan: [] });
  await propose(ledger, EDIT);
  await ledger.propose([{ ...EDIT, text: "Kept." }], { id: "other" });
  await ledger.decline("other", { reason: "Also kept." });
  await ledger.redact("wish");
  expect(ledger.get("plan")).toEqual(expect.not.objectContaining({ redacted: true }));
  expect(await exported(ledger)).toMatch(/Kept\..*Also kept\./s);
  await expect(ledger.approve("wish")).rejects.toEqual(refusal("conflict"));
  await expect(ledger.redact("nothing")).rejects.toEqual(refusal("unknown-item"));
});
