import { randomBytes, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { STRETCH } from "../../src/core/history/sqlite/snapshot-files.js";
import { SMALL } from "../../src/core/history/sqlite/snapshots.js";
import { IdIndex } from "../../src/core/state/ids.js";
import { STAND_IN } from "../../src/core/state/on-demand.js";
import { CACHE } from "../../src/core/state/records.js";
import { deleteLedger, open } from "../../src/index.js";
import { histories } from "../properties/histories.js";
import { AS_SYSTEM, everyRead, play } from "../properties/play.js";
import { runs } from "../properties/runs.js";
import { opened, scratch } from "../support/given.js";
import { backUp, note, onDurableStores, PADDING, stateOf, tamper } from "./places.js";

// With no cache, every read goes to a block, and on SQLite every block goes to a file.
const usual = { cache: { ...CACHE }, small: { ...SMALL }, stretch: { ...STRETCH }, standIn: { ...STAND_IN } };
beforeEach(() => {
  Object.assign(CACHE, { weight: 0, weightPerItem: 0 });
  SMALL.bytes = 0;
});
afterEach(() => {
  Object.assign(CACHE, usual.cache);
  Object.assign(SMALL, usual.small);
  Object.assign(STRETCH, usual.stretch);
  Object.assign(STAND_IN, usual.standIn);
});

const longText = () => randomBytes(20_000).toString("hex");
const filesOf = (file: string) => readdirSync(`${file}-snapshots`).map((name) => join(`${file}-snapshots`, name));

/** Long texts with several versions each, and a snapshot. Returns all that the ledger says. */
async function fill(location: string) {
  await using ledger = await open(location, { synchronous: "off" });
  await ledger.apply(PADDING);
  for (const id of ["a", "b"]) for (let at = 0; at < 5; at++) await ledger.put(note(id, { text: longText() }));
  await ledger.record(note("plan", { reliesOn: ["a"] }));
  return stateOf(ledger);
}

test("over random histories, a ledger that keeps no content in memory does what one that keeps it all does", () => {
  const folder = scratch();
  const padding = Array.from({ length: 201 }, () => ({ op: "spend", name: "padding", amount: 1 }));
  // Some texts get a block to themselves, and a few versions of those fill a run.
  const lengthen = (key, value) =>
    key === "text" && value.charCodeAt(value.length - 1) % 2 ? value.padEnd(35_000, ".") : value;
  const property = fc.asyncProperty(histories, fc.nat(), async (history, pick) => {
    const file = join(folder, randomUUID());
    // Each array is then several stretches, and its stand-in may give way in the middle of a repair.
    [STRETCH.bytes, STAND_IN.uses] = [256, pick % 500];
    const reopen = (onDemand = true) => open(file, { ...AS_SYSTEM, synchronous: "off", onDemand });
    await using whole = await open(":memory:", AS_SYSTEM);
    await using follower = await reopen(false);
    let ledger = await reopen();
    const past = [everyRead(ledger)];
    for (const [at, short] of history.entries()) {
      const step = JSON.parse(JSON.stringify(short, lengthen));
      expect(await play(ledger, step)).toEqual(await play(whole, step));
      past[ledger.seq] = everyRead(ledger);
      if (at % 5 !== pick % 5) continue;
      await Promise.all([ledger.apply(padding), whole.apply(padding), follower.sync()]);
      await ledger.close();
      ledger = await reopen();
      past[ledger.seq] = everyRead(ledger);
    }
    await follower.sync();
    expect(everyRead(follower)).toEqual(past.at(-1));
    const then = past[pick % past.length];
    expect(everyRead(await ledger.at(then.seq))).toEqual(then);
    expect((await ledger.verify()).problems).toEqual([]);
    await ledger.close();
  });
  return fc.assert(property, runs(25));
});

onDurableStores((fresh) => {
  test.each([
    ["it is closed", (_, ledger) => ledger.close()],
    ["another handle redacts an item", async (location) => (await opened(location)).redact("a")],
    ["the ledger is deleted", (location) => deleteLedger(location)],
    ["an older backup is restored and written to", (location, _, restore) => restore().then(() => fill(location))],
  ])("a handle reads what it had after %s", async (_, happen) => {
    const location = await fresh();
    await (await open(location)).close();
    const restore = await backUp(location);
    const state = await fill(location);
    const ledger = await opened(location);
    await happen(location, ledger, restore);
    expect(stateOf(ledger)).toEqual(state);
    expect(Object.isFrozen(ledger.versions("a")[0].provenance)).toBe(true);
    const first = state.versions.at(-3)[0].text;
    expect(ledger.whatIf([{ op: "revise", id: "a", text: first }]).reopened).toEqual(["plan"]);
    expect(stateOf(ledger)).toEqual(state);
  });

  test("going back to words that are only in a block restores the work that relied on them", async () => {
    const location = await fresh();
    const text = longText();
    await using first = await open(location);
    await first.apply([
      ...PADDING,
      ...[note("a", { text }), note("b", { reliesOn: ["a"] })].map((it) => ({ op: "record", ...it })),
    ]);
    for (let at = 0; at < 9; at++) await first.revise("a", { text: longText() });
    await first.close();
    expect((await (await opened(location)).revise("a", { text })).restored).toEqual(["b"]);
  });

  test("the recent past and one item's history are read without the rest of history", async () => {
    const location = await fresh();
    await using first = await open(location);
    await first.apply(PADDING);
    await first.record(note("a"));
    const then = stateOf(first);
    await first.revise("a", { text: "new" });
    await first.close();
    await tamper(location, `UPDATE history SET body = body || '"a"' WHERE seq = 1`);
    const ledger = await opened(location);
    expect(stateOf(await ledger.at(2))).toEqual(then);
    expect((await ledger.history("a")).map(({ seq }) => seq)).toEqual([2, 3]);
  });

  test("the past is not taken from a view that has missed a redaction", async () => {
    const location = await fresh();
    const unaware = await opened(location);
    await unaware.record(note("key", { text: "secret" }));
    await (await opened(location)).redact("key");
    expect((await unaware.at(1)).get("key").text).toBe("");
  });
});

test("a ledger is read after its folder has been removed", async () => {
  const folder = scratch();
  const state = await fill(join(folder, "ledger.db"));
  const ledger = await open(join(folder, "ledger.db"));
  await ledger.close();
  rmSync(folder, { recursive: true });
  expect(stateOf(ledger)).toEqual(state);
});

test("redacting and deleting remove the files, and a handle that has not heard of it makes none", async () => {
  const file = join(scratch(), "ledger.db");
  await fill(file);
  expect(filesOf(file).map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600]);
  const unaware = await open(file);
  await unaware.apply(PADDING.map((command) => ({ ...command, id: `more ${command.id}` })));
  await (await opened(file)).redact("a");
  await unaware.close();
  expect(filesOf(file)).toEqual([]);

  await (await open(file)).close();
  expect(filesOf(file)).toHaveLength(2);
  await deleteLedger(file);
  expect(filesOf(file)).toEqual([]);
});

