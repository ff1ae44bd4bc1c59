import { useState } from "preact/hooks";
import { listed } from "../present/text.js";
import type { LedgerSummary } from "../read/summary.js";
import { ask, type Output, type RequestError } from "./client.js";
import { Button, Icon, Problem } from "./parts/index.js";
import { usePage } from "./state.js";
import { exactTime } from "./words.js";

type LookRequest = { look?: Output<"complete">; error?: RequestError; isBusy?: true };

const NOTHING_LEFT = "nothing is reopened, stale, in doubt or unmet";

/** A file can change at any moment, so work that rests on one is complete only as of a look. */
function verdictOn({ obstacles, needsLook }: LedgerSummary, look?: Output<"complete">) {
  if (obstacles.length > 0) return { word: "Not complete", why: `${listed(obstacles)}.` };
  if (!needsLook) return { word: "Complete", why: `${NOTHING_LEFT}.`, isComplete: true };
  if (look?.refusal) return { word: "Not complete", why: look.refusal };
  if (look) return { word: `Complete as of ${exactTime(look.time)}`, why: `${NOTHING_LEFT}.`, isComplete: true };
  return { word: "Not checked", why: `${NOTHING_LEFT} on record, but files, probes or expiry may say otherwise.` };
}

/** Whether the work is complete, or why not. */
export function Completion({ summary }: { summary: LedgerSummary }) {
  const { seq, needsLook, caveats } = summary;
  const { writer } = usePage();
  const [{ look, error, isBusy }, setLast] = useState<LookRequest>({});
  const { word, why, isComplete } = verdictOn(summary, look?.seq === seq ? look : undefined);
  const lookOutside = (): void => {
    setLast({ isBusy: true });
    ask("complete", {}).then(
      (look) => setLast({ look }),
      (error) => setLast({ error }),
    );
  };
  return (
    <section class={`verdict ${isComplete && caveats.length === 0 ? "good" : "open"}`} aria-label="Completion">
      <Icon name={isComplete ? "valid" : "unmet"} />
      <p>
        <strong>{word}:</strong> {why}
        {isComplete && caveats.length > 0 && <strong> But {listed(caveats)}.</strong>}{" "}
        {needsLook && writer && (
          <Button class="plain" label="Look outside" aria-disabled={isBusy} onClick={lookOutside} />
        )}
      </p>
      <Problem error={error} />
    </section>
  );
}
