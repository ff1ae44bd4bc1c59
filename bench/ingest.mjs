// The time and memory that ingesting takes, for transcripts of several shapes at 10 and 100 MB.
// Each figure is from a new process and a new ledger file: processor time on all threads, and the peak resident size.
// The control parses each line of the same file and keeps the values. Up to 10 MB it also times the command,
// and "again", which ingests the file a second time.
// The real shapes repeat the files of ../shared/data under new ids.
// Options: --size MB, --shape WORD, and --against FOLDER, to time the built project there in the same run.
import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { cpuMs, peakBytes, processTimed, runSteps, withFolder } from "./support/processes.mjs";
import { prose } from "./support/prose.mjs";
import { duration, megabytes, printTable, ratio } from "./support/table.mjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const DATA = join(ROOT, "../shared/data/transcripts");
const cost = () => ({ ms: cpuMs(), bytes: peakBytes() });

const run = await runSteps(fileURLToPath(import.meta.url), {
  parse(file) {
    readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((text) => JSON.parse(text));
    return cost();
  },
  async ingest(root, file, db) {
    const load = (name) => import(pathToFileURL(createRequire(join(root, "package.json")).resolve(name)));
    const [{ open }, { ingest, readTranscript }] = [await load("reliance-graph"), await load("reliance-graph/extract")];
    const ledger = await open(db);
    await ingest(ledger, await readTranscript(file));
    await ledger.close();
    return cost();
  },
});

const line = (type, content) => JSON.stringify({ type, message: { role: type, content } });
const step = (id, name, input, content) => [
  line("assistant", [{ type: "tool_use", id, name, input }]),
  line("user", [{ type: "tool_result", tool_use_id: id, content }]),
];
const words = prose();

/** Gives the files of a folder in turn. */
function samples(folder, ending) {
  const names = readdirSync(join(DATA, folder)).filter((name) => ending.test(name));
  const texts = names.map((name) => readFileSync(join(DATA, folder, name), "utf8").trim());
  return (n) => texts[n % texts.length];
}

function realShapes() {
  const [claude, codex, chat] = [samples("claude-code", /l$/), samples("codex", /l$/), samples("tau", /\d\.json$/)];
  return {
    "Claude Code": (n) => [claude(n).replace(/"uuid": ?"|toolu_/g, `$&${n}x`)],
    Codex: (n) => [codex(n).replace(/"call_(?!id")/g, `$&${n}x`)],
    "many chats": (n) => [
      JSON.stringify({ messages: [{ role: "system", content: `Chat ${n}` }, ...JSON.parse(chat(n))] }),
    ],
  };
}

/** Each gives the next lines of its transcript. */
const SHAPES = {
  "edits under 100 rules"(n) {
    const file_path = `/app/src/part${n}.js`;
    const code = Array.from({ length: 200 }, (_, at) => `const value${n}_${at} = compute(${at}, "some text");`);
    return [
      line("user", `Fix part ${n}. Never rename value${n}_1.`),
      ...step(`r${n}`, "Read", { file_path }, code.join("\n")),
      ...step(`e${n}`, "Edit", { file_path, old_string: code[7], new_string: code[8] }, "Updated."),
      ...step(`t${n}`, "Bash", { command: "npm test" }, "12 passed"),
    ];
  },
  "large outputs": (n) => [
    line("user", `Look at log ${n}.`),
    ...step(`r${n}`, "Bash", { command: `cat ${n}.log` }, words(300_000)),
  ],
  ...(existsSync(DATA) && realShapes()),
};

const text = { type: "string" };
const { size, shape = "", against } = parseArgs({ options: { size: text, shape: text, against: text } }).values;
const shown = ({ ms, bytes }) => `${duration(ms)}, ${megabytes(bytes)}`;

function measure(name, sizeMb, folder) {
  const [file, db] = [join(folder, "run.jsonl"), (key) => join(folder, `${key}.db`)];
  for (let n = 0, length = 0; length < sizeMb * 1e6; n++) {
    const lines = `${SHAPES[name](n).join("\n")}\n`;
    appendFileSync(file, lines);
    length += lines.length;
  }
  const command = (root, key) => processTimed([join(root, "dist/bin/reliance.js"), "--db", db(key), "ingest", file]).ms;
  const [control, first] = [run("parse", file), run("ingest", ROOT, file, db("library"))];
  // The last release does not read a file of chats.
  const other = against && name !== "many chats" && run("ingest", against, file, db("other"));
  return {
    transcript: `${name}, ${sizeMb} MB`,
    library: shown(first),
    "against parsing alone": ratio(first.ms / control.ms),
    "the command, against the library": sizeMb > 10 ? "" : ratio(command(ROOT, "command") / first.ms),
    "again, against the first time": sizeMb > 10 ? "" : ratio(run("ingest", ROOT, file, db("library")).ms / first.ms),
    ...(against && {
      "the other build": other ? shown(other) : "",
      "against it": other ? ratio(first.ms / other.ms) : "",
    }),
  };
}

const rows = [];
for (const name of Object.keys(SHAPES).filter((each) => each.includes(shape))) {
  for (const sizeMb of size ? [Number(size)] : [10, 100])
    rows.push(await withFolder((folder) => measure(name, sizeMb, folder)));
}
printTable(rows);
