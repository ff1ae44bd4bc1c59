import { createHmac } from "node:crypto";
import { hasCode, RelianceError, refuse } from "../../model/errors.js";
import type { Probe, Sighting } from "../../model/probe.js";
import { aimAtCustom } from "./custom.js";
import { aimAtFile } from "./file.js";
import { aimAtGit } from "./git.js";
import { aimAtHttp } from "./http.js";
import { found, GONE, type ProbeLook, type ProbeOf, type ProbeReach, Unreadable } from "./surroundings.js";

/** A salted digest, never the value. The name is part of it, so two variables do not show that they are equal. */
function aimAtEnv({ name }: ProbeOf<"env">, { salt }: ProbeReach): ProbeLook {
  const fingerprint = (): string => createHmac("sha256", salt).update(`${name}=${process.env[name]}`).digest("hex");
  return async () => (Object.hasOwn(process.env, name) ? found(fingerprint()) : GONE);
}

/** Each throws a `RelianceError` for a probe that could never run. */
function aim(probe: Probe, reach: ProbeReach, pieces?: Buffer[]): ProbeLook | Promise<ProbeLook> {
  switch (probe.type) {
    case "file":
      return aimAtFile(probe, reach, pieces);
    case "tree":
      return import("./tree.js").then(({ aimAtTree }) => aimAtTree(probe, reach));
    case "git":
      return aimAtGit(probe, reach);
    case "env":
      return aimAtEnv(probe, reach);
    case "http":
      return aimAtHttp(probe, reach);
    case "custom":
      return aimAtCustom(probe, reach);
  }
}

/** Reasons go into history for good. Of someone else's error, only a code such as EACCES is safe to keep. */
function reasonFor(error: unknown): string {
  if (error instanceof Unreadable || error instanceof RelianceError) return error.message;
  const { code, cause } = Object(error);
  const errno = [code, cause?.code].find((value) => typeof value === "string" && /^E[A-Z_]{2,40}$/.test(value));
  return errno ? `Looking failed with ${errno}.` : "Looking failed with an error.";
}

/** Looks at a probe's target once. Trouble is an `unreadable` sighting, unless a file is too large for `pieces`. */
export async function look(
  probe: Probe,
  reach: ProbeReach,
  { storedIn, pieces }: { storedIn?: 1 | 2; pieces?: Buffer[] } = {},
): Promise<Sighting> {
  try {
    return await (await aim(probe, reach, pieces))(storedIn);
  } catch (error) {
    if (pieces && hasCode(error, "limit")) throw error;
    return { outcome: "unreadable", reason: reasonFor(error) };
  }
}

/** Refuses a probe that could never run. A target that is missing or unreadable today is no reason to. */
export async function checkProbe(probe: Probe, reach: ProbeReach): Promise<void> {
  try {
    await aim(probe, reach);
  } catch (error) {
    if (error instanceof RelianceError) refuse(error.code, error.problem, error.advice);
  }
}
