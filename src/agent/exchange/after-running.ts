import { isWithdrawn, type Pin } from "../../core/model/item.js";
import type { Command, Item, Ledger } from "../../index.js";
import { carries } from "../findings/evidence.js";
import { repin } from "../repin.js";
import { leavesOf } from "../text/values.js";
import type { RunContext, StartedCall } from "./context.js";
import { noteReturned } from "./delegation.js";
import { asSent } from "./request.js";

/**
 * A tool that corrects an item was asked for under the old wording, yet its work is what made the new one. Someone else
 * may have written while it ran, so a change counts as its own only if its arguments or its result show it.
 */
function pastOwnChanges(ledger: Ledger, id: string, { input, since }: StartedCall, result: string): Command[] {
  const said = leavesOf(asSent(input)).map(([, leaf]) => leaf);
  const item = ledger.get(id);
  const changed = ledger
    .changesSince(since)
    .flatMap((change) => (change.id !== id && change.what.some((what) => what !== "recorded") ? change.id : []))
    .map((each) => ledger.get(each) as Item);
  const isOwn = ({ id: name, text, provenance }: Item): boolean => {
    const before = provenance.seq > since ? ledger.versions(name).at(-2)?.text : undefined;
    return said.includes(name) || (before !== undefined && (carries(said, text, before) || result.includes(text)));
  };
  const own = new Map(changed.filter(isOwn).map((each) => [each.id, each]));
  if (!item || own.size === 0) return [];
  const afresh = (pin: Pin): Pin[] => {
    const now = own.get(pin.id);
    return now && isWithdrawn(now.status) ? [] : [{ ...pin, version: now?.version ?? pin.version }];
  };
  const behind = ledger.behind({ session: item.session }).find((work) => work.id === id);
  const isPinned = item.supports.flat().some((pin) => own.has(pin.id));
  const isLookedAt = behind?.changes.every((change) => own.has(change.id));
  return isPinned || isLookedAt
    ? [{ ...repin(item, (set) => set.flatMap(afresh)), ...(isLookedAt && { underRules: true }) }]
    : [];
}

/** What follows once the result of a call, of a lookup or an effect alike, is on record as the item `id`. */
export async function afterRunning(context: RunContext, call: StartedCall, id: string, result: string): Promise<void> {
  const { ledger } = context.session;
  const commands = pastOwnChanges(ledger, id, call, result);
  if (commands.length > 0) await ledger.apply(commands);
  await noteReturned(ledger, call.handoffs);
  if (ledger.get(id)?.status === "valid") context.tracked.get(id);
}
