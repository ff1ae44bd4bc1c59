import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Actor, Repair } from "../../index.js";
import type { Change } from "../live/writes.js";
import type { Answer, Call, Client, Input, Refusal } from "./client.js";
import type { Route } from "./route.js";

/** What to say of a write, in a few words. A function can look at how it really came out. */
export type Done = string | ((outcome: Answer<"apply">) => string);

/** What every part of the page shares. */
export interface PageState {
  readonly client: Client;
  readonly route: Route;
  /** Rises whenever the ledger may have changed. */
  readonly pulse: number;
  /** Who the page writes as. Nobody, in a report or in the past. */
  readonly writer?: Actor;
  /** A write has just moved the cards, so a click may have been meant for what was there before. */
  readonly isHeld: boolean;
  refresh(): void;
  apply(done: Done, change: Change): Promise<void>;
  /** Marks on the graph, or on the run, what a change would do. */
  foresee(repair: Repair | undefined): void;
}

export const PageContext = createContext<PageState | undefined>(undefined);

export function usePage(): PageState {
  return useContext(PageContext) as PageState;
}

interface Asked<Data> {
  /** The last answer. It stays while the next is on its way, and through a failure to refresh it. */
  readonly data?: Data;
  readonly error?: Refusal;
  /** The answer is to an earlier input. */
  readonly isBehind: boolean;
  /** From now on, asks for this much of each list. */
  widen(most: number): void;
}

/** Keeps an answer fresh. One request is under way at a time, so a busy writer never builds a queue. */
export function useAnswer<Name extends Call>(name: Name, input: Input<Name> | undefined): Asked<Answer<Name>> {
  const { client, pulse } = usePage();
  const [most, widen] = useState<number>();
  const key = JSON.stringify(input);
  const occasion = `${pulse} ${most}`;
  const [last, setLast] = useState<{ key?: string; occasion?: string; data?: Answer<Name>; error?: Refusal }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    if (!input || isAsking.current || (last.key === key && last.occasion === occasion)) return;
    isAsking.current = true;
    client
      .ask(name, { ...input, most })
      .then(
        (data) => ({ data }),
        (error: Refusal) => ({ data: last.key === key ? last.data : undefined, error }),
      )
      .then((outcome) => {
        isAsking.current = false;
        setLast({ key, occasion, ...outcome });
      });
  }, [key, occasion, last]);
  const isBehind = last.key !== key;
  if (!input) return { isBehind: false, widen };
  return { data: last.data, error: isBehind ? undefined : last.error, isBehind, widen };
}

/** Applies changes one at a time, and keeps a refusal for the place where the person asked. */
export function useWrite(onDone?: () => void) {
  const { apply } = usePage();
  const [state, setState] = useState<{ isBusy?: boolean; error?: Refusal }>({});
  // A second click can come before the page has drawn the first.
  const isWriting = useRef(false);
  async function write(done: Done, change: Change): Promise<void> {
    if (isWriting.current) return;
    isWriting.current = true;
    setState({ isBusy: true });
    const error = await apply(done, change).then(
      () => undefined,
      (refusal: Refusal) => refusal,
    );
    isWriting.current = false;
    if (!error) onDone?.();
    setState({ error });
  }
  return { ...state, write, forget: () => setState({}) };
}
