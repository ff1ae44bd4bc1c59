// Summarises each file in ./documents, writes a report on them all, and mails it. The model is scripted.
// Change anything and run it again: a document, rules.txt, prompt.txt, or this file. Only what must run, runs.
//
//   node research.mjs                        the first run makes 30 documents to work on
//   KILL_AT=summary:17.md node research.mjs  dies as that step begins
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { open } from "reliance-graph";

if (!existsSync("documents")) {
  mkdirSync("documents");
  for (let n = 10; n < 40; n++) writeFileSync(`documents/${n}.md`, `Client ${n} grew by ${n}%.\nThe rest is detail.\n`);
  writeFileSync("prompt.txt", "Give the finding.");
  writeFileSync("rules.txt", "");
}

const ran = [];
/** Stands in for a language model. It heeds one rule, and rewords its answer if it is asked to be lively. */
async function model(step, prompt, text) {
  ran.push(step);
  await sleep(1);
  const named = prompt.includes("Never name a client") ? text.replace(/Client \d+/g, "A client") : text;
  return prompt.includes("lively") ? named.replaceAll("grew by", "shot up") : named;
}
const sameFindings = (before, after) =>
  before.replaceAll("shot up", "grew by") === after.replaceAll("shot up", "grew by");

const ledger = await open("research.db");
const prompt = readFileSync("prompt.txt", "utf8");
const rules = readFileSync("rules.txt", "utf8").split(/\r?\n/).filter(Boolean);

// Make the ledger's documents and rules those of the folder.
for (const path of readdirSync("documents")) {
  await ledger.put({ id: `document:${path}`, kind: "observation", probe: { type: "file", path: `documents/${path}` } });
}
for (const text of rules) await ledger.put({ id: `rule:${text}`, kind: "instruction", text });
await ledger.sweep({ prefix: "document:" });
await ledger.sweep({ prefix: "rule:" });

for (const document of ledger.items({ prefix: "document:", status: "valid" })) {
  const id = document.id.replace("document:", "summary:");
  // Not in the step, which would then run again whenever KILL_AT differs.
  if (id === process.env.KILL_AT) setImmediate(() => process.kill(process.pid, "SIGKILL"));
  await ledger.derive(id, async (use) => model(id, prompt, (await use.read(document)).split("\n")[0]), {
    same: sameFindings,
    leaseMs: 1000, // how long the next run waits for a step that a killed one was holding
  });
}
await ledger.sweep({ prefix: "summary:" });

const report = await ledger.derive("report", (use) => {
  const findings = use.all({ prefix: "summary:" }).map(({ data }) => data);
  const rules = use.all({ kind: "instruction" }).map(({ text }) => text);
  return model("report", rules.join("\n"), findings.join("\n"));
});

await ledger.effect({
  series: "mail",
  reliesOn: [report],
  input: report.data,
  run({ input }) {
    ran.push("mail");
    appendFileSync("outbox.jsonl", `${JSON.stringify(input)}\n`);
  },
});

await ledger.complete();
console.log(`Complete. Ran: ${ran.join(" ") || "nothing"}`);
await ledger.close();
