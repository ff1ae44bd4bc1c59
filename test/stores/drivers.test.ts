import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { hasBuiltin } from "../../src/core/history/sqlite/drivers/builtin.js";
import { preferred, sqliteDriver } from "../../src/core/history/sqlite/drivers/choose.js";
import { BIN, cli, jsonLines } from "../support/cli.js";
import { scratch } from "../support/given.js";
import { lockFile, openDatabase } from "../support/sqlite.js";
import { note, ODD, PADDING } from "./places.js";

/** Set by `scripts/test-on-node`: the Node that the checkout was installed with, which can load better-sqlite3. */
const { ADDON_NODE } = process.env;
const WITH_ADDON = { RELIANCE_SQLITE: "better-sqlite3" };

const node = (args, options = {}, binary = process.execPath) =>
  spawnSync(binary, args, { encoding: "utf8", env: {}, ...options });

function database(path = ":memory:") {
  const db = openDatabase(path);
  onTestFinished(() => db.close());
  return db;
}

/** A copy of the built package, with no other package beside it. */
function installed() {
  const folder = scratch();
  for (const path of ["dist/bin", "package.json"]) cpSync(path, join(folder, path), { recursive: true });
  const record = (env) =>
    node(["dist/bin/reliance.js", "record", "a", "--kind", "decision", "--text", "A"], { cwd: folder, env });
  return { folder, record, addon: join(folder, "node_modules/better-sqlite3") };
}

test("Node's own SQLite is used from the versions that have all that the store needs", () => {
  const versions = ["20.20.2", "22.15.1", "22.16.0", "23.11.0", "24.0.0", "26.1.0"];
  expect(versions.filter(hasBuiltin)).toEqual(["22.16.0", "24.0.0", "26.1.0"]);
});

test.each([
  ["3.49.1", "3.51.3", "package"],
  ["3.51.2", "3.53.0", "package"],
  ["3.52.0", "3.50.7", "package"],
  ["3.51.3", "3.53.0", "Node's"],
  ["3.49.1", "3.51.2", "Node's"],
  ["3.49.1", undefined, "Node's"],
])("of Node's SQLite %s and the package's %s, the one chosen is the %s", (own, other, chosen) => {
  const driver = (name, version) => ({
    name,
    open: () => ({ prepare: () => ({ get: () => ({ version }) }), close() {} }),
  });
  const load = () => (other ? driver("package", other) : expect.fail("It is not installed."));
  expect(preferred(driver("Node's", own), load).name).toBe(chosen);
});

test.each([["é😀"], [""], [2 ** 53 - 1], [0.5], [null], [Buffer.from("xa\0b").subarray(1)]])(
  "the value %j comes back as it went in",
  (value) => {
    const echo = database().prepare("SELECT ? AS value");
    const rows = [echo.get(value), ...echo.all(value), ...echo.iterate(value)];
    expect(rows.map((row) => (row.value instanceof Uint8Array ? Buffer.from(row.value) : row.value))).toStrictEqual([
      value,
      value,
      value,
    ]);
  },
);

test("a loop that is left early holds no lock, and its statement starts afresh", () => {
  const db = database();
  db.exec("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2)");
  const select = db.prepare("SELECT n FROM t");
  const [first] = select.iterate();
  const [again] = select.iterate();
  expect([first.n, again.n]).toEqual([1, 1]);
  expect(() => db.exec("DROP TABLE t")).not.toThrow();
});

test("SQLite's errors are told from each other, and from a program's own", () => {
  const file = join(scratch(), "a.db");
  const db = database(file);
  onTestFinished(lockFile(file));
  const codeOf = (source) => {
    try {
      db.exec(source);
    } catch (error) {
      return sqliteDriver().codeOf(error);
    }
  };
  expect(["BEGIN IMMEDIATE", "NONSENSE"].map(codeOf)).toEqual(["BUSY", "OTHER"]);
  expect(sqliteDriver().codeOf(new Error("Mine."))).toBeUndefined();
});

test("opening a ledger prints no warning, and hides none of the program's own", () => {
  const program = `
    import { open } from ${JSON.stringify(new URL("../index.js", pathToFileURL(BIN)))};
    process.emitWarning("before", "ExperimentalWarning");
    await open(":memory:");
    process.emitWarning("after", "ExperimentalWarning");`;
  const { stderr } = node(["--input-type=module", "--eval", program]);
  expect(stderr.match(/\w*Warning: .*/g)).toEqual(["ExperimentalWarning: before", "ExperimentalWarning: after"]);
});

