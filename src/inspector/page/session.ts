import { createContext } from "preact";
import { useContext, useEffect, useRef, useState } from "preact/hooks";
import type { Actor, Command, Repair } from "../../index.js";
import type { Answer, Call, Client, Input } from "./client.js";
import type { Route } from "./route.js";

/** What every part of the page shares. */
export interface Session {
  readonly client: Client;
  readonly route: Route;
  /** Rises whenever the ledger may have changed. */
  readonly pulse: number;
  /** Who the page writes as. Nobody, in a report or in the past. */
  readonly writer?: Actor;
  /** `done` says in a few words what the commands did. */
  apply(done: string, commands: readonly Command[], seen: number): Promise<void>;
  /** Marks on the graph what a change would do. */
  foresee(repair: Repair | undefined): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

interface Asked<Data> {
  /** The last answer. It stays while the next is on its way, and through a failure to refresh it. */
  readonly data?: Data;
  readonly error?: string;
  /** The answer is to an earlier input. */
  readonly isBehind: boolean;
}

/** Keeps an answer fresh. One request is under way at a time, so a busy writer never builds a queue. */
export function useAnswer<Name extends Call>(name: Name, input: Input<Name> | undefined): Asked<Answer<Name>> {
  const { client, pulse } = useSession();
  const key = JSON.stringify(input);
  const [last, setLast] = useState<{ key?: string; pulse?: number; data?: Answer<Name>; error?: string }>({});
  const isAsking = useRef(false);
  useEffect(() => {
    if (!input || isAsking.current || (last.key === key && last.pulse === pulse)) return;
    isAsking.current = true;
    client
      .ask(name, input)
      .then(
        (data) => ({ data }),
        (error: Error) => ({ data: last.key === key ? last.data : undefined, error: error.message }),
      )
      .then((outcome) => {
        isAsking.current = false;
        setLast({ key, pulse, ...outcome });
      });
  }, [key, pulse, last]);
  const isBehind = last.key !== key;
  return input ? { data: last.data, error: isBehind ? undefined : last.error, isBehind } : { isBehind: false };
}

/** Applies commands, and keeps a refusal for the place where the person asked. */
export function useWrite(
  seen: number,
  onDone?: () => void,
): { isBusy?: boolean; error?: string; write(done: string, ...commands: Command[]): Promise<void> } {
  const { apply } = useSession();
  const [state, setState] = useState<{ isBusy?: boolean; error?: string }>({});
  async function write(done: string, ...commands: Command[]): Promise<void> {
    setState({ isBusy: true });
    const error = await apply(done, commands, seen).then(
      () => undefined,
      (refusal: Error) => refusal.message,
    );
    if (error === undefined) onDone?.();
    setState({ error });
  }
  return { ...state, write };
}
