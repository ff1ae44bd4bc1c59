// Enriches 4,000 rows, eight at a time, under a spend cap, and writes each to enriched.jsonl. The model is scripted.
//
//   KILL_AT=1842 node enrich.mjs              dies at that row
//   node enrich.mjs                           goes on from there, and knows which rows failed
//   node enrich.mjs "Name the main product."  another prompt: redoes the rows, and writes them again
import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "reliance-graph";

const [prompt = "Name the industry."] = process.argv.slice(2);
const records = Array.from({ length: 4000 }, (_, at) => ({ row: at + 1, company: `Company ${at + 1}` }));
const OUTPUT = "enriched.jsonl";
const leaseMs = 2000; // how long the next run waits for the rows that a killed one was holding
const tally = { asked: 0, written: 0 };

async function askModel({ row, company }) {
  tally.asked++;
  await sleep(1);
  if (row % 500 === 0) throw new Error(`${company} has no website.`);
  return `A scripted answer to "${prompt}" for ${company}`;
}

async function enrich(record) {
  const { row } = record;
  // Not in the step, which would then run again whenever KILL_AT differs.
  if (row === Number(process.env.KILL_AT)) process.kill(process.pid, "SIGKILL");
  const answer = await ledger.derive(`answer:${row}`, () => askModel(record), { cost: { usd: 0.002 }, leaseMs });
  await ledger.effect({
    series: `write:${row}`,
    reliesOn: [answer],
    input: { row, answer: answer.data },
    leaseMs,
    run({ key, input }) {
      appendFileSync(OUTPUT, `${JSON.stringify({ key, ...input })}\n`);
      tally.written++;
    },
    // With one process at a time, a line that is not in the file cannot still be on its way.
    reconcile: ({ key }) => ({ done: readFileSync(OUTPUT, "utf8").includes(key) }),
  });
}

async function report(when) {
  const { failed, budgets } = await ledger.resume();
  const answers = records.filter(({ row }) => ledger.get(`answer:${row}`)?.status === "valid").length;
  console.log(`${when}: ${answers} answers, $${budgets[0].left} left, failed: ${failed.map(({ id }) => id).join(" ")}`);
}

// A killed process loses nothing at "normal". Leave the default, "full", to outlast a power cut as well.
const ledger = await open("enrich.db", { synchronous: "normal" });
appendFileSync(OUTPUT, "");
await ledger.budget("usd", 20);
await report("Before");

const waiting = records.values();
let isCapped = false;
async function worker() {
  for (const record of waiting) {
    // A row's failure is on record, so the others go on.
    await enrich(record).catch((error) => {
      if (error.code === "budget") isCapped = true;
      else if (error.code) throw error;
    });
    if (isCapped) return;
  }
}
await Promise.all(Array.from({ length: 8 }, worker));

await report("After");
console.log(`Asked ${tally.asked}, wrote ${tally.written}.${isCapped ? " Stopped at the cap." : ""}`);
await ledger.close();
