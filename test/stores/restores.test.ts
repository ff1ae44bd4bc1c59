import { once } from "node:events";
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { connect } from "../../src/core/history/connect.js";
import { toSnapshot } from "../../src/core/state/snapshot.js";
import { load } from "../../src/core/writer/load.js";
import { open } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { opened, scratch } from "../support/given.js";
import { copyDatabase, query } from "../support/sqlite.js";
import { backUp, exported, note, onDurableStores, PADDING, stateOf, tamper } from "./places.js";

const REFUSAL = { code: "storage", message: expect.stringContaining("Open it again") };
const found = async (ledger, words) => (await ledger.search(words)).map(({ id }) => id);

async function recordEach(ledger, prefix: string, count: number) {
  for (let at = 0; at < count; at++) await ledger.record(note(`${prefix}${at}`));
}

/** The handle must have `kept0`. */
async function expectRefusals(stale) {
  const run = vi.fn();
  for (const call of [
    () => stale.effect({ id: "pay", run }),
    () => stale.derive("step", run),
    () => stale.record(note("new")),
    () => stale.record(note("kept0")),
    () => stale.redact("kept0"),
    () => stale.complete(),
    () => stale.sync(),
    () => stale.history(),
    () => stale.at(1),
    () => stale.search("kept"),
    () => exported(stale),
  ]) {
    await expect(call(), String(call)).rejects.toMatchObject(REFUSAL);
  }
  expect(run).not.toHaveBeenCalled();
  expect((await stale.verify()).ok).toBe(false);
}

onDurableStores((fresh) => {
  test.each([
    ["is shorter", 0],
    ["is one short", 2],
    ["has grown to the same length", 3],
    ["has grown beyond", 6],
  ])("a handle refuses a restored history that %s, and leaves nothing of its own", async (_, grown) => {
    const location = await fresh();
    const stale = await open(location);
    await stale.apply([...PADDING, { op: "record", ...note("kept0") }]);
    const restore = await backUp(location);
    await recordEach(stale, "lost", 3);
    await restore();
    const current = await opened(location);
    await recordEach(current, "after", grown);

    await expectRefusals(stale);
    await stale.close();
    expect(await tamper(location, "SELECT seq FROM snapshots")).toEqual([]);
    await recordEach(current, "later", 4);
    const next = await opened(location);
    expect(stateOf(next)).toEqual(stateOf(current));
    expect([next.seq, await found(next, "lost"), (await next.verify()).problems]).toEqual([5 + grown, [], []]);
  });

  test("a handle that had seen nothing of what was lost goes on", async () => {
    const location = await fresh();
    const [idle, busy] = [await opened(location), await opened(location)];
    await idle.record(note("kept"));
    const restore = await backUp(location);
    await busy.record(note("lost"));
    await restore();
    expect(await idle.record(note("next"))).toMatchObject({ seq: 2 });
  });

  test("caches that outlive their history are not believed when another reaches their position", async () => {
    const location = await fresh();
    await using first = await open(location);
    await first.record(note("kept", { text: "apple" }));
    await first.redact("kept");
    await first.apply([...PADDING, { op: "record", ...note("fruit", { text: "banana" }) }]);
    expect(await found(first, "banana")).toEqual(["fruit"]);
    await first.close();
    await tamper(location, "DELETE FROM history WHERE seq > 1");

    const second = await opened(location);
    expect(await found(second, "banana")).toEqual([]);
    await second.record(note("other"));
    await second.record(note("fruit", { text: "cherry" }));
    const third = await opened(location);
    expect(stateOf(third)).toEqual(stateOf(second));
    expect([await found(third, "banana"), await found(third, "cherry")]).toEqual([[], ["fruit"]]);
    expect((await third.verify()).problems).toEqual([
      "The snapshot follows a transaction at seq 3 that history no longer has. It has been replaced.",
    ]);
  });

  test("an index of another history of the same length is built again", async () => {
    const location = await fresh();
    const first = await opened(location);
    await first.record(note("fruit", { text: "banana" }));
    await found(first, "banana");
    await tamper(location, "DELETE FROM history");
    const second = await opened(location);
    await second.record(note("fruit", { text: "cherry" }));
    expect([await found(second, "banana"), await found(second, "cherry")]).toEqual([[], ["fruit"]]);
  });

  test("a read that a restore overtakes does not join the two histories", async () => {
    const location = await fresh();
    const ledger = await opened(location);
    const restore = await backUp(location);
    await ledger.record(note("lost"));
    const store = await (await connect(location, { synchronous: "full" })).store("default");
    const reading = store.read({})[Symbol.asyncIterator]();
    await reading.next();
    await restore();
    await recordEach(await opened(location), "after", 2);
    await expect(reading.next()).rejects.toMatchObject(REFUSAL);
    await store.close();
  });

  test("a handle that only listens is warned", async () => {
    const location = await fresh();
    const stale = await opened(location);
    const restore = await backUp(location);
    await stale.record(note("lost"));
    await restore();
    stale.subscribe(() => {});
    expect((await once(process, "warning"))[0].message).toMatch(/listeners will hear no more.*restored/);
  });
});

