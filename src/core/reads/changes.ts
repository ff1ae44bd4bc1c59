import type { Kind } from "../model/item.js";
import { defined, frozen } from "../model/json.js";
import { sameWords } from "../model/rivalry.js";
import { isPresent } from "../state/record.js";
import type { View } from "../state/view.js";

/** How one item differs from what it was at some position. */
export interface Change {
  readonly id: string;
  readonly kind: Kind;
  /** The position of the last event that named it. */
  readonly seq: number;
  /** The version that it had then. Absent if it has been recorded since. */
  readonly was?: number;
  /** Empty if only something else moved, such as its supports or an effect's phase. */
  readonly what: readonly ("recorded" | "revised" | "probed" | "withdrawn" | "reinstated" | "disputed")[];
}

function changeOf(view: View, node: number, seq: number): Change {
  const now = view.records.get(node);
  const then = view.records.versionAt(node, seq);
  const isNewer = then !== undefined && then.version !== now.version;
  const isProbed = isNewer && now.probe !== undefined && sameWords(then, now);
  const hasTurned = view.records.lastTurn(node) > seq;
  const flags = {
    recorded: !then,
    revised: isNewer && !isProbed,
    probed: isProbed || (hasTurned && now.trouble === "gone"),
    withdrawn: hasTurned && !isPresent(now) && now.trouble !== "gone",
    reinstated: then && isPresent(now) && !view.records.wasPresent(node, seq),
    disputed: now.disputes?.some((dispute) => dispute.seq > seq),
  };
  const what = (Object.keys(flags) as Change["what"]).filter((name) => flags[name]);
  return defined({ id: view.id(node), kind: now.kind, seq: now.seq, was: then?.version, what });
}

export function changesSince(view: View, seq: number, limit = Number.POSITIVE_INFINITY): readonly Change[] {
  const nodes = view.lastEvents.after(seq).slice(-limit);
  return frozen(nodes.map((node) => changeOf(view, node, seq)));
}
