import { useEffect, useState } from "preact/hooks";
import type { Repair } from "../../index.js";
import type { Boot } from "../document.js";
import { applyOnce, type Client } from "./client.js";
import { PageContext, type PageState } from "./context.js";
import { useLastingFocus } from "./focus.js";
import { useHold } from "./hold.js";
import { type Applied, Outcome } from "./outcome.js";
import { useRoute } from "./route.js";
import { Workspace } from "./workspace.js";

export function App({ boot, client }: { boot: Boot; client: Client }) {
  const route = useRoute();
  const [pulse, setPulse] = useState(0);
  const [isConnected, setConnected] = useState(true);
  const [foreseen, setForeseen] = useState<Repair>();
  const [applied, setApplied] = useState<Applied>();
  const [lastWrite, setLastWrite] = useState<string>();
  const isHeld = useHold(lastWrite);
  const refresh = () => setPulse((last) => last + 1);
  useLastingFocus();
  useEffect(
    () =>
      client.watch((isUp) => {
        setConnected(isUp);
        if (isUp) refresh();
      }),
    [],
  );
  useEffect(() => setApplied(undefined), [route.item]);
  useEffect(() => {
    if (route.at !== undefined) setApplied(undefined);
  }, [route.at]);

  const page: PageState = {
    ...{ client, route, pulse, isHeld, refresh },
    writer: boot.actor,
    foresee(repair) {
      // What the last write did would pass for what this one would do.
      if (repair) setApplied(undefined);
      setForeseen(repair);
    },
    async apply(done, change) {
      const key = crypto.randomUUID();
      const outcome = await applyOnce(client, change, key).finally(refresh);
      setLastWrite(key);
      setApplied({ key, outcome, done: typeof done === "string" ? done : done(outcome) });
    },
  };
  return (
    <PageContext.Provider value={page}>
      <Workspace {...{ boot, isConnected, foreseen }}>
        {applied && <Outcome key={applied.key} applied={applied} dismiss={() => setApplied(undefined)} />}
      </Workspace>
    </PageContext.Provider>
  );
}
