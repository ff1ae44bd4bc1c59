import { RelianceError } from "../model/errors.js";
import { quote } from "../model/wording.js";
import { lease, stillHolds } from "../rules/decide/leases.js";
import type { Plan } from "../rules/trial.js";
import type { Handle } from "./handle.js";

export interface Held {
  readonly id: string;
  readonly fence: number;
  readonly leaseMs: number;
}

/** Short, since it is how long a step waits for a worker that died. */
export const STEP_LEASE_MS = 10_000;
/** The longest pause between two looks at someone else's lease. */
export const POLL_MS = 100;

/** Renews a lease while `work` runs, and aborts its signal if the lease is lost or the ledger closes. */
export async function whileHolding<T>(
  { writer, actor, held }: Handle,
  { id, fence, leaseMs }: Held,
  work: (loss: { readonly signal: AbortSignal }) => T | Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const renewal: Plan<boolean> = (context) => stillHolds(context, id, fence) && lease(context, id, leaseMs, fence) > 0;
  const lose = (): void => {
    stop();
    controller.abort(new RelianceError("lease", `The lease on ${quote(id)} with fence ${fence} was lost.`));
  };
  const renew = async (): Promise<void> => {
    // If the store is away, the lease may yet outlast it.
    const { value: holds } = await writer.write(actor, renewal, { background: true }).catch(() => ({ value: true }));
    if (!held.has(lose)) return;
    if (holds) cancel = writer.clock.after(leaseMs / 3, renew);
    else lose();
  };
  const stop = (): void => {
    cancel();
    held.delete(lose);
  };
  writer.checkOpen();
  let cancel = writer.clock.after(leaseMs / 3, renew);
  held.add(lose);
  try {
    return await work(controller);
  } finally {
    stop();
  }
}
