import type { Checked } from "../../model/commands.js";
import { sameJson } from "../../model/json.js";
import { type Deciding, notesOf } from "./context.js";

export function bookmark(context: Deciding, command: Checked<"bookmark">): void {
  const { name, value } = command;
  if (sameJson(context.view.tables.bookmarks.get(name)?.value ?? null, value)) return;
  context.emit({ type: "bookmarked", name, value, ...notesOf(command) });
}
