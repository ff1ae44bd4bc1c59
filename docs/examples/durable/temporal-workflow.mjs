// Workflow code is replayed, so it never touches the ledger. The activity does.
import { proxyActivities, sleep } from "@temporalio/workflow";

const { pay } = proxyActivities({ startToCloseTimeout: "10 seconds" });

export async function payInvoice(invoice) {
  await sleep(invoice.dueInMs);
  return pay(invoice);
}
