import type { Level } from "../engine/engine.js";
import type { Link } from "../engine/graph.js";
import { quote } from "../model/wording.js";
import type { View } from "./view.js";

export function linkLevel(view: View, { member, current }: Link): Level {
  return current ? view.engine.level(member) : 0;
}

/** Names the members that keep an item's sets below `needed`, for a message. */
export function describeWeakness(view: View, node: number, needed: Level): string {
  const weak = view.setsOf(node).flatMap((links) => links.filter((link) => linkLevel(view, link) < needed));
  const causes = weak.map(({ member, tag, current, breach }) => {
    const id = quote(view.id(member));
    if (breach === "added") return `${id} is there now, and was not when it was made`;
    return current ? `${id} is ${view.status(member)}` : `${id} has changed since version ${tag}`;
  });
  const distinct = [...new Set(causes)];
  return distinct.slice(0, 10).join(", ") + (distinct.length > 10 ? `, and ${distinct.length - 10} more` : "");
}
