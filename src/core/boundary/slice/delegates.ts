import { digest } from "../../model/json.js";
import { isEverywhere } from "../../model/scope.js";
import type { Version } from "../../state/record.js";
import { sortedRows } from "../../state/tables.js";
import type { View } from "../../state/view.js";

const SOURCE = "delegate:";

/** The `source` of all that a delegate's result writes. */
export function delegateSource(origin: string): string {
  return SOURCE + origin;
}

/** The name under which a ledger notes how far it has merged a delegate's history. */
export function mergeName(origin: string, prefix: string): string {
  return JSON.stringify([origin, prefix]);
}

/** The prefix under which the delegate's latest result was merged, if one was. */
export function lastPrefix(view: View, origin: string): string | undefined {
  const merges = sortedRows(view.tables.merges).map(([name, { seq }]) => ({ names: JSON.parse(name), seq }));
  return merges.filter(({ names }) => names[0] === origin).sort((a, b) => b.seq - a.seq)[0]?.names[1];
}

/** The delegate that an item came from, if it has the item under the same id. */
export function authorOf(view: View, node: number): string | undefined {
  const { source } = view.records.firstVersion(node);
  const origin = source?.startsWith(SOURCE) ? source.slice(SOURCE.length) : undefined;
  return origin !== undefined && view.tables.merges.has(mergeName(origin, "")) ? origin : undefined;
}

/** Two ledgers number an item's versions differently, so versions are matched by this. */
export function contentKey({ text, data, force, fingerprint, scope }: Partial<Version>): string {
  return digest({ text, data, force, fingerprint, scope: scope && !isEverywhere(scope) ? scope : undefined });
}
