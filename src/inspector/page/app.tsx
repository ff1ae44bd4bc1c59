import { useEffect, useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import type { Boot } from "../document.js";
import type { Client } from "./client.js";
import { useRoute } from "./route.js";
import { type Session, SessionContext } from "./session.js";
import { type Applied, Workspace } from "./workspace.js";

export function App({ boot, client }: { boot: Boot; client: Client }) {
  const route = useRoute();
  const [pulse, setPulse] = useState(0);
  const [isConnected, setConnected] = useState(true);
  const [foreseen, foresee] = useState<Repair>();
  const [applied, setApplied] = useState<Applied>();
  const beat = () => setPulse((last) => last + 1);
  useEffect(
    () =>
      client.watch((isUp) => {
        setConnected(isUp);
        if (isUp) beat();
      }),
    [],
  );
  useEffect(() => setApplied(undefined), [route.item, route.at]);

  const session: Session = {
    client,
    route,
    pulse,
    foresee,
    writer: route.at === undefined ? boot.actor : undefined,
    async apply(done, commands, seen) {
      setApplied({ done, impact: await client.ask("apply", { commands, seen }) });
      beat();
    },
  };
  return (
    <SessionContext.Provider value={session}>
      <Workspace {...{ boot, isConnected, foreseen, applied }} dismiss={() => setApplied(undefined)} />
    </SessionContext.Provider>
  );
}
