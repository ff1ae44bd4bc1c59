import type { Repair } from "../../model/repair.js";
import type { View } from "../../state/view.js";
import type { Written } from "../../writer/writer.js";

/** A write's `Repair`, with the nodes that its plan returned added to `review`. */
export function withReview(view: View, { repair, value }: Written<Iterable<number>>): Repair {
  const nodes = Int32Array.from(new Set([...value, ...repair.review.map((id) => view.node(id))])).sort();
  return Object.freeze({ ...repair, review: Object.freeze(Array.from(nodes, (node) => view.id(node))) });
}
