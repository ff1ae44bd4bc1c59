import { useEffect, useState } from "preact/hooks";

/** What the address says after its `#`, so that any view can be linked to. */
export interface Route {
  readonly item?: string;
  /** An earlier version of the item, to show beside the present one. */
  readonly version?: number;
  /** A position of history. Without one, the page follows the present. */
  readonly at?: number;
  /** Without one, a recorded run is shown as a run, and any other ledger as a graph. */
  readonly view?: "run" | "graph";
  /** The run shows only what led to this item. */
  readonly only?: string;
}

const FIELDS = ["item", "version", "at", "view", "only"] as const;

export function hrefOf(route: Route): string {
  const given = FIELDS.flatMap((field) => (route[field] === undefined ? [] : [[field, String(route[field])]]));
  return `#${new URLSearchParams(given)}`;
}

/** The same view, with another item selected or with none. */
export function selecting(route: Route, item?: string, version?: number): Route {
  return { ...route, item, version };
}

function current(): Route {
  const query = new URLSearchParams(location.hash.slice(1));
  const text = (field: string) => query.get(field) || undefined;
  const number = (field: string) => (/^\d+$/.test(text(field) ?? "") ? Number(text(field)) : undefined);
  const view = (["run", "graph"] as const).find((each) => each === text("view"));
  return { item: text("item"), version: number("version") || undefined, at: number("at"), view, only: text("only") };
}

export function go(route: Route): void {
  location.hash = hrefOf(route);
}

export function useRoute(): Route {
  const [route, setRoute] = useState(current);
  useEffect(() => {
    const follow = () => setRoute(current());
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
