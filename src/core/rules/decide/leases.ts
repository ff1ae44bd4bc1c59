import type { Checked } from "../../model/commands.js";
import { refuse } from "../../model/errors.js";
import { quote } from "../../model/wording.js";
import type { Lease } from "../../state/tables.js";
import { type Deciding, target } from "./context.js";

export const DEFAULT_LEASE_MS = 30_000;

/**
 * A lease that was renewed in the future shows that the clock has been set back. Its holder may be alive, so it gets
 * its whole length again, from now.
 */
export function followClock(context: Deciding, name: string): void {
  const { view, nowMs } = context;
  const lease = view.tables.leases.get(name);
  if (!lease || lease.renewedMs <= nowMs) return;
  context.emit({ type: "shortened", name, untilMs: nowMs + lease.untilMs - lease.renewedMs });
}

/** The lease on an id, unless it has lapsed. Whoever looks at one first makes it follow the clock. */
export function liveLease(context: Deciding, id: string): Lease | undefined {
  followClock(context, id);
  const lease = context.view.tables.leases.get(id);
  return lease && lease.untilMs > context.nowMs ? lease : undefined;
}

/** Whether nobody has taken the lease over, even if it has lapsed. */
export function stillHolds({ view }: Pick<Deciding, "view">, id: string, fence: number): boolean {
  return view.tables.leases.get(id)?.fence === fence;
}

/** Takes or renews a lease. A position of history makes a fence that only ever grows. */
export function lease(context: Deciding, name: string, leaseMs: number, fence = context.draft.stamp.seq): number {
  context.emit({ type: "leased", name, fence, untilMs: context.nowMs + leaseMs });
  return fence;
}

export function checkFence(context: Deciding, id: string, fence: number): void {
  if (liveLease(context, id)?.fence === fence) return;
  refuse("lease", `The claim on ${quote(id)} with fence ${fence} has lapsed.`, "Claim it again, and read it afresh.");
}

export function claim(context: Deciding, command: Checked<"claim">): void {
  const { id, fence, leaseMs = DEFAULT_LEASE_MS } = command;
  if (target(context, id, command).record.effect) {
    refuse("invalid", `${quote(id)} is an effect, and each of its attempts has a lease already.`);
  }
  const held = liveLease(context, id);
  if (held && held.fence !== fence) {
    refuse("lease", `${quote(held.holder)} has claimed ${quote(id)} until ${new Date(held.untilMs).toISOString()}.`);
  }
  lease(context, id, leaseMs, fence);
}

export function release(context: Deciding, { id, fence }: Checked<"release">): void {
  if (target(context, id).record.effect) refuse("invalid", `${quote(id)} is an effect.`, "Settle it to end its lease.");
  if (stillHolds(context, id, fence)) context.emit({ type: "released", name: id });
}
