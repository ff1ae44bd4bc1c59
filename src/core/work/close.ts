import type { Handle } from "./handle.js";
import { storeKeptReceipts } from "./receipts.js";

/** With nothing under way it awaits nothing first, so that a write asked for right afterwards is refused. */
export async function close(handle: Handle): Promise<void> {
  const { writer, intake, shutdown, receipts } = handle;
  const drained = shutdown.begin();
  if (!shutdown.isIdle) await drained;
  if (!intake.isIdle) await intake.run(() => {});
  if (receipts.size > 0) await storeKeptReceipts(handle);
  await writer.close();
}