test("many snapshots leave few files, and little in them that is not in use", async () => {
  const file = join(scratch(), "ledger.db");
  for (let round = 0; round < 20; round++) {
    await using ledger = await open(file, { synchronous: "off" });
    await ledger.apply(Array.from({ length: 201 }, () => ({ op: "spend", name: "usd", amount: 1 })));
    await ledger.record(note(`${round}`, { text: longText() }));
  }
  const content = filesOf(file).filter((path) => path.endsWith(".content"));
  expect(content.length).toBeLessThan(6);
  expect(content.reduce((sum, path) => sum + statSync(path).size, 0)).toBeLessThan(20 * 2 * 25_000);
});

function spoil(file: string, ending: string): void {
  const path = filesOf(file).find((each) => each.endsWith(ending));
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(1, bytes.length >> 1));
}

test.each([
  ["are missing", (file) => rmSync(`${file}-snapshots`, { recursive: true })],
  ["are cut short", (file) => filesOf(file).map((path) => writeFileSync(path, "x"))],
  ["have a damaged structure", (file) => spoil(file, ".structure")],
])("files that %s only cost a replay", async (_, harm) => {
  const file = join(scratch(), "ledger.db");
  const state = await fill(file);
  harm(file);
  expect(stateOf(await opened(file))).toEqual(state);
});

test("a damaged block is refused when it is read, nothing is decided after it, and the next opening is whole", async () => {
  const file = join(scratch(), "ledger.db");
  const state = await fill(file);
  spoil(file, ".content");
  const ledger = await opened(file);
  expect(() => stateOf(ledger)).toThrow("Open the ledger again");
  await expect(ledger.record(note("c"))).rejects.toMatchObject({ code: "storage" });
  expect(stateOf(await opened(file))).toEqual(state);
});

