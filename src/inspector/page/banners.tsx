import { count, figure } from "../present/numbers.js";
import type { Summary } from "../read/summary.js";
import { usePage } from "./context.js";
import { Icon } from "./parts/icon.js";
import { Problem } from "./parts/section.js";
import { go } from "./route.js";
import { listed } from "./words.js";

interface Props {
  problem?: Error;
  /** Why the position that the address asks for is not the one shown. */
  missing?: string;
}

export function Banners({ problem, missing }: Props) {
  const { route } = usePage();
  const past =
    route.at !== undefined && `You are looking at the past, as of step ${figure(route.at)}. It is read-only.`;
  return (
    <div class="banners">
      <Problem error={problem} />
      {(missing || past) && (
        <p class="callout doubt">
          {missing || past}{" "}
          <button type="button" onClick={() => go({ ...route, at: undefined })}>
            Back to now
          </button>
        </p>
      )}
    </div>
  );
}

/** What `complete()` lets pass, and a person who reads "Complete" would not expect to find. */
function caveatsIn({ failed, disputed, proposals, questions }: Summary): string[] {
  const lists = [
    [failed, "step has failed", "steps have failed"],
    [disputed, "item is disputed", "items are disputed"],
    [proposals, "proposal waits", "proposals wait"],
    [questions, "question is open", "questions are open"],
  ] as const;
  return lists.flatMap(([{ total }, one, many]) => (total > 0 ? count(total, one, many) : []));
}

/** Whether the work is complete, or why not. */
export function Verdict({ summary }: { summary: Summary }) {
  const { size, obstacles } = summary;
  if (size === 0) return null;
  const caveats = caveatsIn(summary);
  const isComplete = obstacles.length === 0;
  return (
    <section class={`verdict ${isComplete && caveats.length === 0 ? "good" : "open"}`} aria-label="Completion">
      <Icon name={isComplete ? "valid" : "unmet"} />
      <p>
        <strong>{isComplete ? "Complete" : "Not complete"}:</strong>{" "}
        {isComplete
          ? "nothing is reopened, stale, in doubt or unmet, as of the last look outside."
          : `${listed(obstacles)}.`}
        {isComplete && caveats.length > 0 && <strong> But {listed(caveats)}.</strong>}
      </p>
    </section>
  );
}