test("a hook that writes to the ledger prints no warning", () => {
  const { run, ok, folder } = cli();
  ok(["record", "a", "--kind", "decision", "--text", "A"]);
  const event = { hook_event_name: "UserPromptSubmit", session_id: "s", cwd: folder, prompt: "rule: Ship on Mondays." };
  expect(run(["hook"], { input: JSON.stringify(event) })).toMatchObject({ status: 0, stderr: "" });
  expect(ok(["export", "-"])).toContain("Ship on Mondays.");
});

test.skipIf(!ADDON_NODE)("a file moves between the drivers, with its snapshot and its index", () => {
  const db = join(scratch(), "ledger.db");
  const sides = [
    (args, input?) => node([BIN, ...args, "--json", "--db", db], { input }),
    (args, input?) => node([BIN, ...args, "--json", "--db", db], { input, env: WITH_ADDON }, ADDON_NODE),
  ];
  for (const [turn, writer] of [...sides, ...sides].entries()) {
    const commands = [...PADDING, { op: "record", ...note("odd", { text: `walrus ${ODD.join(" ")}` }) }];
    const input = jsonLines(commands.map((command) => ({ ...command, id: `${command.id}-${turn}` })));
    expect(writer(["apply", "-"], input)).toMatchObject({ status: 0, stderr: "" });
    expect(writer(["search", "walrus"]).stdout).toContain(`odd-${turn}`);
    const [found, foundByOther] = sides.map((side) => side(["search", "walrus"]).stdout);
    expect(found).toBe(foundByOther);
  }
  for (const side of sides) expect(JSON.parse(side(["verify"]).stdout)).toMatchObject({ ok: true, items: 808 });
});

function withoutBinary(addon: string): void {
  for (const path of ["lib", "package.json"])
    cpSync(join("node_modules/better-sqlite3", path), join(addon, path), { recursive: true });
  for (const name of ["bindings", "file-uri-to-path"])
    cpSync(join("node_modules", name), join(addon, "..", name), { recursive: true });
}

function withBadBinary(addon: string): void {
  withoutBinary(addon);
  mkdirSync(join(addon, "build"));
  writeFileSync(join(addon, "build/better_sqlite3.node"), "for another system");
}

test.each([
  ["is not installed", () => {}, /is not installed.*npm install better-sqlite3@12/],
  ["has no binary", withoutBinary, /binary .* is missing.*npm rebuild better-sqlite3/],
  ["has a binary that cannot be loaded", withBadBinary, /another Node or system.*npm rebuild better-sqlite3/],
])("where better-sqlite3 %s, the error names the cause and the cure, and no file is made", (_, install, message) => {
  const { folder, record, addon } = installed();
  install(addon);
  expect(record(WITH_ADDON)).toMatchObject({ status: 1, stderr: expect.stringMatching(message) });
  expect(existsSync(join(folder, ".reliance/ledger.db"))).toBe(false);
});

test.runIf(process.version.startsWith("v20."))("better-sqlite3 13 is refused on Node 20 before it is loaded", () => {
  const { record, addon } = installed();
  mkdirSync(addon, { recursive: true });
  writeFileSync(join(addon, "package.json"), '{ "version": "13.2.0" }');
  writeFileSync(join(addon, "index.js"), 'process.kill(process.pid, "SIGSEGV")');
  expect(record({})).toMatchObject({ status: 1, stderr: expect.stringMatching(/13.2.0 needs Node 22.*sqlite3@12/) });
});

test.runIf(hasBuiltin(process.versions.node))("where Node has SQLite, the command needs no other package", () => {
  expect(installed().record({})).toMatchObject({ status: 0, stderr: "" });
});

test("a code cache that the package lacks is kept with the user's caches", () => {
  const { folder } = installed();
  const [bin, HOME] = [join(folder, "dist/bin"), scratch()];
  rmSync(join(bin, "caches"), { recursive: true });
  const before = readdirSync(bin);
  expect(node([join(bin, "reliance.js"), "--help"], { env: { HOME } }).status).toBe(0);
  expect(readdirSync(bin)).toEqual(before);
  expect(readdirSync(join(HOME, ".cache/reliance-graph"))).toEqual([expect.stringMatching(/^cli-.*\.cache$/)]);
});
