import { isWithdrawn } from "../model/item.js";
import type { Sighting } from "../model/probe.js";
import type { Repair } from "../model/repair.js";
import { probedFrom } from "../rules/decide/probed.js";
import { expire, isNews, noteSighting } from "../rules/decide/sightings.js";
import type { Plan } from "../rules/trial.js";
import type { Handle } from "./handle.js";

interface DatedSighting {
  readonly sighting: Sighting;
  /** The position of the item's last event when the look began. */
  readonly seq: number;
  readonly round: number;
}

export interface RecheckOptions {
  readonly material?: boolean;
  /** @internal Where no ids are given, leaves out the probes of these. */
  readonly withoutIds?: (id: string) => boolean;
}

interface Rechecking extends RecheckOptions {
  readonly also?: Plan;
  /** The caller is not told what was found, and so has not seen it. */
  readonly background?: boolean;
}

const MOST_TRIES = 5;

let loading: Promise<typeof import("./sightings.js")> | undefined;

/** Most ledgers have no probes. One that has may look before every effect, and `import` is slow even the second time. */
export function loadProbes(): Promise<typeof import("./sightings.js")> {
  loading ??= import("./sightings.js");
  return loading;
}

/** Runs probes, applies expiry and whatever `also` decides, and propagates once. */
export async function recheck(
  handle: Handle,
  ids: readonly string[] | undefined,
  options: Rechecking = {},
): Promise<Repair> {
  const { material = true, withoutIds, also, background } = options;
  const { writer, actor } = handle;
  const { view } = writer;
  await writer.catchUp();
  const isDue = (node: number): boolean => !isWithdrawn(view.status(node)) && !withoutIds?.(view.id(node));
  const nodes = ids?.map((id) => view.node(id)) ?? view.columns.probed.where(1).filter(isDue);
  const looks = new Map<number, DatedSighting>();
  // A look that finds nothing new writes no event, so the position alone cannot show that a later look has come back.
  const isOvertaken = (node: number, { seq, round }: DatedSighting): boolean =>
    view.records.get(node).seq !== seq || handle.looks.latest.get(node) !== round;
  // A tree is what test runs rely on, so an edit to it counts unless the caller names it.
  const isMaterial = (node: number): boolean => material || (!ids && view.records.get(node).probe?.type === "tree");

  for (let tries = 1, due = nodes; ; tries++) {
    await lookAt(handle, due, looks);
    const { repair, value: overtaken } = await writer.write(
      actor,
      (context) => {
        // Someone may have looked later than we did. Look again rather than put older news over theirs.
        const again = [...looks].filter(([n, look]) => isOvertaken(n, look) && isNews(view, n, look.sighting));
        if (again.length > 0 && tries < MOST_TRIES) return again.map(([node]) => node);
        for (const [node, look] of looks) {
          if (!isOvertaken(node, look)) noteSighting(context, node, look.sighting, isMaterial(node));
        }
        expire(context);
        also?.(context);
        return [];
      },
      { background },
    );
    if (overtaken.length === 0) return repair;
    due = overtaken;
  }
}

/**
 * Before a stored step is reused, looks at those of the probes beneath it that have not looked since the ledger was
 * opened. So a script that runs from the top sees what changed while it was stopped, and looks at nothing twice.
 */
export function firstLooks(handle: Handle, node: number): Promise<unknown> | undefined {
  const { looks, writer } = handle;
  const { view } = writer;
  if (view.columns.probed.next(1, 0, 1) < 0) return undefined;
  const due = probedFrom(view, [node], looks.covered).filter(
    (each) => !looks.latest.has(each) && !looks.written.has(view.id(each)),
  );
  if (due.length === 0) return looks.pending;
  const ids = due.map((each) => view.id(each));
  // Another step may share a probe with this one, and so waits too.
  const pending: Promise<unknown> = Promise.all([looks.pending, recheck(handle, ids, { background: true })])
    .catch((error) => {
      looks.covered.clear();
      throw error;
    })
    .finally(() => {
      if (looks.pending === pending) looks.pending = undefined;
    });
  looks.pending = pending;
  return pending;
}

async function lookAt(handle: Handle, nodes: readonly number[], looks: Map<number, DatedSighting>): Promise<void> {
  if (nodes.length === 0) return;
  const look = (await loadProbes()).looker(handle);
  const { latest } = handle.looks;
  const round = ++handle.looks.begun;
  const one = async (node: number): Promise<void> => {
    const { probe, confined = false, seq } = handle.writer.view.records.get(node);
    if (probe) looks.set(node, { seq, round, sighting: await look(handle.writer.view.id(node), probe, confined) });
    else looks.delete(node);
    latest.set(node, Math.max(round, latest.get(node) ?? 0));
  };
  await Promise.all(nodes.map(one));
}
