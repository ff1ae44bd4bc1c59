import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../src/core/history/connect.js";
import { load } from "../../src/core/writer/load.js";
import { open } from "../../src/index.js";
import { histories } from "../properties/histories.js";
import { AS_SYSTEM, play } from "../properties/play.js";
import { runs } from "../properties/runs.js";
import { sql } from "../support/cluster.mjs";
import { given, opened, scratch, statuses } from "../support/given.js";
import { HAS_POSTGRES, postgres } from "../support/postgres.js";
import { exported, filesWith, note, onAllStores, onDurableStores, PADDING, stateOf, tamper } from "./places.js";

const SECRET = "qzxwsecretvkjh";
const LEAKY = ["key", "call", "step", "theirs"];
const cluster = postgres();

/** Puts a secret in each place where a ledger keeps something of an item. */
async function leak(ledger, secret = SECRET) {
  const notes = { reason: secret, source: secret };
  const quoting = [{ id: "key", inferred: { rule: "quote", evidence: secret } }];
  await ledger.record(note("old"));
  await ledger.record(note("key", { text: secret, data: { secret }, supersedes: ["old"], ...notes }));
  await ledger.revise("key", { text: `${secret} `.repeat(2000), ...notes });
  await ledger.put(note("key", { text: secret, probe: { type: "env", name: secret }, ifSeq: ledger.seq }));
  await ledger.dispute("key", notes);
  await ledger.record(note("user", { reliesOn: quoting }));
  await ledger.record(note("call", { kind: "effect", input: secret, result: secret }));
  await ledger.retract("key", notes);
  await ledger.confirm("key", notes);
  await ledger.record(note("step"));
  await ledger
    .derive("step", () => Promise.reject(new Error(secret)), { again: true, kind: "observation" })
    .catch(() => {});
  const sender = await given({
    theirs: { text: secret },
    next: { reliesOn: [{ id: "theirs", inferred: { rule: "quote", evidence: secret } }] },
  });
  await sender.dispute("theirs", notes);
  await ledger.accept(sender.slice({ for: ["next"] }));
  const agent = ledger.as("agent");
  await agent.propose([{ op: "revise", id: "key", text: secret }], notes);
  await agent.propose([{ op: "record", ...note("other", { reliesOn: quoting }) }]);
  await ledger.decline((await agent.propose([{ op: "revise", id: "key", data: secret }], notes)).id);
}

async function redactAll(ledger) {
  for (const id of LEAKY) await ledger.redact(id, { reason: "Pasted by mistake." });
}

/** Leaks into history, the index and two snapshots, one of them replaced and so left in free pages. */
async function leakEverywhere(location: string, secret = SECRET) {
  for (const round of [1, 2]) {
    await using ledger = await open(location);
    if (round === 1) await leak(ledger, secret);
    await ledger.apply(PADDING.map((command) => ({ ...command, id: `${round} ${command.id}` })));
    expect(await ledger.search(secret)).not.toEqual([]);
  }
}

onAllStores((fresh) => {
  test("the content goes, the structure stays, and the redaction is on the record", async () => {
    const ledger = await opened(await fresh());
    await leak(ledger);
    const [before, { seq }] = [statuses(ledger), ledger];
    expect(await ledger.search(SECRET)).toHaveLength(4);
    await expect(ledger.as("agent").redact("key")).rejects.toMatchObject({ code: "authority" });
    await redactAll(ledger);
    await ledger.put(note("key", { text: SECRET }));

    const told = [stateOf(ledger), stateOf(await ledger.at(seq)), await exported(ledger), await ledger.search(SECRET)];
    expect(JSON.stringify(told)).not.toContain(SECRET);
    expect(await ledger.search(SECRET)).toEqual([]);
    expect(await ledger.search("old")).toHaveLength(1);
    expect(statuses(ledger)).toEqual(before);
    expect(ledger.get("key")).toMatchObject({ text: "", version: 3, redacted: true });
    expect((await ledger.history("key")).at(-1)).toMatchObject({
      actor: { authority: "user" },
      events: [{ type: "redacted", reason: "Pasted by mistake." }],
    });
    expect((await ledger.verify()).problems).toEqual([]);
  });
}, cluster);

onDurableStores((fresh) => {
  test("a view that was open equals a replay", async () => {
    const location = await fresh();
    await leakEverywhere(location);
    const [watching, redacting] = [await opened(location), await opened(location)];
    await redactAll(redacting);
    await watching.sync();
    expect(stateOf(watching)).toEqual(stateOf(await opened(location)));
    expect(stateOf(redacting)).toEqual(stateOf(watching));
  });

  test("a handle that has not heard of it cannot bring it back in a snapshot or the index", async () => {
    const location = await fresh();
    const unaware = await open(location);
    await leak(unaware);
    await unaware.apply(PADDING);
    await redactAll(await opened(location));
    await unaware.close();
    expect(await tamper(location, "SELECT seq FROM snapshots")).toEqual([]);

    const store = await (await connect(location, { synchronous: "full" })).store("default");
    const { position: source } = await load(store, unaware.seq);
    const batch = { after: await store.index.mark(), upTo: { ...source, left: 0 }, source };
    expect(await store.index.add({ ...batch, entries: [{ id: "key", version: 1, words: [SECRET] }] })).toBe(false);
    expect(await store.index.mark()).toEqual(batch.after);
    await store.close();
  });
}, cluster);

