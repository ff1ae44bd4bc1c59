import { maskCredentialsIn } from "../core/platform/credentials.js";
import type { LedgerView } from "../index.js";

type ExportedGraph = ReturnType<LedgerView["toGraph"]>;

const READS = new Set<PropertyKey>([
  ...["get", "items", "unread", "versions", "grounds", "why", "agenda", "status", "changesSince"],
  ...["history", "search", "resume", "complete", "propose"],
]);

/**
 * A ledger for showing to people. Its reads hold no credential, whichever release stored it, and so are masked before
 * anyone cuts them short. Ids stay as they are. What it writes, exports or hands to `as` and `untracked` is whole.
 */
export function masked<View extends LedgerView>(view: View): View {
  const mask = <Value>(value: Value): Value => maskCredentialsIn(value, (text) => view.get(text) !== undefined);
  const maskGraph = (graph: ExportedGraph): ExportedGraph => {
    graph.updateEachNodeAttributes((_, attributes) => mask(attributes));
    graph.updateEachEdgeAttributes((_, attributes) => mask(attributes));
    return graph;
  };
  return new Proxy(view, {
    get(_, name) {
      const member = Reflect.get(view, name);
      if (typeof member !== "function") return member;
      const after: ((value: never) => unknown) | undefined =
        name === "at" ? masked : name === "toGraph" ? maskGraph : READS.has(name) ? mask : undefined;
      return (...args: unknown[]) => {
        const result = member.apply(view, args) as never;
        if (!after) return result;
        return (result as unknown) instanceof Promise ? (result as Promise<never>).then(after) : after(result);
      };
    },
  });
}
