import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { given, opened, scratch } from "../support/given.js";

const readBeforehand = readFileSync;
const IMPORTS = `
  import fs, { createReadStream, existsSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
  import { open, readFile, readdir } from "node:fs/promises";
  import path, { join } from "node:path";
  import { text } from "node:stream/consumers";
  import { fileURLToPath } from "node:url";
  const HERE = path.dirname(fileURLToPath(import.meta.url)), DIR = join(HERE, "docs"), FILE = join(DIR, "a.md");`;

/** A folder with a script of two steps. Each run loads the script anew, as a new process would. */
function project(variables, body) {
  // The test runner leaves a file under node_modules as it is.
  const folder = join(scratch(), "node_modules/job");
  mkdirSync(join(folder, "docs"), { recursive: true });
  const write = (name, text) => writeFileSync(join(folder, name), text);
  write("docs/a.md", "old");
  write("docs/b.md", "other");
  write(
    "job.mjs",
    `${IMPORTS} const ran = []; ${variables}
    export async function job(ledger) {
      const items = [];
      for (const id of ["a", "b"]) items.push(await ledger.derive(id, async (use) => { ran.push(id); ${body} }));
      return { ran, items, results: items.map(({ data }) => data) };
    }`,
  );
  let loads = 0;
  const load = () => import(`${pathToFileURL(join(folder, "job.mjs"))}?${loads++}`);
  return { folder, write, load, run: async (ledger) => (await load()).job(ledger) };
}

test.each([
  ["by a constant", "", 'return readFileSync(FILE, "utf8");'],
  ["through the module", "", 'return fs.promises.readFile(path.join(DIR, "a.md"), "utf8");'],
  ["beside the script", "", 'return readFile(new URL("docs/a.md", import.meta.url), "utf8");'],
  ["as a stream", "", 'return text(createReadStream(DIR + "/a.md"));'],
  [
    "by a handle",
    "",
    'const file = await open(FILE); try { return await file.readFile("utf8"); } finally { file.close(); }',
  ],
  ["once, into a variable", 'let known; const load = () => (known ??= readFileSync(FILE, "utf8"));', "return load();"],
  [
    "once, into a cache",
    'const all = new Map(); const load = (file) => { if (!all.has(file)) all.set(file, readFileSync(file, "utf8")); return all.get(file); };',
    'return load(join(DIR, "A.md".toLowerCase()));',
  ],
  [
    "by a helper's default",
    'const pathOf = (name) => DIR + "/" + name; const load = ({ name = "a.md", why }) => readFile(pathOf(name), "utf8");',
    "return load({ why: Math.random() });",
  ],
  [
    "by a method",
    'class Shelf { #dir = DIR; get file() { return join(this.#dir, "a.md"); } load() { return readFile(this.file, "utf8"); } } const shelf = new Shelf();',
    "return shelf.load();",
  ],
  [
    "among a list",
    "const docs = [{ file: FILE }];",
    'let all = ""; for (const { file } of docs) all += readFileSync(file); return all;',
  ],
  [
    "by a callback",
    'const load = (name) => readFile(join(DIR, name), "utf8");',
    'return Promise.all(["a.md", "b.md"].map(load));',
  ],
  [
    "among a folder's",
    "",
    'return (await readdir(DIR)).filter((name) => name.endsWith(".md")).map((name) => readFileSync(join(DIR, name), "utf8"));',
  ],
  [
    "among its entries",
    "",
    'return readdirSync(DIR, { withFileTypes: true }).map((entry) => readFileSync(join(DIR, entry.name), "utf8"));',
  ],
  [
    "once it has seen that no default is needed",
    "",
    'if (!existsSync(FILE)) writeFileSync(FILE, JSON.stringify({ a: 1 })); return readFileSync(FILE, "utf8");',
  ],
  [
    "from a copy",
    "",
    'const copy = fs.mkdtempSync(HERE + "/t") + "/a"; fs.copyFileSync(FILE, copy); return readFileSync(copy, "utf8");',
  ],
  [
    "from a copy of its folder",
    "",
    'const copy = fs.mkdtempSync(HERE + "/t"); fs.cpSync(DIR, copy, { recursive: true }); return readFileSync(copy + "/a.md", "utf8");',
  ],
  ["by a path that only running shows", "", 'return readFileSync(JSON.parse(JSON.stringify(FILE)), "utf8");'],
  ["by a module that it loads", "", 'return (await import("node:fs/promises")).readFile(FILE, "utf8");'],
  [
    "in a walk of folders",
    "const walk = (dir) => readdirSync(dir, { withFileTypes: true }).flatMap((entry) => entry.isDirectory() ? walk(join(dir, entry.name)) : join(dir, entry.name));",
    'return walk(DIR).map((file) => readFileSync(file, "utf8"));',
  ],
  [
    "by such a path, into a cache",
    'const once = (work, all = new Map()) => (...given) => { const key = given.join(); if (!all.has(key)) all.set(key, work(...given)); return all.get(key); }; const load = once((...steps) => readFile(join(...steps), "utf8"));',
    'return load(DIR, "a.md");',
  ],
])("a file that a step reads %s counts by its bytes", async (_, variables, body) => {
  const [{ folder, write, run }, ledger] = [project(variables, body), await given()];
  expect((await run(ledger)).ran).toEqual(["a", "b"]);
  if (!body.includes("cpSync")) utimesSync(join(folder, "docs/a.md"), 0, 0);
  write("notes.md", "unread");
  expect((await run(ledger)).ran).toEqual([]);
  write("docs/a.md", "new");
  const { results, items } = await run(ledger);
  expect(results).toEqual((await run(await given())).results);
  expect(JSON.stringify(results)).not.toContain("old");
  expect(items[1].changed).toEqual([
    expect.stringMatching(/^((read|open|createRead|copy|cp).*\(…\)|a file that it read)$/),
  ]);
});

