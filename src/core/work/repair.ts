import pLimit from "p-limit";
import * as z from "zod";
import { outranks } from "../model/authority.js";
import * as field from "../model/fields.js";
import type { Item } from "../model/item.js";
import { optionsOf, parse } from "../model/parse.js";
import { agenda } from "../reads/agenda.js";
import { itemAt } from "../reads/items.js";
import { type Explanation, why } from "../reads/why.js";
import type { Deciding } from "../rules/decide/context.js";
import { lease, liveLease, stillHolds } from "../rules/decide/leases.js";
import { noteFailure } from "./failure.js";
import type { Handle } from "./handle.js";
import { STEP_LEASE_MS, whileHolding } from "./lease.js";
import { noteVersions } from "./steps/reads.js";

/** Looks again at one reopened item, and revises, reaffirms, derives or retracts it. It may also leave it. */
export type Repairer = (
  item: Item,
  context: { readonly why: readonly Explanation[]; readonly signal: AbortSignal },
) => unknown;

/** What came of a walk through the agenda. */
export interface Repaired {
  /** Handed to the function, and no longer reopened. */
  readonly repaired: readonly string[];
  /** The function threw. `resume` lists these too. */
  readonly failed: readonly { readonly id: string; readonly error: unknown }[];
  /** Still on the agenda: left alone, failed, claimed by another worker, above this actor, or waiting on one of those. */
  readonly left: readonly string[];
}

const options = z.strictObject({ repairer: field.callable(), concurrency: field.ordinal.default(1) });

/** Hands one item over under a lease, and says whether that repaired it. */
async function visit(handle: Handle, id: string, repairer: Repairer): Promise<boolean> {
  const { writer, actor, repairing } = handle;
  const { view } = writer;
  const node = view.node(id);
  const isOpen = (): boolean => view.status(node) === "reopened";
  const take = (context: Deciding): number => {
    handle.shutdown.checkMayStart();
    return isOpen() && !liveLease(context, id) ? lease(context, id, STEP_LEASE_MS) : 0;
  };
  const { value: fence } = await writer.write(actor, take);
  if (fence === 0) return false;
  repairing.set(id, fence);
  try {
    const causes = why(view, node);
    noteVersions(handle, causes);
    await whileHolding(handle, { id, fence, leaseMs: STEP_LEASE_MS }, ({ signal }) =>
      repairer(itemAt(view, node), { why: causes, signal }),
    );
  } catch (error) {
    await noteFailure(handle, id, fence, error);
    throw error;
  } finally {
    repairing.delete(id);
  }
  await writer.write(actor, (context) => {
    if (stillHolds(context, id, fence)) context.emit({ type: isOpen() ? "released" : "finished", name: id });
  });
  return !isOpen();
}

async function walk(handle: Handle, repairer: Repairer, given?: { concurrency?: number }): Promise<Repaired> {
  const { writer, actor } = handle;
  const { view } = writer;
  const limit = pLimit(parse(options, { ...optionsOf("repair", given), repairer }, "repair").concurrency);
  const repaired: string[] = [];
  const failed: { id: string; error: unknown }[] = [];
  const turns = new Map<number, Promise<void>>();

  await writer.catchUp();
  // One pass, supports first, covers the agenda. Another is needed only for what the repairs themselves reopen.
  for (let isNew = true; isNew; ) {
    const entries = agenda(view).filter(({ id }) => !turns.has(view.node(id)));
    isNew = entries.length > 0;
    for (const { id, ready, needs } of entries) {
      const node = view.node(id);
      const earlier = view.setsOf(node).map((set) => set.map(({ member }) => member).filter((m) => turns.has(m)));
      const hasWayUp = (): boolean => ready || earlier.some((set) => set.every((m) => view.status(m) !== "reopened"));
      const turn = async (): Promise<void> => {
        if (view.status(node) !== "reopened" || outranks(needs, actor.authority) || !hasWayUp()) return;
        if (await handle.shutdown.track(() => visit(handle, id, repairer))) repaired.push(id);
      };
      const supportsDone = Promise.all(earlier.flat().map((member) => turns.get(member)));
      turns.set(
        node,
        supportsDone.then(() => limit(turn)).catch((error) => void failed.push({ id, error })),
      );
    }
    await Promise.all(turns.values());
  }
  return { repaired, failed, left: agenda(view).map(({ id }) => id) };
}

export function repair(handle: Handle, repairer: Repairer, given?: { concurrency?: number }): Promise<Repaired> {
  return handle.writer.tracing.during("repair", async (span) => {
    const done = await walk(handle, repairer, given);
    span?.note({ repaired: done.repaired.length, failed: done.failed.length, left: done.left.length });
    return done;
  });
}