describe("a SQLite file", () => {
  const removeLog = (file) => ["-wal", "-shm"].map((suffix) => rmSync(file + suffix));

  test.each([
    ["moved into its place", (file, backup) => removeLog(file) && renameSync(backup, file)],
    ["copied over it, with the log removed", (file, backup) => removeLog(file) && copyFileSync(backup, file)],
    [
      "copied over it after a checkpoint",
      async (file, backup, stale) => {
        await tamper(file, "PRAGMA wal_checkpoint(TRUNCATE)");
        await stale.sync();
        copyFileSync(backup, file);
      },
    ],
  ])("is not written to once a backup is %s", async (_, restore) => {
    const [file, backup] = [join(scratch(), "ledger.db"), join(scratch(), "backup.db")];
    const stale = await open(file);
    await stale.record(note("kept0"));
    await copyDatabase(file, backup);
    await stale.apply(PADDING);
    await restore(file, backup, stale);
    await expectRefusals(stale);
    await stale.close();
    expect(cli().json(["verify", "--db", file])).toMatchObject({ ok: true, seq: 1, items: 1 });
  });

  test("that was copied over is not spoilt by a handle that only closes", async () => {
    const [file, backup] = [join(scratch(), "ledger.db"), join(scratch(), "backup.db")];
    const stale = await open(file);
    await stale.record(note("kept"));
    await copyDatabase(file, backup);
    await stale.record(note("lost"));
    removeLog(file);
    copyFileSync(backup, file);
    await stale.close();
    expect(cli().json(["verify", "--db", file])).toMatchObject({ ok: true, seq: 1 });
  });

  test("that was deleted takes no write, and its successor is left alone", async () => {
    const folder = join(scratch(), "project");
    const file = join(folder, "ledger.db");
    const stale = await open(file);
    await stale.record(note("kept0"));
    rmSync(folder, { recursive: true });
    const successor = await opened(file);
    await successor.record(note("new"));
    await expectRefusals(stale);
    await stale.close();
    expect(stateOf(await opened(file))).toEqual(stateOf(successor));
  });

  test("has a snapshot that does not say what it follows passed over, with no complaint", async () => {
    const file = join(scratch(), "ledger.db");
    const ledger = await opened(file);
    await ledger.record(note("a"));
    const store = await (await connect(file, { synchronous: "full" })).store("default");
    const { view } = await load(store);
    await store.close();
    view.records.set(0, { ...view.records.get(0), text: "From a lost history." });
    const { bytes } = toSnapshot(view);
    query(file, "INSERT INTO snapshots VALUES (1, 0, 1, ?, ?)", crc32(bytes), bytes);
    const next = await opened(file);
    expect([next.get("a").text, (await next.verify()).ok]).toEqual(["a", true]);
  });
});
