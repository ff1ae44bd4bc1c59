import type { Draft } from "immer";
import type { Fields } from "../model/commands.js";
import { hasCode, refuse } from "../model/errors.js";
import type { Force, Item } from "../model/item.js";
import { sameJson } from "../model/json.js";
import { parseCommand } from "../model/parse.js";
import type { Repair } from "../model/repair.js";
import { itemAt } from "../reads/items.js";
import { MARKS } from "../state/record.js";
import type { Handle } from "../work/handle.js";
import { submit } from "../work/submit.js";

/** Edits an item's content and scope in place, or returns the new fields. It runs again if someone else wrote first. */
// biome-ignore lint/suspicious/noExplicitAny: unless the caller names a type, they know the data's shape and we do not
export type Recipe<Data = any> = (draft: {
  text: string;
  data: Draft<Data>;
  force?: Force;
  scope: Record<string, string | string[]>;
}) => unknown;

export type RecipeOptions = Fields<"revise", "id" | "text" | "data" | "noData" | "force" | "scope">;

function edited<Content extends object>(immer: typeof import("immer"), content: Content, recipe: Recipe): Content {
  const { current, isDraft, produce } = immer;
  return produce(content, (draft) => {
    const made = recipe(draft as never);
    if (made instanceof Promise) {
      // It fails at its first edit after an `await`, and nobody is left to hear of that.
      made.catch(() => {});
      refuse("invalid", "A recipe cannot be async.", "Await what it needs first, then call revise.");
    }
    // After an edit, the value is an accident of writing it as `(draft) => draft.data.rows.pop()`.
    const isChange = made?.constructor === Object && !isDraft(made) && current(draft) === (content as unknown);
    return isChange ? { ...draft, ...(made as object) } : undefined;
  });
}

export async function reviseBy(
  handle: Handle,
  id: string,
  recipe: Recipe,
  options: RecipeOptions = {},
): Promise<Repair> {
  const { writer } = handle;
  const { seen, view } = writer;
  parseCommand({ ...options, op: "revise", id });
  for (;;) {
    const [immer] = await Promise.all([import("immer"), writer.catchUp()]);
    const { text, data, force, scope }: Item = itemAt(view, view.node(id));
    const next = edited(immer, { text, data, force, scope }, recipe);
    const given: RecipeOptions = { ...options, ...next };
    // The command always holds the content, so only the edit itself shows whether it was about a mark alone.
    const isUnedited = sameJson([next.text, next.data, next.force, next.scope], [text, data, force, scope]);
    const marksOnly = isUnedited && MARKS.some((mark) => Object(given)[mark] !== undefined);
    const { ifSeq = view.seq } = options;
    const command = { ...parseCommand({ ...given, ifSeq, op: "revise", id }), exactData: true, marksOnly };
    try {
      return await submit(handle, [command], seen);
    } catch (error) {
      if (!hasCode(error, "conflict") || options.ifSeq !== undefined) throw error;
    }
  }
}
