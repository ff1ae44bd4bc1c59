import { type Draft, produce } from "immer";
import type { Fields } from "../model/commands.js";
import { hasCode } from "../model/errors.js";
import type { Force, Item } from "../model/item.js";
import { parseCommand } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import { itemAt } from "../view/read/items.js";
import type { Session } from "../work/session.js";
import { submit } from "../work/submit.js";

/** Edits an item's content and scope in place, as with immer. It runs again if someone else wrote first. */
// biome-ignore lint/suspicious/noExplicitAny: unless the caller names a type, they know the data's shape and we do not
export type Recipe<Data = any> = (draft: {
  text: string;
  data: Draft<Data>;
  force?: Force;
  scope: Record<string, string | string[]>;
}) => unknown;

export type RecipeOptions = Fields<"revise", "id" | "text" | "data" | "force" | "scope">;

export async function reviseBy(
  session: Session,
  id: string,
  recipe: Recipe,
  options: RecipeOptions = {},
): Promise<Repair> {
  const { writer } = session;
  const { seen, view } = writer;
  parseCommand({ ...options, op: "revise", id });
  for (;;) {
    await writer.catchUp();
    const { text, data, force, scope }: Item = itemAt(view, view.node(id));
    // Ignoring the return value lets `(draft) => draft.data.tags.push("x")` through.
    const next = produce({ text, data, force, scope }, (draft) => void recipe(draft as never));
    const command = { ...parseCommand({ ifSeq: view.seq, ...options, ...next, op: "revise", id }), exactData: true };
    try {
      return await submit(session, [command], seen);
    } catch (error) {
      if (!hasCode(error, "conflict") || options.ifSeq !== undefined) throw error;
    }
  }
}
