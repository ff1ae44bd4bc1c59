import type * as z from "zod";
import type { selector } from "./fields.js";
import type { Inference, Kind, Pin } from "./item.js";
import { meets, type Scope } from "./scope.js";

/** Which items a selection is about. A field that is left out fits every item. */
export type Selector = Readonly<z.output<typeof selector>>;

/**
 * What a support set needs beside its pins.
 * - `all`: nothing else matches. The matches themselves are among the pins.
 * - `unless`: that item is missing, withdrawn or gone.
 * - `pinned`: the items that every brief for `scope` holds are these, and say what they did. Their status does not count.
 */
export type Selection = (
  | {
      readonly all: Selector;
      /** Matches that were also named outright, and so stay in the set when it is pinned afresh. */
      readonly named?: readonly string[];
    }
  | { readonly unless: string; readonly inferred?: Inference }
  | { readonly pinned: readonly Pin[]; readonly scope?: Scope }
) & {
  /** On a delegate's work: what matched at this position and was left out of its slice does not count. */
  readonly since?: number;
};

/** A selection, and the position of its set in the item's `supports`. */
export type PlacedSelection = Selection & { readonly set: number };

export function fits({ kind, prefix, scope }: Selector, item: { id: string; kind: Kind; scope?: Scope }): boolean {
  return (!kind || kind === item.kind) && (!prefix || item.id.startsWith(prefix)) && meets(scope, item.scope);
}

/** Tells a selection from a member that names an item. */
export function isSelection<Member extends string | object>(
  member: Member,
): member is Extract<Member, { all: unknown } | { unless: unknown } | { pinned: readonly unknown[] }> {
  return typeof member === "object" && !("id" in member) && !("made" in member);
}
