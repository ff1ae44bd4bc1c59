// Two bad days for a durable workflow that pays invoices: `node story.mjs dbos`, or `node story.mjs temporal`.
// RELIANCE_DB says where the ledger is. For DBOS it is a postgres:// URL, which DBOS uses too.
import { fork } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { deleteLedger, open } from "reliance-graph";
import { startBank } from "./bank.mjs";

const engine = process.argv[2];
if (!["dbos", "temporal"].includes(engine) || !process.env.RELIANCE_DB) {
  throw new Error("Run this as: RELIANCE_DB=postgres://… node story.mjs dbos|temporal");
}

const name = `story-${randomUUID()}`;
const ledger = await open(process.env.RELIANCE_DB, { name });
let worker;
const kill = () => worker.kill("SIGKILL") && once(worker, "exit");
const bank = await startBank(() => bank.payments.length === 1 && kill());

/** Runs a worker until its workflow ends, or it is killed. */
async function work(invoice, onStart = () => {}) {
  const env = { ...process.env, RELIANCE_NAME: name, BANK_URL: bank.url };
  let outcome = "The worker was killed.";
  worker = fork(new URL(`${engine}.mjs`, import.meta.url), [JSON.stringify(invoice)], { env });
  worker.on("message", (message) => {
    if (message === "started") return onStart();
    outcome = message.outcome;
    kill();
  });
  const [code] = await once(worker, "exit");
  if (code !== null) throw new Error("The worker failed.");
  console.log(`  ${outcome}`);
}

/** The workflow carries the approval's version as it was read, so a later correction cannot pass unnoticed. */
async function approve(number, dueInMs) {
  const id = `approval:${number}`;
  await ledger.record({ id, kind: "decision", text: `Pay 120 euros for invoice ${number}.` });
  return { id: `${name}/${number}`, euros: 120, dueInMs, approval: { id, version: ledger.get(id).version } };
}

const report = ({ id }) => console.log(`  Payments: ${bank.payments.filter(({ invoice }) => invoice === id).length}`);

console.log("The worker is killed after the bank has paid, and before it hears so.");
const first = await approve(1, 100);
await work(first);
await work(first);
report(first);

console.log("The approval is corrected while the workflow sleeps.");
const second = await approve(2, 5000);
// With no worker running, the correction is sure to come before the payment, however slow the machine is.
await work(second, () => setTimeout(kill, 1000));
await ledger.revise("approval:2", { text: "Pay only 12 euros for invoice 2." });
await work(second);
report(second);

await ledger.close();
await deleteLedger(process.env.RELIANCE_DB, { name });
