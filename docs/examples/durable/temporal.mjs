// A Temporal worker that pays one invoice. Run it through story.mjs.
import { fileURLToPath } from "node:url";
import { ApplicationFailure, activityInfo } from "@temporalio/activity";
import { Client, Connection } from "@temporalio/client";
import { DefaultLogger, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { open, RelianceError } from "reliance-graph";
import { bank } from "./bank.mjs";

const ledger = await open(process.env.RELIANCE_DB, { name: process.env.RELIANCE_NAME, actor: "agent" });

async function pay(invoice) {
  const { workflowExecution, activityId } = activityInfo();
  try {
    return await ledger.effect({
      id: `${workflowExecution.runId}/${activityId}`,
      reliesOn: [invoice.approval],
      input: invoice,
      leaseMs: 2000,
      run: ({ key, input }) => bank.pay(key, input),
      reconcile: ({ key }) => bank.find(key),
    });
  } catch (error) {
    // Trying again will not repair the grounds.
    if (error instanceof RelianceError && error.code === "unsupported") {
      throw ApplicationFailure.nonRetryable(error.message, error.code);
    }
    throw error;
  }
}

Runtime.install({ logger: new DefaultLogger("ERROR") });
const server = { address: process.env.TEMPORAL_ADDRESS };
const taskQueue = "invoices";
const worker = await Worker.create({
  connection: await NativeConnection.connect(server),
  taskQueue,
  workflowsPath: fileURLToPath(new URL("temporal-workflow.mjs", import.meta.url)),
  activities: { pay },
});

const invoice = JSON.parse(process.argv[2]);
const client = new Client({ connection: await Connection.connect(server) });
const workflow = await client.workflow.start("payInvoice", {
  taskQueue,
  args: [invoice],
  workflowId: invoice.id,
  workflowIdConflictPolicy: "USE_EXISTING",
});
process.send("started");
const outcome = workflow.result().catch((error) => error.cause.cause.message);
process.send({ outcome: await worker.runUntil(outcome) });
