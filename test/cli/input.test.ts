import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { BIN, cli, jsonLines } from "../support/cli.js";
import { openDatabase } from "../support/sqlite.js";
import { shellWith } from "./shell.js";

const note = (id, fields = {}) => ({ op: "record", id, kind: "observation", text: id, ...fields });
const PAIR = [note("region"), note("rollout", { reliesOn: ["region"] })];
const applied = (shell, file, input?) => shell.json(["apply", file], { input }).changed.map(({ id }) => id);

describe("a file as people save it reads like a clean one", () => {
  test.each(
    Object.entries({
      "JSON Lines with a BOM, CRLF and blank lines": `\uFEFF\r\n${jsonLines(PAIR).replaceAll("\n", "\r\n  \r\n")}`,
      "no last newline": jsonLines(PAIR).trim(),
      "two files joined, each with a BOM": PAIR.map((each) => `\uFEFF${jsonLines([each])}`).join(""),
      "an indented array": `\uFEFF\n${JSON.stringify(PAIR, null, 2).replaceAll("\n", "\r\n")}`,
    }),
  )("%s", (_, content) => {
    const shell = cli();
    expect(applied(shell, shell.file("commands", content))).toEqual(["region", "rollout"]);
  });

  test("one command over several lines", () => {
    expect(applied(cli(), "-", JSON.stringify(PAIR[0], null, 2))).toEqual(["region"]);
  });
});

describe("bad input gets its code, its line and a sentence, and nothing is written", () => {
  const third = (command) => `${jsonLines([note("first")])}\n${jsonLines([command, note("last")])}`;
  const deep = (levels) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`);
  test.each([
    ["a misspelt field", third(note("x", { relieson: [] })), /^invalid: line 3 .*Did you mean "reliesOn"/],
    ["a misspelt op", third({ op: "retrcat", id: "region" }), /^invalid: line 3 .*Did you mean "retract"/],
    ["an unknown id", third({ op: "retract", id: "regoin" }), /^unknown-item: line 3 .*Did you mean "region"/],
    ["an unknown member", third(note("x", { reliesOn: ["regoin"] })), /^unknown-item: line 3 .*Did you mean "region"/],
    ["a fault found at the end", third(note("x", { answers: "region" })), /^invalid: line 3 .*neither a criterion/],
    ["flat supports", third(note("x", { supports: ["a", "b"] })), /^invalid: line 3 .*reliesOn: .* supports: /],
    ["something that is no command", third(42), /^invalid: line 3 /],
    ["data nested too deeply", third(note("x", { data: deep(200) })), /^limit: line 3 /],
    ["a torn line", `${jsonLines([note("first")])}\n{"op":"record","id":"x`, /^invalid: .*torn .* line 3 /],
    ["a torn array", JSON.stringify(PAIR, null, 1).split("\n").slice(0, 5).join("\n"), /^invalid: .*broken in line 5 /],
    [
      "a refused element of an array",
      `[\n${JSON.stringify(note('a,"]}\\', { data: [1, 2] }))},\n\n  {"op":"retract","id":"nobody"}]`,
      /^unknown-item: line 4 \(command 2\)/,
    ],
    ["bytes that are not UTF-8", Buffer.from(jsonLines([note("café")]), "latin1"), /^invalid: .*not UTF-8/],
    ["more than a million commands", "{}\n".repeat(1_000_001), /^limit: .*1,000,000/],
  ])("%s", async (_, input, message) => {
    const shell = await shellWith({ region: [] });
    const { status, stdout, stderr } = shell.run(["apply", "-"], { input });
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr.trimEnd()).not.toContain("\n");
    expect((await shell.now()).seq).toBe(1);
  });
});

test("a file that is missing, or is a folder, is named, and no ledger is made", () => {
  const shell = cli();
  expect(shell.run(["apply", "absent.jsonl"])).toMatchObject({
    status: 1,
    stderr: 'invalid: Cannot read "absent.jsonl": no such file or directory.\n',
  });
  expect(shell.run(["apply", "."])).toMatchObject({ status: 1, stderr: expect.stringContaining("directory") });
  expect(existsSync(shell.db)).toBe(false);
});

test("a file that is not a ledger is refused, and left as it was", () => {
  const shell = cli();
  const content = "Dear diary,\n".repeat(500);
  const path = shell.file("diary.txt", content);
  const { status, stderr } = shell.run(["--db", path, "apply", "-"], { input: jsonLines(PAIR) });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^storage: .*diary\.txt[^\n]*\n$/);
  expect(readFileSync(path, "utf8")).toBe(content);
});

test("any string is an id or a text, and survives a restart", () => {
  const shell = cli();
  const strings = ["a\0b", "a\u2028b", "half \ud83d", "__proto__", "a, b", "x".repeat(1024)];
  shell.apply([...strings.map((id) => note(id)), note("large", { text: "é".repeat(2 ** 20) })]);
  const items = shell.json(["items"]);
  expect(items.slice(0, -1).map(({ id, text }) => [id, text])).toEqual(strings.map((each) => [each, each]));
  expect(items.at(-1).text).toHaveLength(2 ** 20);
});

test("a corrupt event is named", () => {
  const shell = cli();
  shell.apply(PAIR);
  const database = openDatabase(shell.db);
  database.exec("UPDATE history SET body = replace(body, 'rollout', 'rollowt')");
  database.close();
  const { status, stderr } = shell.run(["status"]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^storage: [^\n]*seq 1[^\n]*\n$/);
});

test("a disk with no room refuses the write, and loses nothing", () => {
  const shell = cli();
  shell.apply(PAIR);
  const input = jsonLines([note("large", { text: "x".repeat(2 ** 21) })]);
  const limited = ["-c", 'ulimit -f 1000; exec "$@"', "sh", process.execPath, BIN, "--db", shell.db, "apply", "-"];
  const { status, stderr } = spawnSync("sh", limited, { input, encoding: "utf8" });
  expect(status).toBe(1);
  expect(stderr).toMatch(/^storage: [^\n]*\n$/);
  expect(shell.json(["items"]).map(({ id }) => id)).toEqual(["region", "rollout"]);
});

test("a locked database is waited for", async () => {
  const shell = await shellWith({ region: [] });
  const database = openDatabase(shell.db);
  database.exec("BEGIN IMMEDIATE");
  const child = shell.start(["retract", "region"]);
  const ended = once(child, "exit");
  await setTimeout(1500);
  expect(child.exitCode).toBeNull();
  database.close();
  expect(await ended).toEqual([0, null]);
  expect((await shell.now()).get("region").status).toBe("retracted");
});

test("an empty file changes nothing, and says that it was empty", () => {
  expect(cli().run(["apply", "-"], { input: "\n" })).toEqual({
    status: 0,
    stdout: "Nothing changed. (seq 0)\n",
    stderr: "There are no commands in standard input.\n",
  });
});

test("an export that is given to apply is sent to import", () => {
  const shell = cli();
  shell.apply([note("a")]);
  expect(shell.run(["apply", "-"], { input: shell.ok(["export"]) }).stderr).toContain("reliance import");
});
