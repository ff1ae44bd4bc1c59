import fc from "fast-check";
import { expect, test } from "vitest";
import { CHECKOUTS } from "../../src/core/model/checkouts.js";
import { open, RelianceError } from "../../src/index.js";
import { archiveOf } from "../../src/inspector/live/archive.js";
import { queriesOf } from "../../src/inspector/read/queries.js";
import { packReport } from "../../src/inspector/report/pack.js";
import { unpackReport } from "../../src/inspector/report/unpack.js";
import { histories } from "../properties/histories.js";
import { runs } from "../properties/runs.js";
import { given, opened } from "../support/given.js";

const sent = (value) => JSON.parse(JSON.stringify(value));

/** What the page would be told about each item. */
async function answers(archive, at) {
  const queries = queriesOf(archive);
  const summary = await queries.summary({ at });
  const list = await queries.list({ at, offset: 0 });
  const items = [];
  for (const { id } of list.cards) {
    items.push(
      await queries.run({ at, only: id }),
      await queries.sets({ id }),
      await queries.detail({ at, id }),
      await queries.picture({ at, around: id, reach: 3 }),
    );
  }
  return sent({ summary, list, items, change: at > 0 && (await queries.change({ at })) });
}

async function expectSameAnswers(ledger) {
  const [live, report] = [archiveOf(ledger), unpackReport(sent(await packReport(ledger)))];
  for (const at of [ledger.seq, Math.floor(ledger.seq / 2)]) {
    expect(await answers(report, at)).toEqual(await answers(live, at));
  }
}

test("a report gives the server's answers, `why` included, and \"complete\" is the ledger's, after any history", async () => {
  const property = fc.asyncProperty(histories, async (steps) => {
    const ledger = await open(":memory:", { actor: "system" });
    for (const { actor, commands, seen } of steps) {
      await ledger
        .as(actor)
        .apply(commands, { seen })
        .catch((error) => expect(error).toBeInstanceOf(RelianceError));
    }
    await expectSameAnswers(ledger);
    await ledger.resume();
    const { obstacles } = await queriesOf(archiveOf(ledger)).summary({});
    const isComplete = await ledger.complete().then(Boolean, () => false);
    expect(obstacles.length === 0).toBe(isComplete);
    await ledger.close();
  });
  await fc.assert(property, runs(40));
});

test("expiry and a coding agent's files need a look outside, for as long as they are there", async () => {
  const ledger = await given({ plan: [] });
  const live = queriesOf(archiveOf(ledger));
  const needsLook = async () => {
    await expectSameAnswers(ledger);
    return (await live.summary({})).needsLook;
  };
  expect(await needsLook()).toBe(false);
  await ledger.revise("plan", { expiresAt: Date.now() + 60_000 });
  expect(await needsLook()).toBe(true);
  await ledger.retract("plan");
  expect(await needsLook()).toBe(false);
  await ledger.confirm("plan");
  expect(await needsLook()).toBe(true);
  await ledger.revise("plan", { expiresAt: null });
  expect(await needsLook()).toBe(false);
  await ledger.apply([CHECKOUTS.set(".", "project")]);
  expect(await needsLook()).toBe(true);
});

test("a report gives the server's answers about items that came in a slice", async () => {
  const parent = await given({ a: [], b: [], c: [["a"], ["b"]], d: [["a"]], e: [["c", "d"]], f: [["c"]] });
  await parent.revise("a", { text: "changed" });
  const child = await opened();
  await child.accept(parent.slice({ for: ["e", "f"] }));
  await child.record({ id: "own", kind: "decision", text: "own", reliesOn: ["e", "f"] });
  await child.dispute("b");
  await expectSameAnswers(child);
});

test("a report finds what the ledger's search finds", async () => {
  const ledger = await given({
    plan: { text: "Frankfurt first, in Köln’s 東京 office." },
    price: { data: { eur: "a\nb" } },
  });
  await ledger.revise("plan", { text: "Paris first." });
  const [live, report] = [archiveOf(ledger), unpackReport(sent(await packReport(ledger)))].map(queriesOf);
  const found = async (queries, words) =>
    (await queries.search({ words })).map(({ id, version }) => `${id} ${version}`).sort();
  expect(await found(report, '"Frankfurt first"')).toEqual(["plan 1"]);
  for (const words of ['"Frankfurt first"', "first", "koln", "京", "rankfurt", "(eur) b", "???", "price"]) {
    expect(await found(report, words), words).toEqual(await found(live, words));
  }
});

test("a proof never goes round a cycle", async () => {
  const ledger = await given({ ground: [], a: [["b"], ["ground"]], b: [["a"]] });
  const { why } = await queriesOf(unpackReport(sent(await packReport(ledger)))).detail({ id: "b" });
  expect(why.steps.map(({ member }) => member.id)).toEqual(["a", "ground"]);
});

test("a long trail is cut short, and still names the change behind it", async () => {
  const chain = Array.from({ length: 5000 }, (_, at) => [`step${at}`, at ? [[`step${at - 1}`]] : []]);
  const ledger = await given(Object.fromEntries(chain));
  await ledger.revise("step0", { text: "changed" });
  const { why } = await queriesOf(archiveOf(ledger)).detail({ id: "step4999" });
  expect(why.steps.length + why.unshown).toBe(4999);
  expect(why.steps.length).toBeLessThanOrEqual(100);
  expect(why.origins.shown).toMatchObject([{ entry: { id: "step0", text: "changed", was: [{ text: "step0" }] } }]);
});
