import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { event } from "../../src/core/model/event-schema.js";
import { importLedger, ledgers, open } from "../../src/index.js";
import { histories } from "../properties/histories.js";
import { AS_SYSTEM, everyRead, play } from "../properties/play.js";
import { runs } from "../properties/runs.js";
import { cli } from "../support/cli.js";
import { given, opened, scratch } from "../support/given.js";
import { postgres } from "../support/postgres.js";
import { query } from "../support/sqlite.js";
import { everything } from "./everything.js";
import { exported, note, onAllStores, onDurableStores, stateOf } from "./places.js";

async function imported(location, source, options = {}) {
  const ledger = await importLedger(location, source, options);
  onTestFinished(() => ledger.close());
  return ledger;
}

/** An export in format 1. Every later release must read it. */
const FORMAT_1 = `{"reliance":"export","format":1,"identity":"0b0e3f6e-6c53-4a53-9d0c-3f1f6f0c8a11","transactions":2}
{"seq":1,"id":"t1","actor":{"name":"user","authority":"user"},"time":"2027-01-04T09:00:00.000Z","events":2}
{"type":"recorded","id":"region","kind":"instruction","text":"EU only.","force":"must","authority":"user"}
{"type":"recorded","id":"rollout","kind":"decision","text":"Zürich.","supports":[[{"id":"region","version":1}]],"authority":"agent"}
{"seq":2,"id":"t2","actor":{"name":"user","authority":"user"},"time":"2027-01-06T09:00:00.000Z","events":1}
{"type":"revised","id":"region","text":"US too.","version":2,"meaning":2,"authority":"user"}
`;
const EXPORTED = FORMAT_1.replace('"format":1', '"format":3');

const cluster = postgres();

onAllStores((fresh) => {
  test("a ledger goes in and comes out the same, and its effects keep their keys", async () => {
    const root = scratch();
    const source = await opened(join(root, "source.db"));
    await everything(source, root);
    const types = (await source.history()).flatMap(({ events }) => events.map(({ type }) => type));
    expect(new Set(types)).toEqual(new Set(event.unwrap().options.map(({ shape }) => shape.type.value)));
    const copy = await imported(await fresh(), source.export(), { name: "copy" });
    expect(stateOf(copy)).toEqual(stateOf(source));
    expect(await exported(copy)).toBe(await exported(source));
    expect(await copy.verify()).toMatchObject({ ok: true, seq: source.seq });
    const keyIn = (ledger) => ledger.effect({ id: "next", text: "Next", run: ({ key }) => key });
    expect(await keyIn(copy)).toBe(await keyIn(source));
  });
}, cluster);

onDurableStores((fresh) => {
  test("an import that fails at its last line leaves no ledger", async () => {
    const location = await fresh();
    const source = await given();
    await source.apply([1, 2, 3].map((at) => ({ op: "record", ...note(`${at}`, { text: "x".repeat(1e6) }) })));
    await source.retract("1");
    await expect(importLedger(location, (await exported(source)).slice(0, -9))).rejects.toMatchObject({
      code: "invalid",
    });
    expect(await ledgers(location)).toEqual([]);
  });

  test("an occupied ledger is refused, and of two imports at once, one wins", async () => {
    const location = await fresh();
    const outcomes = await Promise.allSettled([imported(location, FORMAT_1), imported(location, FORMAT_1)]);
    expect(outcomes.map(({ value, reason }) => value?.seq ?? reason.code).sort()).toEqual([2, "exists"]);
    expect(await exported(await opened(location))).toBe(EXPORTED);
  });

  test("a handle that was open on the empty ledger does not go on under the old identity", async () => {
    const location = await fresh();
    const early = await opened(location);
    await early.apply([]);
    await imported(location, FORMAT_1);
    await expect(early.record(note("a"))).rejects.toThrow("Open it again");
    await expect(early.sync()).rejects.toThrow("Open it again");
  });

  test("a ledger can be copied within its own database", async () => {
    const location = await fresh();
    const source = await imported(location, FORMAT_1);
    expect(await exported(await imported(location, source.export(), { name: "copy" }))).toBe(EXPORTED);
  });
}, cluster);

test("random histories survive the journey, and verify", () => {
  const property = fc.asyncProperty(histories, async (history) => {
    await using source = await open(":memory:", AS_SYSTEM);
    for (const step of history) await play(source, step);
    await using copy = await importLedger(":memory:", source.export());
    expect(everyRead(copy)).toEqual(everyRead(source));
    expect(await source.verify()).toMatchObject({ problems: [] });
  });
  return fc.assert(property, runs(60));
});

