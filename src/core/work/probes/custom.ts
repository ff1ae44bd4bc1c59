import { RelianceError } from "../../model/errors.js";
import { copyJson, digest } from "../../model/json.js";
import type { CustomProbe, Sighting } from "../../model/probe.js";
import { didYouMean, quote } from "../../model/wording.js";
import { withDeadline } from "./deadline.js";
import { found, GONE, type ProbeOf, type Surroundings, Unreadable } from "./surroundings.js";

const TIMEOUT_MS = 30_000;

export function registered(name: string, { custom }: Surroundings): CustomProbe {
  if (Object.hasOwn(custom, name)) return custom[name];
  const hint = didYouMean(name, Object.keys(custom));
  throw new RelianceError("invalid", `No probe named ${quote(name)} was given to open().${hint}`);
}

function fingerprintOf(answer: unknown): string {
  try {
    return digest(copyJson(answer, "answer"));
  } catch {
    throw new Unreadable("Its answer is not JSON, or is too large.");
  }
}

/** A digest of what the host's own function returns. */
export async function lookAtCustom({ name, input }: ProbeOf<"custom">, surroundings: Surroundings): Promise<Sighting> {
  const probe = registered(name, surroundings);
  const answer = await withDeadline(TIMEOUT_MS, async (signal) => probe(input, { signal }));
  return answer === undefined ? GONE : found(fingerprintOf(answer));
}
