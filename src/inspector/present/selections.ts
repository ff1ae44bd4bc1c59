import { isEverywhere, type Scope } from "../../core/model/scope.js";
import type { Selection, Selector } from "../../core/model/selection.js";

/** How a terminal, or a page, writes the user's own names. */
interface Spelling {
  id(id: string): string;
  scope(scope: Scope): string;
}

/** What a selection needs beside its matches, to follow "relies on". */
export function describeSelection(selection: Selection, spell: Spelling): string {
  if ("unless" in selection) return `the absence of ${spell.id(selection.unless)}`;
  const { kind, prefix, scope }: Selector = "all" in selection ? selection.all : { scope: selection.scope };
  const where = scope && !isEverywhere(scope) ? ` for ${spell.scope(scope)}` : "";
  if ("pinned" in selection) return `what the criteria and pinned items${where} say`;
  return `there being no other ${kind ?? "item"}${prefix ? ` whose id begins with ${spell.id(prefix)}` : ""}${where}`;
}
