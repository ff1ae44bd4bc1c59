import { Replaced } from "../history/faults.js";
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

/**
 * Renews a lease while `work` runs, and aborts its signal if the lease is lost. Once the ledger begins to close,
 * `work` has the length of the lease to finish. The caller is inside `shutdown.track`.
 */
export async function whileHolding<T>(
  { writer, actor, shutdown }: Handle,
  { id, fence, leaseMs }: Held,
  work: (loss: { readonly signal: AbortSignal }) => T | Promise<T>,
): Promise<T> {
  const { clock } = writer;
  const controller = new AbortController();
  let isRenewing = true;
  const renewal: Plan<boolean> = (context) => stillHolds(context, id, fence) && lease(context, id, leaseMs, fence) > 0;
  const stopRenewing = (): void => {
    isRenewing = false;
    cancelRenewal();
  };
  const lose = (): void => {
    stopRenewing();
    controller.abort(new RelianceError("lease", `The lease on ${quote(id)} with fence ${fence} was lost.`));
  };
  const renew = async (): Promise<void> => {
    // If the store is only away, the lease may yet outlast it.
    const { value: holds } = await writer
      .write(actor, renewal, { background: true })
      .catch((error) => ({ value: !(error instanceof Replaced) }));
    if (!isRenewing) return;
    if (holds) cancelRenewal = clock.after(leaseMs / 3, renew);
    else lose();
  };
  writer.checkOpen();
  let cancelRenewal = clock.after(leaseMs / 3, renew);

  let endCountdown: (() => void) | undefined;
  const runOut = (): void => {
    lose();
    // Work that heeds its signal at once still gets to say how it ended.
    endCountdown = clock.after(0, () => {
      endCountdown = shutdown.giveUpOne();
    });
  };
  const stopListening = shutdown.onBegin(() => {
    endCountdown = clock.after(leaseMs, runOut);
  });
  try {
    return await work(controller);
  } finally {
    stopRenewing();
    stopListening();
    endCountdown?.();
  }
}