test("only the steps that read a file run again, and nothing that is stored says where it is", async () => {
  const { folder, write, run } = project("", 'return readFileSync(DIR + "/" + id + ".md", "utf8");');
  const ledger = await given();
  expect((await run(ledger)).items[0].unseen ?? []).not.toContain("readFileSync");
  write("docs/b.md", "new");
  expect((await run(ledger)).ran).toEqual(["b"]);
  expect(JSON.stringify(await ledger.history())).not.toContain(folder);
});

test.each([
  ["a folder's names", "return readdirSync(DIR);"],
  ["whether a file is there", "return existsSync(FILE);"],
])("%s counts, and not the bytes", async (_, body) => {
  const [{ folder, write, run }, ledger] = [project("", body), await given()];
  await run(ledger);
  write("docs/a.md", "new");
  expect((await run(ledger)).ran).toEqual([]);
  rmSync(join(folder, "docs/a.md"));
  expect((await run(ledger)).ran).toEqual(["a", "b"]);
});

test.each([
  ["keeps its own cache in", 'writeFileSync(FILE, readFileSync(FILE, "utf8") + id); return id;'],
  ["appends to", 'const before = readFileSync(FILE, "utf8"); fs.appendFileSync(FILE, id); return before;'],
  ["adds to a listed folder", 'writeFileSync(join(DIR, "c.out"), ""); return readdirSync(DIR).length;'],
  ["only logs", 'if (id === "c") console.log(readFileSync(FILE, "utf8")); return existsSync(DIR);'],
])("a file that a step %s reruns nothing", async (_, body) => {
  const [{ write, run }, ledger] = [project("", body), await given()];
  await run(ledger);
  write("docs/a.md", "new");
  expect((await run(ledger)).ran).toEqual([]);
});

test("the ledger's own files are no part of a folder that a step reads", async () => {
  const { folder, run } = project(
    "",
    'return readdirSync(DIR).filter((name) => name.endsWith(".md")).map((name) => readFileSync(join(DIR, name), "utf8"));',
  );
  const ledger = await opened(join(folder, "docs/job.db"));
  await run(ledger);
  expect((await run(ledger)).ran).toEqual([]);
});

const HIDDEN = "JSON.parse(JSON.stringify(FILE))";

test.each(["FILE", HIDDEN])(
  "a step that a cache gave the old text of %s is not reused by the next process",
  async (file) => {
    const { write, load, run } = project(
      `let known; const load = () => (known ??= readFileSync(${file}, "utf8"));`,
      "return load();",
    );
    const [ledger, { job }] = [await given(), await load()];
    await job(ledger);
    write("docs/a.md", "new");
    expect((await job(ledger)).results).toEqual(["old", "old"]);
    expect((await run(ledger)).results).toEqual(["new", "new"]);
  },
);

