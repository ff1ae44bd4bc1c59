// How well the rules recover labelled reliance, and how the time to ingest grows with a transcript's size.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { extract, ingest, parseTranscript } from "../dist/hosts/transcripts/index.js";
import { open } from "../dist/index.js";
import { count, duration, printTable, ratio } from "./support/table.mjs";

const samples = fileURLToPath(new URL("../../shared/data/transcripts", import.meta.url));
const labels = fileURLToPath(new URL("../fixtures/labels", import.meta.url));
const read = (path) => readFileSync(path, "utf8");
const indexOf = ({ source }) => Number(source.split("#").at(-1));
const round = (number) => Number(number.toFixed(3));

function ancestors(parentsOf, start) {
  const seen = new Set(start);
  for (const node of seen) for (const parent of parentsOf(node)) seen.add(parent);
  return [...seen];
}

/** For each labelled call: the user messages, summaries and results that it rests on, directly or not. */
async function answers(file, labelFile) {
  const transcript = parseTranscript(read(file));
  const labelled = JSON.parse(read(labelFile));
  const records = (await extract(transcript)).commands.filter(({ op }) => op === "record");
  const byId = new Map(records.map((record) => [record.id, record]));
  const [open, sources] = [new Map(), new Map()];
  for (const step of transcript.steps) {
    if (step.type === "call") open.set(step.callId, indexOf(step));
    else if (step.type === "result") sources.set(indexOf(step), [open.get(step.callId)]);
    else if (step.speaker === "user" || step.speaker === "summary") sources.set(indexOf(step), []);
  }
  const onlySources = (indexes) => [...new Set(indexes)].filter((index) => sources.has(index));
  const closure = (call, direct) =>
    onlySources(ancestors((index) => sources.get(index) ?? (index in labelled ? direct(labelled[index]) : []), [call]));
  return Object.keys(labelled)
    .map(Number)
    .map((call) => {
      const own = records.filter((record) => indexOf(record) === call);
      const reached = ancestors((record) => record.reliesOn.map(({ id }) => byId.get(id)), own);
      return {
        needed: closure(call, ({ needs }) => needs),
        allowed: closure(call, ({ needs, maybe }) => [...needs, ...maybe]),
        rules: onlySources(reached.map(indexOf)),
        "everything earlier": [...sources.keys()].filter((index) => index < call),
      };
    });
}

async function score(set, pairs) {
  const calls = (await Promise.all(pairs.map(([file, labelFile]) => answers(file, labelFile)))).flat();
  const total = (pick) => calls.flatMap(pick).length;
  return ["rules", "everything earlier"].map((by) => {
    const found = total((call) => call.needed.filter((index) => call[by].includes(index)));
    const wrong = total((call) => call[by].filter((index) => !call.allowed.includes(index)));
    const [recall, strict] = [found / total((call) => call.needed), found / total((call) => call[by])];
    return {
      set,
      runs: pairs.length,
      calls: calls.length,
      by,
      recall: round(recall),
      strict: round(strict),
      lenient: round(found / (found + wrong)),
    };
  });
}

/** A coding session that reads, edits and tests, with no name used twice. */
function session(megabytes) {
  const lines = [];
  const add = (type, content) =>
    lines[lines.push(JSON.stringify({ type, message: { role: type, content } })) - 1].length;
  const step = (id, name, input, content) =>
    add("assistant", [{ type: "tool_use", id, name, input }]) +
    add("user", [{ type: "tool_result", tool_use_id: id, content }]);
  for (let n = 0, size = 0; size < megabytes * 1e6; n++) {
    const file_path = `/app/src/part${n}.js`;
    const code = Array.from({ length: 200 }, (_, at) => `const value${n}_${at} = compute(${at}, "some text");`);
    size += add("user", `Fix part ${n}. Never rename value${n}_1.`);
    size += step(`r${n}`, "Read", { file_path }, code.join("\n"));
    size += step(`e${n}`, "Edit", { file_path, old_string: code[7], new_string: code[8] }, "Updated.");
    size += step(`t${n}`, "Bash", { command: "npm test" }, "12 passed");
  }
  return lines.join("\n");
}

/** One run is too long to repeat, and processor time is steadier than the clock's on a shared machine. */
async function processorMs(work) {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function timing(megabytes) {
  const text = session(megabytes);
  const parseMs = await processorMs(() => text.split("\n").map((line) => JSON.parse(line)));
  const ledger = await open(":memory:");
  const ingestMs = await processorMs(() => ingest(ledger, parseTranscript(text)));
  const items = ledger.items().length;
  await ledger.close();
  return {
    transcript: `${megabytes} MB`,
    items: count(items),
    "processor time to ingest": duration(ingestMs),
    "per MB": duration(ingestMs / megabytes),
    "against JSON.parse alone": ratio(ingestMs / parseMs),
  };
}

if (existsSync(samples)) {
  const tau = readdirSync(`${samples}/tau`)
    .filter((name) => name.endsWith(".labels.json"))
    .map((name) => [`${samples}/tau/${name.replace(".labels", "")}`, `${samples}/tau/${name}`]);
  const coding = readdirSync(labels, { recursive: true })
    .filter((name) => name.endsWith(".json"))
    .map((name) => [`${samples}/${name}l`, `${labels}/${name}`]);
  printTable([...(await score("customer service", tau)), ...(await score("coding", coding))]);
} else console.log("No scores: the labelled transcripts are not in ../shared/data/transcripts.");
if (!process.argv.includes("--scores")) printTable([await timing(10), await timing(100)]);
