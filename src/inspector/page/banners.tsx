import { figure } from "../../present/numbers.js";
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

/** Whether the work is complete, or why not. */
export function Verdict({ summary: { size, obstacles } }: { summary: Summary }) {
  if (size === 0) return null;
  const isComplete = obstacles.length === 0;
  return (
    <section class={`verdict ${isComplete ? "good" : "open"}`} aria-label="Completion">
      <Icon name={isComplete ? "valid" : "unmet"} />
      <p>
        <strong>{isComplete ? "Complete" : "Not complete"}:</strong>{" "}
        {isComplete
          ? "nothing is reopened, stale, in doubt or unmet, as of the last look outside."
          : `${listed(obstacles)}.`}
      </p>
    </section>
  );
}
