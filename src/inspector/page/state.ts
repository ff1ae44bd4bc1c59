// What the parts of the page share.
import { signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Actor, Repair } from "../../index.js";
import type { PageWrite } from "../live/writes.js";
import { MOST } from "../read/cards.js";
import type { ListFilter } from "../read/source.js";
import { applyOnce, ask, type Calls, type Input, type Output, pulse, type RequestError, refresh } from "./client.js";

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

function routeInAddress(): Route {
  const query = new URLSearchParams(location.hash.slice(1));
  const text = (field: string) => query.get(field) || undefined;
  const number = (field: string) => (/^\d+$/.test(text(field) ?? "") ? Number(text(field)) : undefined);
  const view = (["run", "graph"] as const).find((each) => each === text("view"));
  return { item: text("item"), version: number("version") || undefined, at: number("at"), view, only: text("only") };
}

export const hrefOf = (route: Route): string =>
  `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value !== undefined))}`;

/** The same view, with another item selected or with none. */
export const selecting = (route: Route, item?: string, version?: number): Route => ({ ...route, item, version });

export const go = (route: Route): void => location.assign(hrefOf(route));

export const address = signal(routeInAddress());
export const searchWords = signal("");
export const itemFilter = signal<ListFilter>({});
/** How much of each list the page asks for. "Show more" raises it. */
export const most = signal(MOST);
/** What the open form would do, to mark on the graph or on the run. */
export const foreseen = signal<Repair>();
/** The person's last write, and what came of it. */
export const lastWrite = signal<{ key: string; done: string; outcome: Output<"apply"> }>();
/** Longer than the gap within a double click, or than it takes to notice that a card has changed. */
export const HOLD_MS = 1000;
/** How many writes have just moved the cards, so that a click may have been meant for what was there before. */
export const freshWrites = signal(0);

export function dismissOutcome(): void {
  lastWrite.value = undefined;
}

addEventListener("hashchange", () => {
  const [before, route] = [address.value, routeInAddress()];
  if (route.item !== before.item || route.at !== undefined) dismissOutcome();
  if (route.item !== before.item) most.value = MOST;
  address.value = route;
});

/** `seen` is the position that a part of the page shows. There is no `writer` in a report, or in the past. */
export const Page = createContext<{ route: Route; seen: number; writer?: Actor }>({ route: {}, seen: 0 });

export const usePage = () => useContext(Page);

/**
 * Keeps an answer fresh. One request is under way at a time, so a busy writer never builds a queue. The last `data`
 * stays through a failure to refresh it, and while it `isBehind` the input.
 */
export function useQuery<Name extends keyof Calls>(name: Name, input: Input<Name> | undefined) {
  const key = JSON.stringify(input);
  const occasion = `${pulse.value} ${most.value}`;
  const [last, setLast] = useState<{ key?: string; occasion?: string; data?: Output<Name>; error?: RequestError }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    if (!input || isAsking.current || (last.key === key && last.occasion === occasion)) return;
    isAsking.current = true;
    const settle = (data?: Output<Name>, error?: RequestError): void => {
      isAsking.current = false;
      setLast({ key, occasion, data, error });
    };
    ask(name, { ...input, most: most.value }).then(settle, (error) =>
      settle(last.key === key ? last.data : undefined, error),
    );
  }, [key, occasion, last]);
  const isBehind = input !== undefined && last.key !== key;
  return { data: input && last.data, error: input && !isBehind ? last.error : undefined, isBehind };
}

/** What to say of a write, in a few words. A function can look at how it really came out. */
export type DoneText = string | ((outcome: Output<"apply">) => string);

/** Applies changes one at a time, and keeps a refusal for the place where the person asked. */
export function useWrite(onDone?: () => void) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: RequestError }>({});
  // A second click can come before the page has drawn the first.
  const isWriting = useRef(false);
  async function write(done: DoneText, change: PageWrite): Promise<void> {
    if (isWriting.current) return;
    isWriting.current = true;
    setState({ isBusy: true });
    try {
      const key = crypto.randomUUID();
      const outcome = await applyOnce(change, key).finally(refresh);
      lastWrite.value = { key, outcome, done: typeof done === "string" ? done : done(outcome) };
      freshWrites.value++;
      setTimeout(() => freshWrites.value--, HOLD_MS);
      onDone?.();
      setState({});
    } catch (error) {
      setState({ error: error as RequestError });
    }
    isWriting.current = false;
  }
  return { ...state, write, forget: () => setState({}) };
}
