import { useEffect, useState } from "preact/hooks";

/** What the address says after its `#`, so that any view can be linked to. */
export interface Route {
  readonly item?: string;
  /** A position of history. Without one, the page follows the present. */
  readonly at?: number;
}

export function hrefOf({ item, at }: Route): string {
  const query = new URLSearchParams();
  if (item !== undefined) query.set("item", item);
  if (at !== undefined) query.set("at", String(at));
  return `#${query}`;
}

function current(): Route {
  const query = new URLSearchParams(location.hash.slice(1));
  const at = query.get("at") ?? "";
  return { item: query.get("item") || undefined, at: /^\d+$/.test(at) ? Number(at) : undefined };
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
