// How well the rules recover labelled reliance.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { extract, parseTranscript } from "../dist/hosts/transcripts/index.js";
import { printTable } from "./support/table.mjs";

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

if (existsSync(samples)) {
  const tau = readdirSync(`${samples}/tau`)
    .filter((name) => name.endsWith(".labels.json"))
    .map((name) => [`${samples}/tau/${name.replace(".labels", "")}`, `${samples}/tau/${name}`]);
  const coding = readdirSync(labels, { recursive: true })
    .filter((name) => name.endsWith(".json"))
    .map((name) => [`${samples}/${name}l`, `${labels}/${name}`]);
  printTable([...(await score("customer service", tau)), ...(await score("coding", coding))]);
} else console.log("No scores: the labelled transcripts are not in ../shared/data/transcripts.");
