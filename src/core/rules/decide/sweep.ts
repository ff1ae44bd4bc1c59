import * as z from "zod";
import { outranks } from "../../model/authority.js";
import { BookmarkFamily } from "../../model/bookmarks.js";
import { sameJson } from "../../model/json.js";
import { sameWords } from "../../model/rivalry.js";
import type { ItemRecord } from "../../state/record.js";
import type { View } from "../../state/view.js";
import type { Deciding } from "./context.js";
import { isOnlyFailure } from "./failures.js";
import { liveLease } from "./leases.js";

/** One handle's sweep of one prefix. */
export interface Sweep {
  readonly prefix: string;
  readonly keep: ReadonlySet<string>;
  readonly isKeepGiven: boolean;
  /** What the handle has put under the prefix. */
  readonly put: readonly string[];
  /** Another handle has made something there meanwhile, which this one did not ask for. */
  readonly isShared: boolean;
}

/**
 * What earlier sweeps found under a prefix. A later run that only reuses steps, or that puts no row, could not find it
 * again.
 */
const SWEPT = new BookmarkFamily("sweep:", () => z.object({ shared: z.boolean(), puts: z.boolean() }).partial());

function isSharedNear(view: View, prefix: string): boolean {
  return [...SWEPT.all(view)].some(
    ([other, { shared }]) => shared && (other.startsWith(prefix) || prefix.startsWith(other)),
  );
}

const isAsPut = ({ put = 1, version, effect, accepted }: ItemRecord): boolean =>
  put === version && !effect && !accepted;

/** A new fingerprint makes a version too, and is nobody's revision. */
function isUnrevised(view: View, node: number): boolean {
  const record = view.records.get(node);
  const put = record.put === undefined || record.effect ? undefined : view.records.version(node, record.put);
  return put !== undefined && sameWords(put, record);
}

/**
 * Withdraws the steps and the items that were put under a prefix, unless they are kept or running, and forgets their
 * failures. It does nothing, and says so, if it cannot know what other handles want kept.
 */
export function sweepUnder(context: Deciding, { prefix, keep, isKeepGiven, put, isShared }: Sweep): boolean {
  const { view, actor } = context;
  const before = SWEPT.get(view, prefix) ?? {};
  const known = { ...before, ...(isShared && { shared: true }), ...(put.length > 0 && { puts: true }) };
  if (!sameJson(before, known)) context.emit({ type: "bookmarked", name: SWEPT.name(prefix), value: known });
  if (!isKeepGiven && isSharedNear(view, prefix)) return false;

  const isSpare = (id: string): boolean => !keep.has(id) && !liveLease(context, id);
  const wasPut = new Set(put);
  for (const node of view.withPrefix(prefix).sort((a, b) => a - b)) {
    const [id, record] = [view.id(node), view.records.get(node)];
    const { step, retraction, authority } = record;
    if (retraction || outranks(authority, actor.authority)) continue;
    // The item was recorded, or first put before format 3. The repeat wrote nothing, so it is marked as put here, once.
    if (wasPut.has(id) && record.put === undefined && isAsPut(record))
      context.emit({ type: "revised", id, authority, put: true });
    if ((step || (known.puts && isUnrevised(view, node))) && isSpare(id)) {
      context.emit({ type: "swept", id, reason: step ? "The step is no longer asked for." : "It is no longer put." });
    }
  }
  for (const name of new Set([...view.tables.failures.keys(), ...view.tables.leases.keys()].sort())) {
    const isStep = view.ids.find(name) === undefined && isOnlyFailure(view, name);
    if (name.startsWith(prefix) && isStep && isSpare(name)) context.emit({ type: "finished", name });
  }
  return true;
}
