// A DBOS worker that pays one invoice. Run it through story.mjs.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { open } from "reliance-graph";
import { bank } from "./bank.mjs";

const ledger = await open(process.env.RELIANCE_DB, { name: process.env.RELIANCE_NAME, actor: "agent" });

function pay(invoice) {
  return ledger.effect({
    id: `${DBOS.workflowID}/${DBOS.stepID}`,
    reliesOn: [invoice.approval],
    input: invoice,
    leaseMs: 2000,
    run: ({ key, input }) => bank.pay(key, input),
    reconcile: ({ key }) => bank.find(key),
  });
}

const payInvoice = DBOS.registerWorkflow(
  async (invoice) => {
    await DBOS.sleep(invoice.dueInMs);
    return DBOS.runStep(() => pay(invoice), { name: "pay" });
  },
  { name: "payInvoice" },
);

DBOS.setConfig({ name: "invoices", systemDatabaseUrl: process.env.RELIANCE_DB, logLevel: "error" });
// This also takes up the workflows that an earlier worker left unfinished.
await DBOS.launch();

const invoice = JSON.parse(process.argv[2]);
const workflow = await DBOS.startWorkflow(payInvoice, { workflowID: invoice.id })(invoice);
process.send("started");
process.send({ outcome: await workflow.getResult().catch((error) => error.message) });
