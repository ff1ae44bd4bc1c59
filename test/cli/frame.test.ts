import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/cli/program.js";
import { Ledger } from "../../src/core/ledger/ledger.js";
import { LedgerCommands } from "../../src/core/ledger/ledger-commands.js";
import { LedgerView } from "../../src/core/ledger/ledger-view.js";
import { BIN, cli } from "../support/cli.js";
import { available } from "../support/needs.js";
import { LAUNCH, shellWith, words } from "./shell.js";

/** Each takes 100 bytes of a list, so 3,000 fill a pipe several times over. */
const fanOf = (size) => ({
  root: [],
  ...Object.fromEntries(
    Array.from({ length: size }, (_, n) => [`n${n}`, { text: "x".repeat(90), reliesOn: ["root"] }]),
  ),
});

test("each method that takes no function has a verb", () => {
  const verbs = createProgram().commands.flatMap((verb) => [verb.name(), ...verb.aliases()]);
  const methods = [Ledger, LedgerCommands, LedgerView].flatMap(({ prototype }) =>
    Object.entries(Object.getOwnPropertyDescriptors(prototype)).flatMap(([name, { value }]) => (value ? [name] : [])),
  );
  const takeFunctions = ["derive", "repair", "effect", "compensate", "unwind", "subscribe"];
  const ofTheHandle = ["constructor", "as", "untracked", "relyingOn", "sync", "close", "sweep"];
  const forHosts = [
    "count",
    "grounds",
    "dependents",
    "changesSince",
    "bookmark",
    "bookmarks",
    "behind",
    "unread",
    "sessions",
    "isFor",
    "noteOutcome",
  ];
  const wanted = methods
    .filter((name) => ![...takeFunctions, ...ofTheHandle, ...forHosts].includes(name))
    .map((name) => name.replace("toGraph", "graph").replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`));
  expect(wanted).toContain("check-boundary");
  expect(wanted.filter((name) => !verbs.includes(name))).toEqual([]);
});

test("the manual names every verb", () => {
  const manual = readFileSync("docs/cli.md", "utf8");
  const verbs = createProgram().commands.map((verb) => verb.name());
  expect(verbs.filter((name) => !new RegExp(`\`${name}[ \`]`).test(manual))).toEqual([]);
});

test("--version and --help work anywhere, and help has examples", () => {
  const shell = cli();
  expect(shell.ok(["--version"]).trim()).toBe(JSON.parse(readFileSync("package.json", "utf8")).version);
  expect(shell.ok(["--help"])).toContain("Examples:");
  expect(shell.ok(["revise", "--help"])).toContain("reliance revise region --text");
});

test.each([
  ["stauts", /Did you mean status/],
  ["list", /unknown command 'list'\n.*"reliance --help" lists the verbs/s],
  ["retract a --reasn x", /Did you mean --reason/],
  ["revise a b", /too many arguments.*\nFor example: reliance revise region --text/],
  ["what-if retrct a", /no command "retrct". Did you mean "retract"/],
  ["propose a.jsonl b.jsonl", /takes one file/],
  ["record a --kind decision --data {", /must be JSON/],
  ["record a --kind decision --probe nonsense", /file:PATH/],
  ["put --kind decision --text x", /missing required argument 'id'/],
  ["at 1 retract a", /at takes one of status/],
  ["--as root status", /tool, agent, user, system/],
])("reliance %s exits 2, and makes no ledger", (line, message) => {
  const shell = cli();
  expect(shell.run(words(line))).toEqual({ status: 2, stdout: "", stderr: expect.stringMatching(message) });
  expect(existsSync(shell.db)).toBe(false);
});

test("the ledger is --db, before or after the verb, else RELIANCE_DB, else the nearest one upward", async () => {
  const shell = await shellWith({ near: [] });
  const cwd = join(shell.folder, "a", "b");
  mkdirSync(cwd, { recursive: true });
  const ids = (args, env = {}) => shell.json(args, { cwd, env }).map(({ id }) => id);
  shell.ok(words("--db other.db record other --kind decision --text x"), { cwd });
  expect(ids(["items"])).toEqual(["near"]);
  expect(ids(["items"], { RELIANCE_DB: "other.db" })).toEqual(["other"]);
  expect(ids(words("items --db other.db"), { RELIANCE_DB: shell.db })).toEqual(["other"]);
});

test("reading where there is no ledger says so, and makes none", () => {
  const shell = cli();
  expect(shell.run(["agenda"])).toMatchObject({ status: 1, stderr: expect.stringContaining("no ledger") });
  expect(existsSync(shell.db)).toBe(false);
});

test("reading under a misspelt --name says so, and makes no ledger", () => {
  const shell = cli();
  shell.ok(words("--name launch record a --kind decision --text x"));
  expect(shell.run(words("--name lanuch status"))).toMatchObject({
    status: 1,
    stderr: 'storage: There is no ledger named "lanuch". Did you mean "launch"?\n',
  });
  expect(shell.json(["ledgers"]).map(({ name }) => name)).toEqual(["launch"]);
});

test("a path that begins with ~/ is in the home folder, though no shell expanded it", () => {
  const shell = cli();
  const env = { HOME: join(shell.folder, "home") };
  shell.ok(words("--db=~/x.db record a --kind decision --text x"), { env });
  expect(shell.json(words("--db=~/x.db items"), { env })).toHaveLength(1);
  expect(["home/x.db", "~"].map((path) => existsSync(join(shell.folder, path)))).toEqual([true, false]);
});

test("large output arrives whole, and a reader that stops early is no error", async () => {
  const shell = await shellWith(fanOf(3000));
  const piped = (rest) =>
    spawnSync("bash", ["-o", "pipefail", "-c", `"$0" "$1" --db "$2" ${rest}`, process.execPath, BIN, shell.db], {
      encoding: "utf8",
    });
  expect(piped("items | (sleep 1; wc -l)")).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\s*3001\n/) });
  expect(piped("retract root --all | head -1")).toMatchObject({ status: 0, stderr: "" });
  expect((await shell.now()).agenda()).toHaveLength(3000);
  if (existsSync("/dev/full")) {
    expect(piped("items > /dev/full")).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^storage: [^\n]*\n$/),
    });
  }
});

test("a long list is cut short with a count", async () => {
  const shell = await shellWith(fanOf(1500));
  const output = shell.ok(["retract", "root"]);
  expect(output).toContain("Reopened (1,500)");
  expect(output).toContain("… and 1,480 more");
  expect(output.split("\n").length).toBeLessThan(30);
});

const hasScript = available(spawnSync("script", ["-qec", "true", "/dev/null"]).status === 0, "util-linux's script");

test.runIf(hasScript)("colour and progress are for a terminal only", async () => {
  const shell = await shellWith(LAUNCH);
  const onTerminal = (line, env = {}) =>
    spawnSync("script", ["-qec", `"${process.execPath}" "${BIN}" ${line}`, "/dev/null"], {
      cwd: shell.folder,
      env: { PATH: process.env.PATH, TERM: "xterm-256color", ...env },
      encoding: "utf8",
    }).stdout;
  expect(onTerminal("status")).toContain("\x1b[32m");
  expect(onTerminal("status", { NO_COLOR: "1" })).toMatch(/^3 items at seq 1: 3 valid/);

  const file = shell.file("many.jsonl", '{"op":"confirm","id":"region"}\n'.repeat(20_000));
  expect(onTerminal(`apply ${file}`)).toContain("Applying 20,000 commands…");
  expect(shell.run(["apply", file])).toEqual({ status: 0, stdout: "Nothing changed. (seq 1)\n", stderr: "" });
});
