import { RelianceError } from "../../model/errors.js";
import { copyJson, digest } from "../../model/json.js";
import { didYouMean, quote } from "../../model/wording.js";
import { withDeadline } from "./deadline.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach, Unreadable } from "./surroundings.js";

const TIMEOUT_MS = 30_000;

/** A digest of what the host's own function returns. */
export function aimAtCustom({ name, input }: ProbeOf<"custom">, { custom }: ProbeReach): ProbeLook {
  if (!Object.hasOwn(custom, name)) {
    const hint = didYouMean(name, Object.keys(custom));
    throw new RelianceError("invalid", `No probe named ${quote(name)} was given to open().${hint}`);
  }
  const probe = custom[name];
  return async () => {
    const answer = await withDeadline(TIMEOUT_MS, async (signal) => probe(input, { signal }));
    try {
      return answer === undefined ? GONE : found(digest(copyJson(answer, "answer")));
    } catch {
      throw new Unreadable("Its answer is not JSON, or is too large.");
    }
  };
}