test.each(["FILE", HIDDEN])("an edit to %s while the step runs counts", async (file) => {
  const edit = 'process.getBuiltinModule("child_process").execSync("printf new > a.md", { cwd: DIR });';
  const [{ run }, ledger] = [
    project("", `const found = readFileSync(${file}, "utf8"); ${edit} return found;`),
    await given(),
  ];
  expect([(await run(ledger)).results[0], (await run(ledger)).results[0]]).toEqual(["old", "new"]);
});

test.each([
  [
    "its own cache on disk",
    `const file = ${HIDDEN} + id; if (!existsSync(file)) writeFileSync(file, id); return readFileSync(file, "utf8");`,
  ],
  [
    "one whose path the code names",
    'const file = FILE + id; if (!existsSync(file)) writeFileSync(file, JSON.stringify({ got: await Math.abs(1) })); return readFileSync(file, "utf8");',
  ],
  [
    "a temporary file",
    `const dir = fs.mkdtempSync(FILE); fs.cpSync(DIR + "/b.md", dir + "/c"); readFileSync(dir + "/c"); fs.rmSync(dir, { recursive: true });`,
  ],
  [
    "what a package reads for itself",
    `process.getBuiltinModule("module").createRequire(FILE)("../vendor.cjs").read(FILE); return existsSync(DIR);`,
  ],
])("%s reruns nothing, though only running shows its path", async (_, body) => {
  const [{ write, run }, ledger] = [project("", body), await given()];
  write("vendor.cjs", 'exports.read = (file) => require("fs").readFileSync(file);');
  await run(ledger);
  write("docs/a.md", "new");
  expect((await run(ledger)).ran).toEqual([]);
});

test("a path that was heard is stored from the root, and goes with a redaction", async () => {
  const { folder, run } = project("", `if (id === "a") return readFileSync(${HIDDEN}, "utf8");`);
  const ledger = await given({}, { root: folder });
  expect((await run(ledger)).items[0].unseen ?? []).not.toContain("readFileSync");
  const stored = async () => JSON.stringify(await ledger.history());
  expect(await stored()).toContain('"content docs/a.md"');
  await ledger.redact("a");
  expect(await stored()).not.toContain("a.md");
  await ledger.verify();
});

test("a function that was taken from the module beforehand cannot be heard, and is listed as not seen", async () => {
  const { run } = project("const read = globalThis.readBeforehand;", `return read(${HIDDEN}, "utf8");`);
  vi.stubGlobal("readBeforehand", readBeforehand);
  expect((await run(await given())).items[0].unseen).toContain("read");
});

test.each([
  ["what it takes from the environment", "module.exports = process.env.WORD;", '"./word.cjs"'],
  [
    "the files that it reads as it loads",
    'module.exports = require("fs").readFileSync(__dirname + "/word.txt", "utf8");',
    '"./word.cjs"',
  ],
  ["its text, though its name is worked out", 'module.exports = "WORD";', '"./" + name + ".cjs"'],
])("a module that steps load counts by %s", (_, text, name) => {
  const cwd = scratch();
  const script = `
    import { open } from ${JSON.stringify(resolve("dist/index.js"))};
    const [ledger, name, ran] = [await open("job.db"), "word", []];
    for (const id of "ab") await ledger.derive(id, async () => ran.push(id) && (await import(${name})).default);
    console.log(ran.join(""), ledger.get("b").data);`;
  writeFileSync(join(cwd, "job.mjs"), script);
  const run = (WORD) => {
    writeFileSync(join(cwd, "word.cjs"), text.replace('"WORD"', `"${WORD}"`));
    writeFileSync(join(cwd, "word.txt"), WORD);
    return execFileSync(process.execPath, ["job.mjs"], { cwd, env: { WORD }, encoding: "utf8" }).trim();
  };
  expect([run("old"), run("old"), run("new")]).toEqual(["ab old", "old", "ab new"]);
});

test("the command line counts for a step that parses it", async () => {
  const ledger = await given();
  const model = () => parseArgs({ strict: false }).values.model;
  const argv = process.argv;
  onTestFinished(() => void Object.assign(process, { argv }));
  for (const name of ["small", "large"]) {
    process.argv = ["node", "job.mjs", `--model=${name}`];
    expect((await ledger.derive("a", () => model())).data).toBe(name);
  }
});
