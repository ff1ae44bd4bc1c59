// What reading a step's closure costs, as a ratio to the same step with `trackCode: false`, in one run.
import { readFileSync } from "node:fs";
import { open } from "../dist/index.js";
import { duration, printTable, ratio } from "./support/table.mjs";

const PROMPT = "Sum this up.";
const config = { model: "small", retries: 3 };
const clean = (text) => text.trim();
const render = (prompt, text) => `${config.model}: ${prompt} ${clean(text)}`;
const ask = async (prompt, text) => render(prompt, text);
const rowsOf = (count) => Array.from({ length: count }, (_, id) => ({ id, text: `Row ${id} says a little.` }));
const cache = Object.fromEntries(rowsOf(2000).map(({ text }) => [text, text]));

async function cached(id) {
  const key = `Row ${id} says a little.`;
  cache[key] ??= await ask(PROMPT, key);
  return cache[key];
}

class Job {
  prompt = PROMPT;
  step(ledger, id) {
    return ledger.derive(`step:${id}`, () => this.prompt);
  }
}

const job = new Job();
const CASES = [
  ["nothing", 10, (ledger, id) => ledger.derive(`step:${id}`, () => 1)],
  ...[1000, 10_000].map((size) => [
    `a prompt, three helpers and \`rows[id]\`, of ${size} rows`,
    size,
    (ledger, id, rows) => ledger.derive(`step:${id}`, () => ask(PROMPT, rows[id].text)),
  ]),
  [
    "a file that it reads",
    10,
    (ledger, id) => ledger.derive(`step:${id}`, () => readFileSync(import.meta.filename).length),
  ],
  ["a cache of 2,000 entries that it adds to", 10, (ledger, id) => ledger.derive(`step:${id}`, () => cached(id))],
  ["`this.prompt`, in an arrow function", 10, (ledger, id) => job.step(ledger, id)],
  ...[1000, 10_000].map((size) => [
    `\`rows.find(…)\`, of ${size} rows`,
    size,
    (ledger, id, rows) => ledger.derive(`step:${id}`, () => rows.find((row) => row.id === id).text),
  ]),
];
const [STEPS, ROUNDS] = [200, 3];

/** The time of one step in a first run, and in a second that reuses it. */
async function timeOf(step, rows, trackCode) {
  const ledger = await open(":memory:", { trackCode });
  const times = [];
  for (const _ of ["runs", "is reused"]) {
    const began = performance.now();
    for (let id = 0; id < STEPS; id++) await step(ledger, id, rows);
    times.push((performance.now() - began) / STEPS);
  }
  await ledger.close();
  return times;
}

const table = [];
for (const [name, size, step] of CASES) {
  const rows = rowsOf(size);
  const best = { off: [Infinity, Infinity], on: [Infinity, Infinity] };
  for (let round = 0; round < ROUNDS; round++) {
    for (const side of ["off", "on"]) {
      const times = await timeOf(step, rows, side === "on");
      best[side] = best[side].map((least, at) => Math.min(least, times[at]));
    }
  }
  const cell = (at) => `${duration(best.on[at])} (${ratio(best.on[at] / best.off[at])})`;
  table.push({ "The step closes over": name, "First run": cell(0), Reuse: cell(1) });
}
printTable(table);
