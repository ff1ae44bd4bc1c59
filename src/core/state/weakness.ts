import type { Level } from "../engine/engine.js";
import { quote } from "../model/wording.js";
import type { View } from "./view.js";

/** Names the members that keep an item's sets below `needed`, for a message. */
export function describeWeakness(view: View, node: number, needed: Level): string {
  const weak = view.setsOf(node).flatMap((links) => links.filter((link) => view.levelOf(link) < needed));
  const causes = weak.map(({ member, tag, current, breach }) => {
    const id = quote(view.id(member));
    if (breach === "added") return `${id} is there now, and was not when it was made`;
    return current ? `${id} is ${view.status(member)}` : `${id} has changed since version ${tag}`;
  });
  const distinct = [...new Set(causes)];
  return distinct.slice(0, 10).join(", ") + (distinct.length > 10 ? `, and ${distinct.length - 10} more` : "");
}
