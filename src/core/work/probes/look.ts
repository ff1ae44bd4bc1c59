import { hasCode, RelianceError, refuse } from "../../model/errors.js";
import type { Probe, Sighting } from "../../model/probe.js";
import { lookAtCustom, registered } from "./custom.js";
import { lookAtEnv } from "./env.js";
import { bytesOf, lookAtFile } from "./file.js";
import { checkGit, lookAtGit } from "./git.js";
import { checkUrl, lookAtHttp } from "./http.js";
import { ifMissing, locate } from "./paths.js";
import { GONE, type ProbeOf, type Reach, type Surroundings, Unreadable } from "./surroundings.js";
import { checkTree, lookAtTree } from "./tree.js";

function sight(probe: Probe, reach: Reach): Sighting | Promise<Sighting> {
  switch (probe.type) {
    case "file":
      return lookAtFile(probe, reach);
    case "tree":
      return lookAtTree(probe, reach);
    case "git":
      return lookAtGit(probe, reach);
    case "env":
      return lookAtEnv(probe, reach);
    case "http":
      return lookAtHttp(probe, reach);
    case "custom":
      return lookAtCustom(probe, reach);
  }
}

/** Reasons go into history for good. Of someone else's error, only a code such as EACCES is safe to keep. */
function reasonFor(error: unknown): string {
  if (error instanceof Unreadable || error instanceof RelianceError) return error.message;
  const { code, cause } = Object(error);
  const errno = [code, cause?.code].find((value) => typeof value === "string" && /^E[A-Z_]{2,40}$/.test(value));
  return errno ? `Looking failed with ${errno}.` : "Looking failed with an error.";
}

/** Looks at a probe's target once. It never throws: trouble is an `unreadable` sighting. */
export async function look(
  probe: Probe,
  surroundings: Surroundings,
  { confined }: { confined: boolean },
): Promise<Sighting> {
  try {
    return await sight(probe, { ...surroundings, confined });
  } catch (error) {
    return { outcome: "unreadable", reason: reasonFor(error) };
  }
}

/** Like `look`, for a file whose bytes are wanted too. It throws only if they are too many. */
export async function readFile(
  { path }: ProbeOf<"file">,
  reach: Reach,
  mostBytes: number,
): Promise<{ sighting: Sighting; bytes?: Buffer }> {
  try {
    return (await bytesOf(await locate(path, reach), mostBytes).catch(ifMissing)) ?? { sighting: GONE };
  } catch (error) {
    if (hasCode(error, "limit")) throw error;
    return { sighting: { outcome: "unreadable", reason: reasonFor(error) } };
  }
}

/** Refuses a probe that could never run. A target that is missing or unreadable today is no reason to. */
export async function checkProbe(
  probe: Probe,
  surroundings: Surroundings,
  { confined }: { confined: boolean },
): Promise<void> {
  const reach = { ...surroundings, confined };
  try {
    if (probe.type === "file") await locate(probe.path, reach);
    if (probe.type === "tree") await checkTree(probe, reach);
    if (probe.type === "git") await checkGit(probe, reach);
    if (probe.type === "http") checkUrl(new URL(probe.url), reach);
    if (probe.type === "custom") registered(probe.name, reach);
  } catch (error) {
    if (error instanceof RelianceError) refuse(error.code, error.message);
  }
}
