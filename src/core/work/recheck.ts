import { isWithdrawn } from "../model/item.js";
import type { Sighting } from "../model/probe.js";
import type { Repair } from "../model/repair.js";
import { expire, isNews, noteSighting } from "../rules/decide/sightings.js";
import type { Plan } from "../rules/trial.js";
import type { Handle } from "./handle.js";

interface Look {
  readonly sighting: Sighting;
  /** The position of the item's last event when the look began. */
  readonly seq: number;
  readonly round: number;
}

const MOST_TRIES = 5;

/** Runs probes, applies expiry and whatever `also` decides, and propagates once. */
export async function recheck(
  handle: Handle,
  ids: readonly string[] | undefined,
  { material = true, also }: { material?: boolean; also?: Plan } = {},
): Promise<Repair> {
  const { writer, actor } = handle;
  const { view } = writer;
  await writer.catchUp();
  const nodes =
    ids?.map((id) => view.node(id)) ?? view.columns.probed.where(1).filter((n) => !isWithdrawn(view.status(n)));
  const looks = new Map<number, Look>();
  // A look that finds nothing new writes no event, so the position alone cannot show that a later look has come back.
  const isOvertaken = (node: number, { seq, round }: Look): boolean =>
    view.records.get(node).seq !== seq || handle.looks.latest.get(node) !== round;
  // A tree is what test runs rely on, so an edit to it counts unless the caller names it.
  const isMaterial = (node: number): boolean => material || (!ids && view.records.get(node).probe?.type === "tree");

  for (let tries = 1, due = nodes; ; tries++) {
    await lookAt(handle, due, looks);
    const { repair, value: overtaken } = await writer.write(actor, (context) => {
      // Someone may have looked later than we did. Look again rather than put older news over theirs.
      const again = [...looks].filter(([n, look]) => isOvertaken(n, look) && isNews(view, n, look.sighting));
      if (again.length > 0 && tries < MOST_TRIES) return again.map(([node]) => node);
      for (const [node, look] of looks) {
        if (!isOvertaken(node, look)) noteSighting(context, node, look.sighting, isMaterial(node));
      }
      expire(context);
      also?.(context);
      return [];
    });
    if (overtaken.length === 0) return repair;
    due = overtaken;
  }
}

async function lookAt(handle: Handle, nodes: readonly number[], looks: Map<number, Look>): Promise<void> {
  if (nodes.length === 0) return;
  const look = (await import("./sightings.js")).looker(handle);
  const { latest } = handle.looks;
  const round = ++handle.looks.begun;
  const one = async (node: number): Promise<void> => {
    const { probe, confined = false, seq } = handle.writer.view.records.get(node);
    if (probe) looks.set(node, { seq, round, sighting: await look(probe, confined) });
    else looks.delete(node);
    latest.set(node, Math.max(round, latest.get(node) ?? 0));
  };
  await Promise.all(nodes.map(one));
}
