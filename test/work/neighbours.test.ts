import { spawnSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { open } from "../../src/index.js";
import { given, opened, scratch } from "../support/given.js";

const watching = (root, probe) => given({ watched: { kind: "observation", probe }, work: [["watched"]] }, { root });

test.each(["start", "link"])("a tree sees the executable bit of %s, and no other mode", async (name) => {
  const root = scratch();
  writeFileSync(join(root, "start"), "true\n", { mode: 0o644 });
  symlinkSync("start", join(root, "link"));
  const ledger = await watching(root, { type: "tree", globs: [name] });
  const moves = [];
  for (const mode of [0o600, 0o755, 0o644]) {
    chmodSync(join(root, "start"), mode);
    const { reopened, restored } = await ledger.recheck();
    moves.push([reopened, restored.includes("work")]);
  }
  expect(moves).toEqual([
    [[], false],
    [["work"], false],
    [[], true],
  ]);
});

test("a tree leaves another ledger out, whether that is open, written to or closed", async () => {
  const root = scratch();
  const ledger = await watching(root, { type: "tree" });
  const other = await open(join(root, "orders.db"));
  for (const act of [() => {}, () => other.put({ id: "a", kind: "observation", text: "A." }), () => other.close()]) {
    await act();
    expect((await ledger.recheck()).reopened).toEqual([]);
  }
});

test.each([{ type: "tree" }, { type: "file", path: "orders.db" }])(
  "a $type probe leaves a ledger's locks alone",
  async (probe) => {
    const root = scratch();
    const file = join(root, "orders.db");
    const orders = await opened(file);
    const ledger = await watching(root, probe);
    const descriptors = () => (existsSync("/proc/self/fd") ? readdirSync("/proc/self/fd").length : 0);
    const before = descriptors();
    for (let look = 0; look < 20; look++) await ledger.recheck();
    expect(descriptors()).toBeLessThan(before + 5);
    // If no lock is held, the last to close takes the log away.
    expect(spawnSync(process.execPath, [resolve("dist/bin/reliance.js"), "status", "--db", file]).status).toBe(0);
    expect(existsSync(`${file}-wal`)).toBe(true);
    await orders.put({ id: "a", kind: "observation", text: "A." });
  },
);

test("a tree still watches a database that is no ledger", async () => {
  const root = scratch();
  const db = new Database(join(root, "app.db"));
  onTestFinished(() => db.close());
  db.exec("PRAGMA journal_mode = WAL; CREATE TABLE t (a)");
  const ledger = await watching(root, { type: "tree" });
  db.exec("INSERT INTO t VALUES (1)");
  expect((await ledger.recheck()).reopened).toEqual(["work"]);
});
