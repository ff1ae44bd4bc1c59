import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Connection } from "../../src/core/history/sqlite/connection.js";
import { sqliteDatabase } from "../../src/core/history/sqlite/database.js";
import { openOn } from "../../src/core/ledger/open-on.js";
import { SYSTEM_CLOCK as clock } from "../../src/core/platform/clock.js";
import { ledgers, open } from "../../src/index.js";
import { BIN, cli, jsonLines } from "../support/cli.js";
import { opened, scratch } from "../support/given.js";
import { lockFile } from "../support/sqlite.js";
import { note, PADDING, stateOf, tamper } from "./places.js";

const storage = (message: RegExp) => ({
  name: "RelianceError",
  code: "storage",
  message: expect.stringMatching(message),
});

async function filled(file: string): Promise<void> {
  await using ledger = await open(file);
  await ledger.apply(PADDING);
}

test("the file, its side files and a folder made for them are private", async () => {
  const folder = join(scratch(), "new");
  await (await opened(join(folder, "ledger.db"))).record(note("a"));
  const modeOf = (name) => (statSync(join(folder, name)).mode & 0o777).toString(8);
  expect([".", ...readdirSync(folder)].map(modeOf)).toEqual(["700", "600", "600", "600"]);
});

test.each([
  ["a text file", (file) => writeFileSync(file, "Dear diary,\n".repeat(100)), /is not a ledger/],
  ["a file of one byte", (file) => writeFileSync(file, "7"), /is not a ledger/],
  ["another program's database", (file) => tamper(file, "CREATE TABLE history (url)"), /another program's database/],
  [
    "a newer format",
    (file) => filled(file).then(() => tamper(file, "PRAGMA user_version = 9")),
    /newer format 9.*Upgrade/,
  ],
  ["a ledger that was cut short", (file) => filled(file).then(() => truncateSync(file, 10_000)), /is damaged/],
])("%s is refused, and left as it is", async (_, make, message) => {
  const file = join(scratch(), "ledger.db");
  await make(file);
  const before = readFileSync(file);
  await expect(open(file)).rejects.toMatchObject(storage(message));
  await expect(ledgers(file)).rejects.toMatchObject(storage(message));
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("a folder, and a path through a file, are refused in a sentence", async () => {
  const folder = scratch();
  mkdirSync(join(folder, "folder"));
  writeFileSync(join(folder, "file"), "");
  await expect(open(join(folder, "folder"))).rejects.toMatchObject(storage(/cannot be opened/));
  await expect(open(join(folder, "file", "ledger.db"))).rejects.toMatchObject(storage(/cannot be used/));
});

test("a locked database is waited for, with timers and reads still running", async () => {
  const file = join(scratch(), "ledger.db");
  const ledger = await opened(file);
  const unlock = lockFile(file);
  const written = ledger.record(note("a"));
  expect(await Promise.race([written, sleep(200, "waiting")])).toBe("waiting");
  expect([ledger.seq, (await opened(file)).seq]).toEqual([0, 0]);
  unlock();
  expect(await written).toMatchObject({ seq: 1 });
});

test("a write that finds no room changes nothing, and works once there is some", async () => {
  const connection = new Connection(join(scratch(), "ledger.db"));
  const store = await sqliteDatabase(connection, "full").store("default");
  const ledger = await openOn(store, clock, { actor: { name: "user", authority: "user" } });
  onTestFinished(() => ledger.close());
  await ledger.apply([
    { op: "record", ...note("a") },
    { op: "record", ...note("b", { reliesOn: ["a"] }) },
  ]);
  const before = stateOf(ledger);
  const revise = () => ledger.revise("a", { text: "x".repeat(100_000) });

  connection.db.exec("PRAGMA max_page_count = 1");
  await expect(revise()).rejects.toMatchObject(storage(/the disk is full. Nothing was written/));
  expect(stateOf(ledger)).toEqual(before);
  connection.db.exec("PRAGMA max_page_count = 1000");
  expect(await revise()).toMatchObject({ seq: 2, reopened: ["b"] });
});

test("a process whose writes the system refuses says so in one line, and loses nothing", () => {
  const { apply, json, db } = cli();
  apply([{ op: "record", ...note("a") }]);
  const input = jsonLines([{ op: "record", ...note("b", { text: "x".repeat(1e6) }) }]);
  const limited = ["-c", 'ulimit -f 200; exec "$@"', "sh", process.execPath, BIN, "apply", "-", "--db", db];
  const { status, stderr } = spawnSync("sh", limited, { input, encoding: "utf8" });
  expect({ status, stderr }).toEqual({
    status: 1,
    stderr: expect.stringMatching(/^storage: .*disk .*full.*Nothing was written\.\n$/),
  });
  expect(json(["verify"])).toMatchObject({ ok: true, seq: 1, items: 1 });
});