describe("reading an export", () => {
  const bytes = (text) => Array.from(Buffer.from(text), (byte) => Uint8Array.of(byte));

  test.each([
    ["as it was written", FORMAT_1],
    ["a byte at a time, with a BOM", bytes(`\ufeff${FORMAT_1}`)],
    ["with CRLF and blank lines", FORMAT_1.replaceAll("\n", "\r\n \r\n")],
    ["with no last newline", FORMAT_1.trim()],
  ])("%s", async (_, source) => {
    const ledger = await imported(":memory:", source);
    expect(ledger.agenda()).toMatchObject([{ id: "rollout" }]);
    expect(await exported(ledger)).toBe(EXPORTED);
  });

  test("wherever it is cut short, it is refused", async () => {
    for (let end = 0; end < FORMAT_1.length - 1; end++) {
      const message = expect.stringMatching(
        /is empty|not the export|cut short|Line \d of the export is not whole JSON/,
      );
      await expect(importLedger(":memory:", FORMAT_1.slice(0, end))).rejects.toMatchObject({
        code: "invalid",
        message,
      });
    }
  });

  const edited = (from, to) => FORMAT_1.replace(from, to);
  test.each([
    ["commands", '{"op":"retract","id":"a"}', "invalid", /not the export of a ledger.*apply/],
    ["a newer format", edited('"format":1', '"format":4,"more":1'), "storage", /newer format 4/],
    ["an unknown event", edited('"revised"', '"revized"'), "invalid", /line 6.*Did you mean "revised"/],
    ["an unknown field", edited('"force"', '"forse"'), "invalid", /line 3.*no field "forse"/],
    ["a wrong time", edited("2027-01-06", "2027-13-06"), "invalid", /line 5.*time/],
    [
      "data nested too deep",
      edited('"force"', `"data":${"[".repeat(9999)}${"]".repeat(9999)},"force"`),
      "limit",
      /line 3.*nested/,
    ],
    ["a gap", edited('"seq":2', '"seq":3'), "invalid", /Line 5 .* seq 3, where 2 is due/],
    ["a pin to nothing", edited('"version":1', '"version":4'), "invalid", /seq 1 does not fit.*version 4/],
    [
      "a version that goes back",
      edited('"version":2,"meaning":2', '"version":1,"meaning":1'),
      "invalid",
      /seq 2 does not fit.*version 1/,
    ],
    ["two exports in a row", FORMAT_1 + FORMAT_1, "invalid", /Line 7 comes after the end/],
    ["bytes that are not UTF-8", [Buffer.from(FORMAT_1, "latin1")], "invalid", /not UTF-8 text/],
    ["no text at all", 7, "invalid", /expected an export's text/],
    ["a path", "backup.jsonl", "invalid", /createReadStream\(path\)/],
    ["lines without their ends", FORMAT_1.split("\n"), "invalid", /lost its line breaks/],
  ])("%s is refused", async (_, source, code, message) => {
    await expect(importLedger(":memory:", source)).rejects.toMatchObject({
      code,
      message: expect.stringMatching(message),
    });
  });

  test("a missing file is refused before a database is made", async () => {
    const folder = scratch();
    await expect(importLedger(join(folder, "new.db"), createReadStream(join(folder, "no")))).rejects.toThrow("ENOENT");
    expect(existsSync(join(folder, "new.db"))).toBe(false);
  });
});

test("the verbs import, list, verify and export", () => {
  const { ok, run, json, folder, db } = cli();
  expect(run(["ledgers"])).toMatchObject({ status: 1, stderr: expect.stringContaining("There is no database") });
  expect(ok(["import", "-"], { input: FORMAT_1 })).toContain("Imported 2 transactions");
  expect(ok(["export"])).toBe(EXPORTED);
  expect(ok(["export", "backup"])).toBe('Exported 2 transactions to "backup".\n');
  expect(readFileSync(join(folder, "backup"), "utf8")).toBe(EXPORTED);
  expect(statSync(join(folder, "backup")).mode & 0o777).toBe(0o600);
  expect(run(["export", db])).toMatchObject({ status: 1, stderr: expect.stringContaining("already exists") });
  expect(run(["import", "backup"])).toMatchObject({ status: 1, stderr: expect.stringMatching(/^exists: /) });
  ok(["import", "backup", "--name", "copy"]);
  expect(json(["ledgers"])).toMatchObject([
    { name: "default", seq: 2 },
    { name: "copy", seq: 2 },
  ]);
  expect(ok(["verify"])).toMatch(/^Sound\. Replayed 2 transactions and 2 items/);
});

test("export and verify do not take the empty default for the ledger that was meant", () => {
  const { ok, run, json } = cli();
  ok(["import", "-", "--name", "launch"], { input: FORMAT_1 });
  for (const verb of ["export", "verify"])
    expect(run([verb])).toMatchObject({ status: 1, stdout: "", stderr: expect.stringMatching(/--name.*"launch"/) });
  expect(json(["verify", "--name", "default"])).toMatchObject({ ok: true, seq: 0 });
});

test("an export that fails leaves no file", () => {
  const { ok, run, folder, db } = cli();
  ok(["import", "-"], { input: FORMAT_1 });
  // Behind the import's snapshot, so the ledger still opens.
  query(db, "UPDATE history SET checksum = 0 WHERE seq = 1");
  expect(run(["export", "backup"])).toMatchObject({ status: 1, stderr: expect.stringContaining("damaged at seq 1") });
  expect(existsSync(join(folder, "backup"))).toBe(false);
});