test("no byte of it is left in SQLite's files, with other handles open", async () => {
  const folder = scratch();
  const location = join(folder, "ledger.db");
  await leakEverywhere(location);
  const [neighbour, unaware] = [await opened(location, { name: "neighbour" }), await open(location)];
  await neighbour.record(note("kept"));
  await neighbour.search("kept");
  await unaware.revise("key", { text: `${SECRET} again` });
  await unaware.apply(PADDING);
  expect(filesWith(SECRET, folder)).toEqual(["ledger.db", "ledger.db-wal"]);

  await redactAll(await opened(location));
  expect(filesWith(SECRET, folder)).toEqual([]);
  await unaware.close();
  expect(await neighbour.search("kept")).toHaveLength(1);
  expect(filesWith(SECRET, folder)).toEqual([]);
});

test.skipIf(!HAS_POSTGRES)(
  "no byte of it is left in PostgreSQL's tables after the VACUUM FULL that the docs ask for",
  async () => {
    const [location, secret] = [await cluster.database(), "mpbfsecretytgd"];
    const holders = async () => sql(location, "CHECKPOINT").then(() => filesWith(secret, join(cluster.data, "base")));
    await leakEverywhere(location, secret);
    await sql(location, "ANALYZE reliance_history, reliance_words, reliance_snapshots");
    expect(await holders()).not.toEqual([]);
    await redactAll(await opened(location));
    await sql(location, "VACUUM FULL reliance_history, reliance_words, reliance_snapshots");
    expect(await holders()).toEqual([]);
  },
);

test("over random histories, redacting changes no status, and the live view equals a replay", () => {
  const property = fc.asyncProperty(histories, fc.nat(), fc.nat(), async (history, when, pick) => {
    await using ledger = await open(":memory:", AS_SYSTEM);
    for (const [at, step] of history.entries()) {
      await play(ledger, step);
      const before = statuses(ledger);
      const ids = Object.keys(before);
      if (at !== when % history.length || ids.length === 0) continue;
      await ledger.redact(ids[pick % ids.length]);
      expect(statuses(ledger)).toEqual(before);
    }
    expect((await ledger.verify()).problems).toEqual([]);
  });
  return fc.assert(property, runs(100));
});

test("redacting one side of a conflict does not settle it", async () => {
  await using ledger = await open(":memory:");
  await ledger.record({ id: "old", kind: "observation", text: "DE01", about: "iban:acme" });
  await ledger.record({ id: "new", kind: "observation", text: "DE02", about: "iban:acme" });
  await ledger.redact("new");
  expect(statuses(ledger)).toEqual({ old: "disputed", new: "disputed" });
  await ledger.retract("new");
  expect([ledger.get("old").status, (await ledger.verify()).problems]).toEqual(["valid", []]);
});

test("an agent is not told to propose a redaction, which cannot be proposed", async () => {
  await using ledger = await open(":memory:", { actor: "agent" });
  await ledger.record({ id: "key", kind: "observation", text: "A secret." });
  await expect(ledger.redact("key")).rejects.toThrow("has agent. Ask someone who has it.");
});

test("the past keeps the statuses that a redacted item's conflicts gave it", async () => {
  const ledger = await given();
  const price = (id, text) => ledger.put({ id, kind: "observation", about: "price", text });
  const edits = [
    () => price("secret", "10"),
    () => price("b", "10"),
    () => price("b", "12"),
    () => ledger.record({ id: "quote", kind: "artifact", text: "A quote.", reliesOn: ["b"] }),
    () => price("secret", "12"),
    () => price("c", "14"),
    () => ledger.retract("c"),
    () => price("secret", "16"),
    () => ledger.revise("b", { about: null }),
    () => ledger.confirm("c"),
  ];
  const before = [];
  for (const edit of edits) before.push([(await edit()).seq, statuses(ledger)]);
  expect(new Set(before.map(([, each]) => each.secret))).toEqual(new Set(["valid", "disputed"]));
  await ledger.redact("secret");
  for (const [seq, then] of before) expect([seq, statuses(await ledger.at(seq))]).toEqual([seq, then]);
  expect(statuses(ledger)).toEqual(before.at(-1)[1]);
  expect(JSON.stringify(await ledger.history("secret"))).not.toContain("price");
});
