import { useEffect, useState } from "preact/hooks";
import type { Answer } from "./client.js";
import { usePage } from "./context.js";
import { IconButton } from "./parts/icon.js";
import { ImpactView } from "./parts/impact.js";
import { Widen } from "./parts/section.js";

/** The person's last write, and what came of it. */
export interface Applied {
  readonly key: string;
  readonly done: string;
  readonly outcome: Answer<"apply">;
}

/** It lies below the panel, so that nothing moves and the keyboard stays where it was. */
export function Outcome({ applied, dismiss }: { applied: Applied; dismiss(): void }) {
  const { client } = usePage();
  const [outcome, setOutcome] = useState(applied.outcome);
  const [most, widen] = useState<number>();
  useEffect(() => {
    // A lost connection has a banner of its own.
    if (most) client.ask("outcome", { key: applied.key, most }).then(setOutcome, () => {});
  }, [most]);
  return (
    <div class="outcome" role="status">
      <header>
        <strong>{outcome.isIdle ? "Nothing was written: the ledger said so already." : applied.done}</strong>
        <IconButton icon="retracted" label="Dismiss" onClick={dismiss} />
      </header>
      <Widen.Provider value={widen}>
        {!outcome.isIdle && <ImpactView impact={outcome} isForeseen={false} first={3} />}
      </Widen.Provider>
    </div>
  );
}