test("a structure that is read on demand is checked as it is read, and never taken for blank", async () => {
  STRETCH.bytes = 128;
  const file = join(scratch(), "ledger.db");
  const state = await fill(file);
  const ledger = await opened(file, { onDemand: true });
  const path = filesOf(file).find((each) => each.endsWith(".structure"));
  writeFileSync(path, readFileSync(path).fill(1));
  await expect(ledger.retract("a")).rejects.toThrow("Open the ledger again");
  await expect(ledger.record(note("c"))).rejects.toMatchObject({ code: "storage" });
  expect(stateOf(await opened(file, { onDemand: true }))).toEqual(state);
});

test("a write that is the first to use a structure read on demand repairs as any other does", async () => {
  STRETCH.bytes = 128;
  const file = join(scratch(), "ledger.db");
  const chain = Array.from({ length: 300 }, (_, at) => note(`n${at}`, { reliesOn: at > 0 ? [`n${at - 1}`] : [] }));
  await using first = await open(file);
  await first.apply(chain.map((item) => ({ op: "record", ...item })));
  await first.close();
  for (const uses of [4096, 50]) {
    STAND_IN.uses = uses;
    await using ledger = await open(file, { onDemand: true });
    expect(ledger.whatIf([{ op: "retract", id: "n100" }]).reopened).toHaveLength(ledger.count() - 101);
    await ledger.apply(
      chain.slice(0, 90).map((_, at) => ({ op: "record", ...note(`${uses}-${at}`, { reliesOn: ["n299"] }) })),
    );
    expect([ledger.count({ status: "valid" }), (await ledger.verify()).problems]).toEqual([ledger.count(), []]);
  }
});

/** Root may remove any file, so a folder takes its name. Handles that have the file open go on reading it. */
function makeUnremovable(file: string): string {
  const path = filesOf(file).find((each) => each.endsWith(".content"));
  rmSync(path);
  mkdirSync(path);
  return path;
}

test("a redaction or a deletion that cannot remove the files is refused, and says what to do", async () => {
  const file = join(scratch(), "ledger.db");
  const state = await fill(file);
  const ledger = await opened(file);
  makeUnremovable(file);
  const refusal = { code: "storage", message: expect.stringContaining("Remove that folder") };
  await expect(ledger.redact("a")).rejects.toMatchObject(refusal);
  await expect(deleteLedger(file)).rejects.toMatchObject(refusal);
  expect(stateOf(ledger)).toEqual(state);
  rmSync(`${file}-snapshots`, { recursive: true });
  await ledger.redact("a");
  expect(ledger.get("a").text).toBe("");
});

test("a damaged file that cannot be removed is named, with what to do", async () => {
  const file = join(scratch(), "ledger.db");
  await fill(file);
  spoil(file, ".content");
  const ledger = await opened(file);
  makeUnremovable(file);
  expect(() => stateOf(ledger)).toThrow("Remove it, and open the ledger again");
});

test("a plain file with the folder's name stops no redaction or deletion", async () => {
  const file = join(scratch(), "ledger.db");
  writeFileSync(`${file}-snapshots`, "in the way");
  const ledger = await opened(file);
  await ledger.record(note("a"));
  await ledger.redact("a");
  expect(await deleteLedger(file)).toMatchObject({ seq: 2 });
});

test("a snapshot that cannot be saved is warned of, and nothing is lost", async () => {
  const file = join(scratch(), "ledger.db");
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  await (await open(file)).close();
  writeFileSync(`${file}-snapshots`, "in the way");
  const state = await fill(file);
  expect(warn.mock.calls.map(([message]) => message.split(/[:,]/)[0])).toEqual([
    "A ledger keeps its content in memory for now",
    "A ledger's snapshot was not saved",
  ]);
  rmSync(`${file}-snapshots`);
  expect(stateOf(await opened(file))).toEqual(state);
});

test("among many subscribed ledgers, each hears of its own writes", async () => {
  const file = join(scratch(), "ledger.db");
  const heard = [];
  for (let at = 0; at < 50; at++) (await opened(file, { name: `${at}` })).subscribe(() => heard.push(at));
  for (const name of ["49", "3"]) await (await opened(file, { name })).record(note("a"));
  await expect.poll(() => heard.toSorted(), { timeout: 30_000 }).toEqual([3, 49]);
});

test("a small repair after opening does not unpack every id", async () => {
  const file = join(scratch(), "ledger.db");
  const first = await open(file);
  await first.apply([...PADDING, { op: "record", ...note("a") }, { op: "record", ...note("b", { reliesOn: ["a"] }) }]);
  await first.close();
  const everyId = vi.spyOn(IdIndex.prototype, "names", "get");
  onTestFinished(() => everyId.mockRestore());
  expect((await (await opened(file)).revise("a", { text: "Changed." })).reopened).toEqual(["b"]);
  expect(everyId).not.toHaveBeenCalled();
});
