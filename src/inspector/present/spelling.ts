import type { Wording } from "../../core/model/item.js";
import { isEverywhere, type Scope } from "../../core/model/scope.js";
import type { Selection, Selector } from "../../core/model/selection.js";

/** How a terminal, or a page, writes the user's own names and values. */
export interface Spelling {
  id(id: string): string;
  scope(scope: Scope): string;
  data(data: unknown): string;
}

export const ON_PAGE: Spelling = {
  id: (id) => `“${id}”`,
  scope(scope) {
    const dimensions = Object.entries(scope).map(([name, values]) => `${name}: ${values.join(", ")}`);
    return dimensions.join(" · ") || "everywhere";
  },
  data: (data) => JSON.stringify(data, undefined, 2) ?? "",
};

/** What a selection needs beside its matches, to follow "relies on". */
export function describeSelection(selection: Selection, spell = ON_PAGE): string {
  if ("unless" in selection) return `the absence of ${spell.id(selection.unless)}`;
  const { kind, prefix, scope }: Selector = "all" in selection ? selection.all : { scope: selection.scope };
  const where = scope && !isEverywhere(scope) ? ` for ${spell.scope(scope)}` : "";
  if ("pinned" in selection) return `what the criteria and pinned items${where} say`;
  return `there being no other ${kind ?? "item"}${prefix ? ` whose id begins with ${spell.id(prefix)}` : ""}${where}`;
}

/** What a version says, without who said it. */
export type ComparedFields = Pick<Wording, "text" | "data" | "force" | "scope" | "fingerprint">;

export type FieldChange = ReturnType<typeof differencesOf>[number];

/** Each field in which two versions differ, in the old words and the new. */
export function differencesOf(old: ComparedFields, now: ComparedFields, spell = ON_PAGE) {
  const [before, after] = [old, now].map(({ text, data, force = "", scope, fingerprint = "" }) => {
    return Object.entries({ text, data: spell.data(data), force, scope: spell.scope(scope), fingerprint });
  });
  return before.flatMap(([field, was], at) =>
    was === after[at][1] ? [] : { field, before: was, after: after[at][1] },
  );
}
